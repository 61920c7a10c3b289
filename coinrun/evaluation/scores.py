"""The results of an evaluation, and what can be said of them."""

import dataclasses
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending
from coinrun.env.levels.held_out import distinct
from coinrun.env.levels.written import level_of

EPISODE = np.dtype(
    [
        ("level_seed", np.int64),
        ("return", np.float32),
        ("length", np.int32),
        ("ending", np.uint8),
        ("reached_goal", bool),
    ]
)
ENDINGS = {ending.name.lower(): ending for ending in Ending if ending}
_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: float, trials: float) -> tuple[float, float]:
    """The 95% interval of a share: (s + z²/2 ± z √(s (n - s) / n + z²/4)) / (n + z²)."""
    centre = successes + _Z**2 / 2
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + sign * reach) / (trials + _Z**2) for sign in (-1, 1))
    return (low if successes else 0.0), (high if successes < trials else 1.0)


def effective_trials(solved: np.ndarray, levels: np.ndarray) -> float:
    """How many independent episodes these are worth, as episodes of one level tend to end alike.

    It is p (1 - p) over the variance of the share p with levels as clusters, from the levels' to the episodes' number.
    """
    order = np.argsort(levels, kind="stable")
    firsts = np.flatnonzero(np.r_[True, np.diff(levels[order]) != 0])
    share, count = solved.mean(), len(firsts)
    if count in (1, len(solved)) or share in (0, 1):
        return count
    surprises = np.add.reduceat(solved[order] - share, firsts)
    variance = count / (count - 1) * np.sum(surprises**2) / len(solved) ** 2
    # The variance is itself an estimate from few levels: (z / t)², with Student's t to first order in 1 / (count - 1).
    doubt = (1 + (_Z**2 + 1) / (4 * (count - 1))) ** 2
    return float(np.clip(share * (1 - share) / max(variance * doubt, 1e-12), count, len(solved)))


def stratified_interval(solved: np.ndarray, levels: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the share solved of a fixed set of levels, all of which were played.

    With V the variance of the number of wins, summed within levels, it reaches (z²/2 + z √(V + z²/4)) / n either way,
    which is not 0 where no level was seen to vary. It is never wider than Wilson's.
    """
    _, level, tries = np.unique(levels, return_inverse=True, return_counts=True)
    shares, share = np.bincount(level, solved) / tries, solved.mean()
    within = np.where(tries > 1, tries**2 * shares * (1 - shares) / np.maximum(tries - 1, 1), share * (1 - share))
    variance = within.sum() + len(tries) * tries.var() * shares.var()  # the last pass may play only some
    reach = (_Z**2 / 2 + _Z * math.sqrt(variance + _Z**2 / 4)) / len(solved)
    low, high = wilson_interval(int(solved.sum()), len(solved))
    return max(float(share - reach), low), min(float(share + reach), high)


@dataclasses.dataclass(frozen=True)
class Score:
    episodes: np.ndarray  # of EPISODE, in the order in which they were chosen
    actions: Sequence[bytes] = ()  # of each, if they were kept; they fix it, whatever the player would do again

    @property
    def endings(self) -> dict[str, int]:
        return {name: int(np.sum(self.episodes["ending"] == ending)) for name, ending in ENDINGS.items()}

    @property
    def solved(self) -> float:
        return self.endings["coin"] / len(self.episodes)

    @property
    def interval(self) -> tuple[float, float]:
        trials = effective_trials(self.episodes["ending"] == Ending.COIN, self.episodes["level_seed"])
        return wilson_interval(self.solved * trials, trials)

    @property
    def interval_on_its_levels(self) -> tuple[float, float]:
        return stratified_interval(self.episodes["ending"] == Ending.COIN, self.episodes["level_seed"])

    @property
    def missed_the_coin(self) -> float:
        """The share of episodes that reached the coin's usual place without having taken the coin."""
        return float(self.episodes["reached_goal"].mean())

    @property
    def mean_return(self) -> float:
        return float(self.episodes["return"].mean(dtype=float))

    @property
    def mean_length(self) -> float:
        return float(self.episodes["length"].mean())

    def summary(self, is_whole_set: bool = False) -> dict[str, Any]:
        """`is_whole_set` says that every level of a finite set was played, so that the interval is for those."""
        return {
            "episodes": len(self.episodes),
            "solved": self.solved,
            "solved_interval": list(self.interval_on_its_levels if is_whole_set else self.interval),
            "mean_score": self.mean_return,
            "mean_length": self.mean_length,
            "endings": self.endings,
            "distinct_levels": len(distinct(self.episodes["level_seed"])),
        }

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"level_seed": seed, "return": total, "length": length, "ending": Ending(ending).name.lower()}
            | ({"level": level.label} if (level := level_of(seed)) else {})
            for seed, total, length, ending, _ in self.episodes.tolist()
        ]
