"""Learning from a sample of each rollout, Muon, and the presets that are made of them."""

import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun.nets.weights import Layout
from coinrun.ppo import sampling
from coinrun.ppo.objective import PPOLoss
from coinrun.ppo.optimizers.adam import Adam
from coinrun.ppo.optimizers.muon import Muon, orthogonalised
from coinrun.ppo.samples import Samples
from tests.nets.test_networks import gradient, make_learner, make_samples
from tests.training.test_hooks import dense_trunk, metrics_of

SMALL = {"total_envs": 4, "num_steps": 16, "num_minibatches": 2, "total_timesteps": 192, "time_limit": 9, "seed": 1}


def test_a_samples_chance_follows_the_size_of_its_advantage():
    assert sampling.chances(np.float32([5, 1, 3, 3])) == pytest.approx(np.array([2.3, 2.3, 0.3, 0.3]) / 1.3)
    assert sampling.chances(np.zeros(3, np.float32)).tolist() == [1, 1, 1]


def test_each_sample_is_drawn_as_often_as_it_should_be_rounded_up_or_down():
    chances, rng = np.array([2.5, 0.2, 1.0, 0.3]), np.random.default_rng(0)
    counts = np.array([np.bincount(sampling.draw_systematically(chances, 2, rng), minlength=4) for _ in range(4000)])
    assert (np.abs(counts - chances / 2) < 1).all()
    assert counts.mean(axis=0) == pytest.approx(chances / 2, abs=0.02)


class Extra(coinrun.Method):
    def loss(self, minibatch):
        return {"rows": ops.square(minibatch.logits) + minibatch.values[:, None]}


def test_reweighting_keeps_the_gradient_of_ppo_and_of_a_method(backend):
    learner = make_learner(backend, (1446,), Extra(), architecture="mlp-v2", observation="centred")
    samples, counts = make_samples(learner, 4, 4), np.array([4, 1, 2, 1])

    drawn = gradient(learner, samples._replace(importance=np.float32(2 / counts)), [np.repeat(range(4), counts)])
    np.testing.assert_allclose(drawn, gradient(learner, samples, [range(4)]), atol=1e-5)


class Term(coinrun.Method):
    def __init__(self, term):
        self.term = term

    def build(self, settings, model):
        self.kernel = model.get_layer("logits").kernel

    def loss(self, minibatch):
        return {"mine": self.term(self, minibatch)}


def traced(learner):
    return PPOLoss(learner, Samples.blank(learner, 4), np.zeros((1, 8), np.int32))


def sampled_learner(backend, term, share=0.25):
    return make_learner(backend, (1446,), Term(term), architecture="mlp-v2", observation="centred", sample_share=share)


@pytest.mark.parametrize(
    "term",
    [
        lambda self, batch: ops.mean(batch.values),
        lambda self, batch: batch.mean(ops.sum(batch.returns)),
        lambda self, batch: batch.mean(batch.values) + ops.mean(batch.features),
        lambda self, batch: ops.mean(ops.square(batch.values - batch.mean(batch.values))),
        lambda self, batch: ops.mean(batch.logits, axis=0),
        lambda self, batch: batch.log("seen", ops.mean(ops.cast(batch.actions == 1, "float32"))) or 0.0,
    ],
)
def test_a_term_that_would_lose_its_importance_is_refused_only_on_a_sample(term, backend):
    with pytest.raises(coinrun.SettingsError, match=r"'(mine|seen)' depends on the samples.*minibatch.mean"):
        traced(sampled_learner(backend, term))
    assert "mine" in traced(sampled_learner(backend, term, share=1)).term_names


@pytest.mark.parametrize(
    "term",
    [
        lambda self, batch: batch.returns,
        lambda self, batch: 2 * batch.mean(batch.returns / 2),
        lambda self, batch: ops.mean(batch.importance * batch.returns),
        lambda self, batch: batch.mean(batch.returns) + 0 * ops.sum(ops.square(self.kernel)),
    ],
)
def test_each_accepted_way_to_write_a_term_gives_the_mean_over_the_whole_rollout(term, backend):
    learner, counts = sampled_learner(backend, term), np.array([4, 1, 2, 1])
    samples = make_samples(learner, 4, 4)._replace(importance=np.float32(2 / counts))
    vector = gradient(learner, samples, [np.repeat(range(4), counts)])
    assert float(vector[-1]) == pytest.approx(samples.targets.returns.mean(), abs=1e-6)


@pytest.mark.parametrize("shape", [(48, 8), (8, 48)])
def test_newton_schulz_keeps_the_singular_vectors_and_levels_the_values(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal(shape), full_matrices=False)
    found = left.T @ np.asarray(orthogonalised(ops.array(left * np.geomspace(1, 50, 8) @ right, "float32"))) @ right.T
    assert np.diag(found) == pytest.approx(0.95, abs=0.3)
    np.testing.assert_allclose(found, np.diag(np.diag(found)), atol=1e-3)


def test_muon_takes_the_hidden_kernels_and_leaves_the_rest_to_adam():
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(4), keras.layers.Dense(2, name="logits")])
    layout = Layout(model.weights)
    slope = ops.array(np.r_[np.diag([1, -9, 3, 5]).ravel(), np.ones(14)], "float32")
    zeros = ops.zeros(30)
    muon, adam = (
        np.asarray(kind(layout).step(zeros, [zeros] * 2, slope, kind(layout).step_sizes(1.0, 1))[0])
        for kind in (Muon, Adam)
    )
    np.testing.assert_array_equal(muon[16:], adam[16:])
    np.testing.assert_allclose(muon[:16].reshape(4, 4), -0.2 * 2 * np.diag([1, -1, 1, 1]), rtol=0.35, atol=1e-6)


@pytest.mark.parametrize(
    ("preset", "method"),
    [("symbolic-v2", "none"), ("laptop-v2", "mixreg"), ("laptop-v2", "ibac")],
)
@pytest.mark.slow
def test_the_sampled_presets_resume_exactly(preset, method, tmp_path):
    settings = coinrun.Settings(preset=preset, method=method, threads=2, save_dir=tmp_path, **SMALL)
    straight = coinrun.train(settings)._checkpoint.weights
    coinrun.train(settings.replace(run_id="paused", stop_after=1))
    resumed = coinrun.train(coinrun.Settings(run_id="paused", resume=True, save_dir=tmp_path))
    np.testing.assert_equal(resumed._checkpoint.weights, straight)


def test_the_entropy_coefficient_moves_in_a_straight_line(tiny):
    def entropies(**changes):
        updates = metrics_of(tiny(total_timesteps=96, num_minibatches=1, **changes), network=dense_trunk)
        return [update["policy_entropy"] for update in updates]

    constant, rising = entropies(entropy_coeff=0), entropies(entropy_coeff=0, final_entropy_coeff=1000)
    assert rising[:2] == constant[:2] and rising[2] > constant[2]


@pytest.mark.parametrize(("changes", "cause"), [({"use_lstm": 1}, "whole sequences"), ({}, "leaves no sample")])
def test_a_share_that_cannot_work_is_refused(changes, cause, tiny):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(tiny(sample_share=0.01, **changes))
