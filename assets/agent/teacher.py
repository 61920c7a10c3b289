"""Rates each action by trying it on copies of the game, and playing on blindly."""

import dataclasses

import numpy as np

from coinrun.env.engine import Restart
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions

OPTIONS = EnvOptions(time_limit=200)  # a stuck player must not fill the lessons
RATED_ACTIONS = 5  # left-jump and down are never needed
BLIND_ACTIONS = (1, 4)
_TRIALS, _HORIZON = 6, 16
_DEATH_COST = 15.0  # in cells of progress
_OPTIMISM = 0.1  # the student will do better than blind play


class Teacher:
    def __init__(self, like: Games, rng: np.random.Generator) -> None:
        self._rng, self._shape = rng, (like.num_envs, RATED_ACTIONS, _TRIALS)
        options = dataclasses.replace(like.options, observation="symbolic", time_limit=None)
        self._copies = Games(options, like.num_envs * RATED_ACTIONS * _TRIALS, threads=1)

    def advantages(self, games: Games) -> np.ndarray:
        """How many cells further than the mean of the actions each one leads, after a charge for dying."""
        copies = self._copies
        # Raw records, as `set_state` would check every copy.
        starts = np.repeat(games._batch.save(games._all), RATED_ACTIONS * _TRIALS)
        copies._batch.restore(copies._all, starts)
        later = self._rng.choice(BLIND_ACTIONS, (_HORIZON - 1, games.num_envs, 1, _TRIALS))  # shared by first actions
        lived = np.zeros(copies.num_envs)
        for actions in (np.arange(RATED_ACTIONS)[:, None], *later):
            copies.advance(np.broadcast_to(actions, self._shape).ravel(), None, Restart.NEVER)
            lived += (copies.live["ending"] == Ending.NONE) / _HORIZON
        ending = copies.live["ending"]
        gains = np.select(
            [ending == Ending.COIN, ending != Ending.NONE],
            [_HORIZON * (0.8 - 0.3 * lived), -_DEATH_COST * (1.5 - lived)],
            copies.players()["x"] - starts["x"],
        )
        worth = np.log(np.exp(_OPTIMISM * gains.reshape(self._shape)).mean(axis=2)) / _OPTIMISM
        return np.float32(worth - worth.mean(axis=1, keepdims=True))
