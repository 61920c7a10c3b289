"""SFL: Rutherford et al. 2024, No Regrets."""

import dataclasses
import warnings
from typing import Any

import numpy as np

import coinrun


@dataclasses.dataclass
class SFL(coinrun.Curriculum):
    """Trains more on the levels that the agent solves only sometimes."""

    interval: int = 50  # updates between searches
    candidates: int = 512  # fresh levels that a search plays
    steps: int = 512  # for which it plays each
    size: int = 64  # the most that it keeps
    share: float = 0.5  # of training levels that are drawn from those

    def start(self, settings: coinrun.Settings) -> None:
        counts = (self.interval, self.candidates, self.steps, self.size)
        if not all(isinstance(count, int) and 1 <= count <= 65_536 for count in counts) or not 0 <= self.share <= 1:
            raise coinrun.SettingsError(
                "sfl needs whole numbers from 1 to 65,536 for interval, candidates, steps and size, and a share from "
                "0 to 1"
            )
        if settings.total_timesteps <= (search := self.candidates * self.steps):
            message = f"sfl's search takes {search:,} steps, so this short run never makes one and samples uniformly"
            warnings.warn(message, coinrun.CoinRunWarning, stacklevel=1)
        self.kept: list[int] = []

    def sample(self, rng: np.random.Generator) -> int:
        if self.kept and rng.random() < self.share:
            return self.kept[rng.integers(len(self.kept))]
        return self.fresh(rng)

    def revise(self, coach: coinrun.Coach) -> None:
        if (coach.update - 1) % self.interval:
            return
        levels = [self.fresh(coach.rng) for _ in range(self.candidates)]
        if any(played := coach.play(levels, self.steps)):
            scores = np.array([learnability([each.solved for each in attempts]) for attempts in played])
            best = np.argsort(-scores, kind="stable")[: self.size]
            self.kept = [int(levels[place]) for place in best if scores[place]]

    def get_state(self) -> list[int]:
        return self.kept

    def set_state(self, state: Any) -> None:
        self.kept = state


def learnability(solved: list[bool]) -> float:
    """p (1 - p), for the share p of episodes that were solved."""
    share = sum(solved) / max(len(solved), 1)
    return share * (1 - share)
