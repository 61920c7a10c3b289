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
    """A digest of each level. Two levels have the same layout if, and only if, these are equal."""
    digests: list[bytes] = []
    for first in range(0, len(level_seeds), _BATCH):
        seeds = level_seeds[first : first + _BATCH]
        with contextlib.closing(Games(options.undrawn, len(seeds), threads=1)) as games:
            games.restart(level_seeds=seeds)
            digests += map(_layout, games.worlds(), games.monsters())
    return digests


def _layout(world: np.void, monsters: np.ndarray) -> bytes:
    """Of the tiles, the start, and which kinds of monster stand where, heading which way.

    Procgen's crates are among its monsters, and two piles may coincide. No picture shows their order or a repeat.
    Like the level's tie-breaking generator, the order only settles a rare tie: which of two crates catches a fall.
    """
    rows = {(y, x, kind, vx): row for row, (x, y, vx, kind, _) in enumerate(monsters.tolist())}
    placed = monsters[[rows[key] for key in sorted(rows)]]
    parts = [_WITHOUT_LOOKS[world["tiles"]], world["spawn"], *(placed[field] for field in _PLACING)]
    return hashlib.blake2b(b"".join(part.tobytes() for part in parts), digest_size=16).digest()
