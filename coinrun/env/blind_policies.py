"""The best simple ways that we have found to play without looking. Their scores are the floor for an agent's.

docs/results.md gives their scores, and what else was tried.
"""

import dataclasses


@dataclasses.dataclass(frozen=True)
class BlindPolicy:
    """Draws one of its moves uniformly, plays that move's actions, and draws again."""

    description: str  # it completes "Blind play ..."
    moves: tuple[tuple[int, ...], ...]


# In the games of 2018 a jump starts when its key is let go, so a hop takes two actions.
_RIGHT, _LEFT, _UP, _RIGHT_JUMP, _LEFT_JUMP, _DOWN = range(1, 7)
_HOP_RIGHT, _HOP_LEFT = (_RIGHT, _RIGHT_JUMP), (_LEFT, _LEFT_JUMP)

STANDARD = BlindPolicy("alternates right and right-jump", (_HOP_RIGHT,))
STANDARD_MOVED_COIN = BlindPolicy(
    "runs right, hops right or runs left at random, for 16 steps at a time",
    (*[(_RIGHT,) * 16, _HOP_RIGHT * 8] * 2, (_LEFT,) * 16),
)
PLATFORM = BlindPolicy("hops right and left in turn, for 128 steps each way", (_HOP_RIGHT * 64 + _HOP_LEFT * 64,))
MAZE = BlindPolicy(
    "takes two steps sideways and two up or down at random, favouring right and up",
    tuple((x, x, y, y) for x in [_RIGHT] * 3 + [_LEFT] * 2 for y in [_UP] * 3 + [_DOWN] * 2),
)

_PROCGEN_LEFT_JUMP, _PROCGEN_RIGHT, _PROCGEN_RIGHT_JUMP = 2, 7, 8

PROCGEN = BlindPolicy(
    "takes one step right and then holds right-jump", ((_PROCGEN_RIGHT, *[_PROCGEN_RIGHT_JUMP] * 999),)
)
PROCGEN_MOVED_COIN = BlindPolicy(
    "jumps right or, half as often, left, for 16 steps at a time",
    (*[(_PROCGEN_RIGHT_JUMP,) * 16] * 2, (_PROCGEN_LEFT_JUMP,) * 16),
)
