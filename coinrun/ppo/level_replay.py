"""Prioritized Level Replay (Jiang, Grefenstette and Rocktäschel, 2021)."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from coinrun.env.checks import real_number
from coinrun.env.episodes import Outcome
from coinrun.env.levels.held_out import distinct
from coinrun.env.levels.samplers import LevelSampler
from coinrun.settings.constants import constructed
from coinrun.settings.settings import Settings


@dataclasses.dataclass(frozen=True)
class ReplayConstants:
    temperature: float
    staleness: float = 0.1  # its weight

    def __post_init__(self) -> None:
        real_number("plr's temperature", self.temperature, 0.01, 1000)
        real_number("plr's staleness", self.staleness, 0, 1)

    @classmethod
    def of(cls, settings: Settings, envs: int) -> "ReplayConstants":
        """For so many environments over all ranks.

        The authors' temperature of 0.1, for 64, puts nearly all of a rollout on one level. A larger batch would then
        learn no more than a small one, so it rises to 1 at 512.
        """
        usual = functools.partial(cls, temperature=float(np.interp(envs, (64, 512), (0.1, 1))))
        return constructed(usual, "plr", "--sampler-options", settings.sampler_options)


class LevelReplay(LevelSampler):
    """Replays a seen level with chance equal to the share of levels seen, and otherwise tries an unseen one.

    Among seen levels P = (1 - w) P_score + w P_stale, where P_score goes as (1 / rank of the score)^(1 / temperature)
    and P_stale as the episodes since the level was last played. Chances change only in `record`, between rollouts,
    so ranks that record the same scores sample alike.
    """

    def __init__(self, levels: np.ndarray, constants: ReplayConstants) -> None:
        self._levels, self._constants = distinct(levels), constants
        self.set_state({"scores": np.zeros(len(self._levels)), "last_played": np.zeros(len(self._levels), np.int64)})

    def sample(self, rng: np.random.Generator) -> int:
        return int(self._levels[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1], side="right")])

    def record(self, scored: Iterable[tuple[int, float]]) -> None:
        """Takes the level and the score of each finished episode, in order."""
        scores, last_played = self._scores.copy(), self._last_played.copy()
        for number, (level, score) in enumerate(scored, last_played.max() + 1):
            index = np.searchsorted(self._levels, level)
            scores[index], last_played[index] = score, number
        self.set_state({"scores": scores, "last_played": last_played})

    def chances(self) -> np.ndarray:
        """Of each level, in the order of their seeds."""
        seen = self._last_played > 0
        chances = np.full(len(seen), 1 / len(seen))  # that is, (1 - share seen) / number unseen
        if seen.any():
            ranks = np.argsort(np.argsort(-self._scores[seen], kind="stable")) + 1.0
            priority, weight = ranks ** (-1 / self._constants.temperature), self._constants.staleness
            staleness = self._last_played.max() + 1 - self._last_played[seen]
            replay = (1 - weight) * priority / priority.sum() + weight * staleness / staleness.sum()
            chances[seen] = seen.mean() * replay
        return chances

    def get_state(self) -> dict[str, np.ndarray]:
        return {"scores": self._scores, "last_played": self._last_played}

    def set_state(self, state: Any) -> None:
        self._scores, self._last_played = state["scores"], state["last_played"]
        self._cumulative = np.cumsum(self.chances())


def episode_means(
    outcomes: Outcome, by_step: np.ndarray, carried: np.ndarray
) -> tuple[list[tuple[int, float]], np.ndarray]:
    """Each finished episode's level and mean of `by_step`, and the sums of the episodes still under way."""
    scored = []
    for step, row in enumerate(by_step):
        carried = carried + row
        for slot in np.flatnonzero(outcomes.ending[step]):
            scored.append((int(outcomes.level_seed[step, slot]), float(carried[slot] / outcomes.length[step, slot])))
            carried[slot] = 0
    return scored, carried
