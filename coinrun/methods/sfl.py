"""SFL: Rutherford et al. 2024, No Regrets."""

import dataclasses
import warnings
from typing import Any

import numpy as np

import coinrun


@dataclasses.dataclass
class SFL(coinrun.Curriculum):
    """Sampling for learnability (Rutherford et al. 2024), or `--level-sampler sfl`.

    This curriculum trains more on the levels that the agent solves only some of the time. It regularly plays a batch of
    random levels, and keeps those whose success rate is closest to 50%.

    Args:
        interval: The number of updates between searches for such levels.
        candidates: The number of random levels that a search plays.
        steps: The number of steps for which it plays each of them.
        size: The most levels that it keeps.
        share: The fraction of training episodes that use a kept level. The rest use random levels.

    Example:
        from coinrun.methods.sfl import SFL

        sampler = SFL(share=0.75)  # for coinrun.train(settings, sampler=sampler)
    """

    interval: int = 50
    candidates: int = 512
    steps: int = 512
    size: int = 64
    share: float = 0.5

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
