"""Where the trainer's experience comes from."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from coinrun.env.episodes import Outcome
from coinrun.env.filters import filtered_shape
from coinrun.env.games import Games
from coinrun.env.true_state import PARTS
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
    def __init__(self, games: Games, settings: Settings, epsilon: float, requests: Sequence[str] = ()) -> None:
        """`requests` are those of a `Method`."""
        self.num_envs = games.num_envs
        self.observation_shape = filtered_shape(games.shape[1:], bool(settings.use_black_white), settings.frame_stack)
        self._games, self._epsilon = games, epsilon
        self._requested: dict[str, list[np.ndarray]] = {name: [] for name in requests}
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
        frames = self._frames if self._filter else out
        if self._requested:
            outcome = self._step_noting_requests(actions, frames)
        else:
            outcome = self._games.step(actions, frames, restart=True)
        if self._filter:
            out[:] = self._filter.push(frames, outcome.ending != 0)
        return outcome

    def take_requested(self) -> dict[str, np.ndarray]:
        """Of the steps since the last call, by [step, environment]."""
        taken = {name: np.stack(rows) for name, rows in self._requested.items()}
        self._requested = {name: [] for name in taken}
        return taken

    def _step_noting_requests(self, actions: np.ndarray, frames: np.ndarray) -> Outcome:
        games = self._games
        for name in self._requested.keys() & PARTS.keys():
            self._requested[name].append(PARTS[name](games))
        outcome = games.step(actions, frames)
        for name, rows in self._requested.items():
            if name == "next_observations":
                rows.append(self._filter.following(frames) if self._filter else frames.copy())
            elif name not in PARTS:
                rows.append(PARTS[name.removeprefix("next_")](games))
        games.replace(outcome.ending != 0, frames)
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
