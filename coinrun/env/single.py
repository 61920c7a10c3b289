"""The Gymnasium environment for one game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from coinrun.env.checks import brief, known_reset_options, whole_number
from coinrun.env.options import EnvOptions
from coinrun.env.screen import gymnasium_metadata
from coinrun.env.vector import Info, VectorEnv
from coinrun.errors import ActionError

_RESET_OPTIONS = ("level_seed", "level", "noise_seed")


class _OneSlot(VectorEnv):
    def _check_not_ended(self) -> None:
        """Like most Gymnasium environments, a single game lets its caller step past the end."""


class Env(gymnasium.Env[np.ndarray, Any]):
    """One game, with the options and methods of `VectorEnv`, which is far faster, and `player()` for `players()`."""

    metadata = gymnasium_metadata()

    def __init__(self, game: str = EnvOptions.game, *, render_mode: str | None = None, **options: Any) -> None:
        self._slot = _OneSlot(game, 1, autoreset_mode=AutoresetMode.DISABLED, render_mode=render_mode, **options)
        self.render_mode = render_mode
        self.observation_space = self._slot.single_observation_space
        self.action_space = self._slot.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        """`options` may hold a level_seed or a level, and a noise_seed."""
        options = options or {}
        known_reset_options(options, _RESET_OPTIONS)
        seed = seed if seed is None else whole_number("seed", seed, 0, 2**128)
        super().reset(seed=seed)
        listed = {f"{name}s": [value] for name, value in options.items() if value is not None}
        frames, info = self._slot.reset(seed=[seed], options=listed)
        return frames[0], _only_slot(info)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if isinstance(action, list | tuple) or np.ndim(action):
            raise ActionError(f"an action must be a single number, not {brief(action)}")
        frames, reward, terminated, truncated, info = self._slot.step(np.asarray(action)[None])
        return frames[0], reward.item(), terminated.item(), truncated.item(), _only_slot(info)

    def observe(self) -> np.ndarray:
        return self._slot.observe()[0]

    def render(self) -> Any:
        frames = self._slot.render()
        return frames and frames[0]

    def player(self) -> np.void:
        return self._slot.players()[0]

    def monsters(self) -> np.ndarray:
        return self._slot.monsters()[0]

    def tiles(self) -> np.ndarray:
        return self._slot.tiles()[0]

    def get_state(self) -> bytes:
        return self._slot.get_state()

    def set_state(self, state: bytes) -> None:
        self._slot.set_state(state)

    def close(self) -> None:
        self._slot.close()


def _only_slot(info: Info) -> Info:
    return {name: values.item() for name, values in info.items() if not name.startswith("_")}
