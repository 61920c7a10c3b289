"""The results of an evaluation, and what can be said of them."""

import dataclasses
import math
from statistics import NormalDist
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending

EPISODE = np.dtype([("level_seed", np.uint32), ("return", np.float32), ("length", np.int32), ("ending", np.uint8)])
ENDINGS = {ending.name.lower(): ending for ending in Ending if ending}
_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a share: (s + z²/2 ± z √(s (n - s) / n + z²/4)) / (n + z²)."""
    centre = successes + _Z**2 / 2
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + sign * reach) / (trials + _Z**2) for sign in (-1, 1))
    return (low if successes else 0.0), (high if successes < trials else 1.0)


@dataclasses.dataclass(frozen=True)
class Score:
    episodes: np.ndarray  # of EPISODE, in the order in which they were chosen

    @property
    def endings(self) -> dict[str, int]:
        return {name: int(np.sum(self.episodes["ending"] == ending)) for name, ending in ENDINGS.items()}

    @property
    def solved(self) -> float:
        return self.endings["coin"] / len(self.episodes)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.endings["coin"], len(self.episodes))

    @property
    def mean_return(self) -> float:
        return float(self.episodes["return"].mean(dtype=float))

    @property
    def mean_length(self) -> float:
        return float(self.episodes["length"].mean())

    def summary(self) -> dict[str, Any]:
        return {
            "episodes": len(self.episodes),
            "solved": self.solved,
            "solved_interval": list(self.interval),
            "mean_score": self.mean_return,
            "mean_length": self.mean_length,
            "endings": self.endings,
        }

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"level_seed": seed, "return": total, "length": length, "ending": Ending(ending).name.lower()}
            for seed, total, length, ending in self.episodes.tolist()
        ]
