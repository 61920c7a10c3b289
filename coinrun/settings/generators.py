"""Every random choice has a generator of its own, named by the seed, its purpose and its place in the run.

So no choice disturbs another, and a resumed run needs only its position to draw what it would have drawn.
"""

import enum

import numpy as np


class Purpose(enum.IntEnum):
    # Changing a value changes every seeded result.
    WEIGHTS = 0
    GAMES = 1
    ACTIONS = 2
    DROPOUT = 3
    SHUFFLE = 4
    TRAIN_EPISODES = 5
    VALIDATION_EPISODES = 6
    TEST_EPISODES = 7
    METHOD = 8
    LOSS = 9
    PHASES = 10
    CURRICULUM = 11


def sequence(seed: int, purpose: Purpose, *place: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(purpose, *place))


def generator(seed: int, purpose: Purpose, *place: int) -> np.random.Generator:
    return np.random.default_rng(sequence(seed, purpose, *place))
