"""Which levels are new in more than their seed and looks. The generator repeats itself, most of all in easy levels."""

import contextlib
import hashlib

import numpy as np

from coinrun.env.games import Games
from coinrun.env.options import EnvOptions

MOST_LEVELS = 200_000  # each takes some 50 microseconds to make and read
_BATCH = 1024
_PLACING = ("x", "y", "vx", "kind")
_CRATES = range(5, 9)  # tile codes that differ only in looks
_WITHOUT_LOOKS = np.array([_CRATES[0] if code in _CRATES else code for code in range(256)], np.uint8)


def seen_layouts(played: EnvOptions, level_seeds: np.ndarray, *trained: EnvOptions) -> np.ndarray | None:
    """For each seed, whether its layout is that of a training level. None if those cannot be listed."""
    sets = [(options, seeds) for options in trained if (seeds := options.level_set.seeds) is not None]
    if len(sets) < len(trained) or max(sum(len(seeds) for _, seeds in sets), len(level_seeds)) > MOST_LEVELS:
        return None
    known = {layout for options, seeds in sets for layout in layouts(options, seeds)}
    return np.array([layout in known for layout in layouts(played, level_seeds)])


def layouts(options: EnvOptions, level_seeds: np.ndarray) -> list[bytes]:
    """A digest of each level's tiles, start and monsters."""
    digests = []
    for first in range(0, len(level_seeds), _BATCH):
        seeds = level_seeds[first : first + _BATCH]
        with contextlib.closing(Games(options.undrawn, len(seeds), threads=1)) as games:
            games.restart(level_seeds=seeds)
            for world, monsters in zip(games.worlds(), games.monsters(), strict=True):
                parts = [_WITHOUT_LOOKS[world["tiles"]], world["spawn"], *(monsters[field] for field in _PLACING)]
                digests.append(hashlib.blake2b(b"".join(part.tobytes() for part in parts), digest_size=16).digest())
    return digests
