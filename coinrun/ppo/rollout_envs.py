"""Where the trainer's experience comes from."""

from typing import Any, Protocol

import numpy as np

from coinrun.env.episodes import Outcome
from coinrun.env.filters import filtered_shape
from coinrun.env.games import Games
from coinrun.settings.settings import Settings, frame_filter


class RolloutEnvs(Protocol):
    """A batch of environments that start their next episode within the step that ends one."""

    num_envs: int
    observation_shape: tuple[int, ...]

    def observe(self, out: np.ndarray) -> None:
        """Writes the current observations."""

    def step(self, actions: np.ndarray, out: np.ndarray, rng: np.random.Generator) -> Outcome:
        """Plays the actions and writes the next observations."""

    def get_state(self) -> Any:
        """Plain data and arrays that later steps leave unchanged."""

    def set_state(self, state: Any) -> None: ...

    def close(self) -> None: ...


def with_epsilon(actions: np.ndarray, epsilon: float, rng: np.random.Generator, choices: int) -> np.ndarray:
    """Each action, or with chance `epsilon` a uniform one."""
    return np.where(rng.random(len(actions)) < epsilon, rng.integers(choices, size=len(actions)), actions)


class GameEnvs:
    def __init__(self, games: Games, settings: Settings, epsilon: float) -> None:
        self.num_envs = games.num_envs
        self.observation_shape = filtered_shape(games.shape[1:], bool(settings.use_black_white), settings.frame_stack)
        self._games, self._epsilon = games, epsilon
        self._filter = frame_filter(settings, self.num_envs)
        games.restart()
        if self._filter:
            self._frames = games.observe()
            self._filter.push(self._frames, np.ones(self.num_envs, bool))

    def observe(self, out: np.ndarray) -> None:
        if self._filter:
            out[:] = self._filter.observations
        else:
            self._games.observe(out)

    def step(self, actions: np.ndarray, out: np.ndarray, rng: np.random.Generator) -> Outcome:
        if self._epsilon:
            actions = with_epsilon(actions, self._epsilon, rng, self._games.options.num_actions)
        if not self._filter:
            return self._games.step(actions, out, restart=True)
        outcome = self._games.step(actions, self._frames, restart=True)
        out[:] = self._filter.push(self._frames, outcome.ending != 0)
        return outcome

    def get_state(self) -> dict[str, Any]:
        games = np.frombuffer(self._games.get_state(), np.uint8)
        return {"games": games, "stack": self._filter.observations if self._filter else None}

    def set_state(self, state: dict[str, Any]) -> None:
        self._games.set_state(state["games"].tobytes())
        if self._filter:
            self._filter.observations = state["stack"]

    def close(self) -> None:
        self._games.close()
