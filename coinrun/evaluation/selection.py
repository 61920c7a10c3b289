"""Which episodes an evaluation plays. All are chosen before any is played, so that short ones are not favoured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coinrun.env.levels.held_out import any_seeds, held_out_seeds
from coinrun.env.levels.level_sets import LevelSet
from coinrun.errors import SettingsError
from coinrun.evaluation.scores import ENDINGS
from coinrun.settings.generators import Purpose, generator

_FAILURES = [name for name in ENDINGS if name != "coin"]
KINDS_OF_ENDING = {"failed": _FAILURES, "solved": ["coin"]} | {name: [name] for name in _FAILURES}


class Episodes(NamedTuple):
    level_seeds: np.ndarray
    noise_seeds: np.ndarray  # of sticky actions and of the agent's own choices

    def only(self, indices: Sequence[int]) -> "Episodes":
        return Episodes(self.level_seeds[list(indices)], self.noise_seeds[list(indices)])

    def share(self, rank: int, ranks: int) -> "Episodes":
        return Episodes(self.level_seeds[rank::ranks], self.noise_seeds[rank::ranks])


class Choice(NamedTuple):
    """Some episodes of an evaluation, to film or to share: those of --only or --episode."""

    kind: str | None = None  # of ending
    indices: Sequence[int] = ()

    def among(self, endings: np.ndarray) -> list[int]:
        if self.indices:
            return list(dict.fromkeys(self.indices))
        wanted = [ENDINGS[name] for name in KINDS_OF_ENDING.get(self.kind or "", ENDINGS)]
        if not (chosen := np.flatnonzero(np.isin(endings, wanted)).tolist()):
            raise SettingsError(
                f"--only {self.kind}: no such episode is among these {len(endings):,}; raise --episodes to search more"
            )
        return chosen


def training_episodes(level_set: LevelSet, count: int, seed: int, limit: int = 2**32) -> Episodes:
    """Shuffled passes over a finite set, so that its levels count equally; any levels if it is unbounded."""
    level_rng, noise_rng = generator(seed, Purpose.TRAIN_EPISODES).spawn(2)
    if (levels := level_set.seeds) is None:
        limit = limit if level_set.start_level < limit else 2**32
        return Episodes(level_rng.integers(level_set.start_level, limit, count, np.uint32), any_seeds(noise_rng, count))
    passes = [level_rng.permutation(levels) for _ in range(-(-count // len(levels)))]
    return Episodes(np.concatenate(passes)[:count], any_seeds(noise_rng, count))


def held_out_episodes(
    trained_on: Sequence[np.ndarray | None], count: int, seed: int, purpose: Purpose, limit: int = 2**32
) -> Episodes:
    level_rng, noise_rng = generator(seed, purpose).spawn(2)
    levels = held_out_seeds(level_rng, count, trained_on, odd=purpose == Purpose.VALIDATION_EPISODES, limit=limit)
    return Episodes(levels, any_seeds(noise_rng, count))
