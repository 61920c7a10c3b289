"""Runs' learning curves, gathered into experiments: the runs that differ only in their seed."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coinrun.errors import StorageError
from coinrun.runs import storage
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.conditions import Condition, condition_of
from coinrun.runs.logs import read_metrics
from coinrun.view.figures import TEST_COLOUR, TRAIN_COLOUR, Series
from coinrun.view.outputs import Metric

ROLLOUTS = Series("training levels, while learning", "#86b6dd")
TRAIN = Series("training levels, evaluated", TRAIN_COLOUR)
HELD_OUT = Series("held-out levels, same distribution", TEST_COLOUR)
TEST_SAME = Series("test ranks: unseen levels, same distribution", "#2a9d6f", "--")
TEST_HARDER = Series("test ranks: unseen levels, high difficulty only", "#b0305c", "--")
_COLUMNS = {
    ROLLOUTS: {"solved": "solved_mean", "return": "rew_mean"},
    TRAIN: {"solved": "train_solved", "return": "train_return"},
    HELD_OUT: {"solved": "heldout_solved", "return": "heldout_return"},
    TEST_SAME: {"solved": "test_solved_mean", "return": "test_rew_mean"},
}


class Run(NamedTuple):
    name: str
    seed: int | None
    condition: Condition
    metrics: dict[str, np.ndarray]


class Curve(NamedTuple):
    steps: np.ndarray
    scores: np.ndarray  # by [run, step]


@dataclasses.dataclass(frozen=True)
class Experiment:
    condition: Condition
    runs: list[Run]

    @property
    def last_step(self) -> int:
        return int(min(run.metrics["step"].max() for run in self.runs))

    @property
    def is_finished(self) -> bool:
        is_from_2018 = self.condition["batch"] is None  # such a file does not say how long its run was to be
        return is_from_2018 or self.last_step >= self.condition["total_timesteps"]

    def curves(self, metric: Metric) -> dict[Series, Curve]:
        """Each curve at the steps where every run has it, so that a mean is always over the same seeds."""
        curves = {}
        for series, columns in _COLUMNS.items():
            points = [_points(run, columns[metric.name]) for run in self.runs]
            steps = sorted(set(points[0]).intersection(*points))
            if steps:
                scores = np.array([[own[step] for step in steps] for own in points])
                curves[self._test_series() if series == TEST_SAME else series] = Curve(np.array(steps), scores)
        return curves

    def _test_series(self) -> Series:
        condition = self.condition
        has_easy_levels = condition["game_type"] != "platform" and not condition["high_difficulty"]
        return TEST_HARDER if has_easy_levels and condition["test_distribution"] == "high" else TEST_SAME


def read_run(name: str, checkpoint: Checkpoint) -> Run:
    """With the metrics beside the checkpoint or, failing those, the one curve that it holds itself."""
    url, named_as_a_run = re.subn(r"(_previous)?_0$", "_metrics.csv", checkpoint.source)
    if named_as_a_run and checkpoint.version and storage.is_file(url):
        metrics = read_metrics(url)
    else:
        steps, returns = np.array(checkpoint.datapoints, float).reshape(-1, 2).T
        metrics = {"step": steps, "rew_mean": returns}
    if not len(metrics["step"]):
        raise StorageError(f"the run {name!r} has logged no update, so there is nothing to draw")
    return Run(name, checkpoint.args.get("seed"), condition_of(checkpoint), metrics)


def gather(runs: Sequence[Run]) -> list[Experiment]:
    conditions = {repr(run.condition): run.condition for run in runs}.values()
    return [Experiment(condition, [run for run in runs if run.condition == condition]) for condition in conditions]


def _points(run: Run, column: str) -> dict[float, float]:
    pairs = zip(run.metrics["step"], run.metrics.get(column, ()), strict=False)
    return {step: score for step, score in pairs if np.isfinite(score)}
