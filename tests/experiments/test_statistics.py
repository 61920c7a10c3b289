import numpy as np
import pytest

from coinrun.experiments.estimates import MIN_SEEDS
from coinrun.experiments.statistics import band, difference, estimate

TRUE_MEAN, EPISODES = 0.7, 1000


def simulated_scores(rng, seeds, studies, mean=TRUE_MEAN, spread=0.04):
    """Each seed's agent has its own chance of solving a level, and is scored over finitely many episodes."""
    weight = mean * (1 - mean) / spread**2 - 1
    chances = rng.beta(mean * weight, (1 - mean) * weight, (seeds, studies))
    return rng.binomial(EPISODES, chances) / EPISODES


def test_an_interval_is_students():
    # The standard error is 0.1 / sqrt(3), and t is 4.303 with two degrees of freedom.
    assert estimate([0.5, 0.6, 0.7]).interval == pytest.approx((0.6 - 0.24841, 0.6 + 0.24841), abs=1e-5)


def test_an_interval_stays_within_the_limits_of_its_score():
    assert estimate([0.8, 0.9, 1.0], limits=(0, 1)).interval == pytest.approx((0.65159, 1), abs=1e-5)


@pytest.mark.filterwarnings("error")
def test_a_difference_is_welchs():
    # With no spread on one side, the degrees of freedom are those of the other.
    found = difference([0.5, 0.6, 0.7], [0.1] * 5)
    assert (found.mean, *found.interval) == pytest.approx((0.5, 0.5 - 0.24841, 0.5 + 0.24841), abs=1e-5)


@pytest.mark.parametrize(
    ("scores", "remark"), [([0.5], "too few seeds"), ([0.5, 0.6], "too few seeds"), ([0.7] * 3, "all seeds equal")]
)
def test_where_no_interval_is_honest_there_is_a_reason_instead(scores, remark):
    for found in (estimate(scores), difference(scores, [0.1] * 3)):
        assert (found.interval, found.remark) == (None, remark)


@pytest.mark.parametrize("seeds", [MIN_SEEDS, 5, 10])
def test_intervals_cover_the_true_mean_95_times_in_100(seeds):
    low, high = band(simulated_scores(np.random.default_rng(0), seeds, studies=20_000), (0, 1))
    assert np.mean((low <= TRUE_MEAN) & (high >= TRUE_MEAN)) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("seeds", "spread"), [(MIN_SEEDS, 0.04), (MIN_SEEDS, 0.12), (8, 0.01)])
def test_intervals_cover_the_true_difference(seeds, spread):
    rng, studies = np.random.default_rng(0), 1000
    first, own = simulated_scores(rng, MIN_SEEDS, studies), simulated_scores(rng, seeds, studies, 0.6, spread)
    low, high = np.transpose([difference(*pair).interval for pair in zip(own.T, first.T, strict=True)])
    assert 0.92 <= np.mean((low <= -0.1) & (high >= -0.1)) <= 0.98


def test_a_difference_of_shares_stays_within_100_points():
    assert difference([1, 1, 0.1], [0.1, 0.15, 0.1], (0, 1)).interval == (pytest.approx(-0.70, abs=0.01), 1)
