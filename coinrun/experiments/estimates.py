"""What a study or a report finds: scores over seeds with their intervals, a row for each variant and size."""

import dataclasses
import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coinrun.env.game_table import GAME_TABLE
from coinrun.experiments.conditions import Condition
from coinrun.settings.settings import OUR_TRAINER

MIN_SEEDS = 3  # for an interval: with two, it would reach 12.7 standard errors either way
MAX_VARIANTS = 48
BINS = 40  # of steps, over which a long curve is averaged
TOO_FEW_SEEDS = "too few seeds"


class Metric(NamedTuple):
    name: str
    title: str
    summary_key: str  # in the JSON of an evaluation
    limits: tuple[float, float]
    is_logged: bool = False  # a scalar of training, and no score of an evaluation

    @classmethod
    def of_scalar(cls, name: str) -> "Metric":
        return cls(name, name, name, (-math.inf, math.inf), is_logged=True)

    @property
    def is_share(self) -> bool:
        return self.limits == (0, 1)

    def per_solved(self, condition: Condition) -> float | None:
        """The score of solving every level, if the score is in proportion to those solved."""
        return 1 if self.is_share else GAME_TABLE[condition["game_type"]].solved_return

    def limits_in(self, condition: Condition, scores: Sequence[float]) -> tuple[float, float]:
        if self.is_logged:
            return self.limits
        most = self.per_solved(condition) or math.inf
        return (0, most) if all(0 <= score <= most for score in scores) else self.limits  # a wrapper may add rewards


SOLVED = Metric("solved", "levels solved", "solved", (0, 1))
RETURN = Metric("return", "mean return", "mean_score", (-math.inf, math.inf))
METRICS = {metric.name: metric for metric in (SOLVED, RETURN)}


class Series(enum.Enum):
    """What a score measures. A study's scores are the first two or the last, and a report's the others."""

    TRAIN = "train: the agent's own levels"
    TEST = "test: unseen levels"
    LEARNING = "training levels, while learning"
    CURRICULUM = "levels that a curriculum chose, while learning"
    EVALUATED = "training levels, evaluated"
    HELD_OUT = "held-out levels, same distribution"
    TEST_RANKS = "test ranks: unseen levels, same distribution"
    TEST_RANKS_HARDER = "test ranks: unseen levels, high difficulty only"
    LOGGED = "as logged in training"

    @property
    def is_unseen(self) -> bool:
        return not self.is_while_learning and self not in (Series.TRAIN, Series.EVALUATED)

    @property
    def is_while_learning(self) -> bool:
        return self in (Series.LEARNING, Series.CURRICULUM)

    def under(self, condition: Condition) -> "Series":
        """Episodes on easier or harder levels than the level set's are a series of their own."""
        is_chosen = condition.get("sampler") or condition.get("level_sampler", "uniform") != "uniform"
        if self is Series.LEARNING and is_chosen:
            return Series.CURRICULUM
        if self is Series.TEST_RANKS and _has_harder_test_ranks(condition):
            return Series.TEST_RANKS_HARDER
        return self


def _has_harder_test_ranks(condition: Condition) -> bool:
    has_easy_levels = GAME_TABLE[condition["game_type"]].has_difficulties and not condition["high_difficulty"]
    return has_easy_levels and condition["test_distribution"] == "high"


class Estimate(NamedTuple):
    mean: float
    interval: tuple[float, float] | None
    seeds: tuple[float, ...] = ()  # the score of each; a difference has none
    remark: str = ""  # why there is no interval
    of_episodes: tuple[float, float] | None = None  # with one seed, the interval from the luck of its episodes alone


class Curve(NamedTuple):
    steps: np.ndarray
    scores: np.ndarray  # by [seed, step]
    band: tuple[np.ndarray, np.ndarray] | None  # the interval at each step


@dataclasses.dataclass(frozen=True)
class Row:
    """One variant on one size of level set: a row of a table."""

    variant: str  # empty if it is the only one
    size: int
    condition: Condition
    step: int
    scores: dict[Series, Estimate]
    blind: float
    difference: Estimate | str = ""  # of the test score from the first variant's, or why there is none
    extras: dict[str, Estimate] = dataclasses.field(default_factory=dict)
    is_finished: bool = True
    runs: tuple[str, ...] = ()
    curves: dict[Series, Curve] = dataclasses.field(default_factory=dict)
    bases: dict[Series, str] = dataclasses.field(default_factory=dict)  # what each score of a report rests on
    test: str = ""  # empty if the usual one is the only one
    tested_with: Condition = dataclasses.field(default_factory=dict)  # the flags of that
    is_unseen: bool = True  # not if the levels that it names could not be compared with the training levels
    has_own_sampler: bool = False  # which chose its training levels, whatever `size` says
    steps_by_seed: dict[int, int] = dataclasses.field(default_factory=dict)  # of a study, in the order of the scores

    @property
    def seeds(self) -> int:
        return len(next(iter(self.scores.values())).seeds)

    @property
    def has_own_trainer(self) -> bool:
        return self.condition["trainer"] != OUR_TRAINER

    @property
    def is_over_budget(self) -> bool:
        """Ours never is by more than its last update."""
        return self.has_own_trainer and self.step > self.condition["total_timesteps"]

    @property
    def test_series(self) -> Series | None:
        return next((series for series in self.scores if series.is_unseen), None)


def size_order(size: int) -> float:
    return size or math.inf
