"""A recorded episode, and how one follows from its seeds and actions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coinrun.env.engine import Restart
from coinrun.env.episodes import Ending
from coinrun.env.games import Games


class RecordedEpisode(NamedTuple):
    """`actions[t]` was chosen on seeing `frames[t]`; it paid `rewards[t]` and led to `frames[t + 1]`."""

    level_seed: int
    noise_seed: int  # of sticky actions
    frames: np.ndarray  # (steps + 1, size, size, 3) uint8
    actions: np.ndarray  # (steps,) uint8
    rewards: np.ndarray  # (steps,) float32
    ending: Ending

    @property
    def solved(self) -> bool:
        return self.ending == Ending.COIN


def record(game: Games, level_seed: int, noise_seed: int, actions: Sequence[int] | np.ndarray) -> RecordedEpisode:
    """Plays a batch of one game to its end. Actions that are left over are dropped."""
    game.restart(level_seeds=[level_seed], noise_seeds=[noise_seed])
    moves = np.array(actions, np.uint8)
    frames, rewards = np.empty((len(moves) + 1, *game.shape), np.uint8), np.empty(len(moves), np.float32)
    game.observe(frames[0])
    reward, ending = game.live["reward"], game.live["ending"]
    for steps, action in enumerate(moves[:, None], start=1):
        game.advance(action, frames[steps], Restart.NEVER)
        rewards[steps - 1] = reward[0]
        if ending[0]:
            played = frames[: steps + 1, 0], moves[:steps], rewards[:steps]
            return RecordedEpisode(level_seed, noise_seed, *played, Ending(ending[0]))
    raise AssertionError(f"the actions do not finish level {level_seed}")
