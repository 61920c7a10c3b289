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
    """A Gymnasium environment for a single game.

    `VectorEnv` is far faster when you need several games.

    Args:
        game: `"standard"`, `"platform"`, `"maze"` or `"procgen"`.
        render_mode: `"rgb_array"` makes `render` return an image, and `"human"` shows the game in a window.
        **options: The same options for levels, rules and observations as `VectorEnv` takes.

    Example:
        import coinrun

        env = coinrun.Env("maze")
        observation, info = env.reset(options={"level_seed": 7})
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        print(env.player()["x"], info["solved"])
        env.close()
    """

    metadata = gymnasium_metadata()

    def __init__(self, game: str = EnvOptions.game, *, render_mode: str | None = None, **options: Any) -> None:
        self._slot = _OneSlot(game, 1, autoreset_mode=AutoresetMode.DISABLED, render_mode=render_mode, **options)
        self.render_mode = render_mode
        self.observation_space = self._slot.single_observation_space
        self.action_space = self._slot.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        """Starts a new episode.

        Args:
            seed: Seeds the random generator that picks the levels.
            options: A dict in which `"level_seed"` or `"level"` names the level to play, and `"noise_seed"` fixes the
                randomness of cutout and sticky actions.

        Returns:
            The observation and an `info` dict.
        """
        options = options or {}
        known_reset_options(options, _RESET_OPTIONS)
        seed = seed if seed is None else whole_number("seed", seed, 0, 2**128)
        super().reset(seed=seed)
        listed = {f"{name}s": [value] for name, value in options.items() if value is not None}
        frames, info = self._slot.reset(seed=[seed], options=listed)
        return frames[0], _only_slot(info)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        """Takes one action, and returns Gymnasium's `(observation, reward, terminated, truncated, info)`."""
        if isinstance(action, list | tuple) or np.ndim(action):
            raise ActionError(f"an action must be a single number, not {brief(action)}")
        frames, reward, terminated, truncated, info = self._slot.step(np.asarray(action)[None])
        return frames[0], reward.item(), terminated.item(), truncated.item(), _only_slot(info)

    def observe(self) -> np.ndarray:
        """Returns the current observation without stepping."""
        return self._slot.observe()[0]

    def render(self) -> Any:
        """Returns a 512 x 512 image in `"rgb_array"` mode, or updates the window in `"human"` mode."""
        frames = self._slot.render()
        return frames and frames[0]

    def player(self) -> np.void:
        """Returns the true state of the player, with the fields of `VectorEnv.players`."""
        return self._slot.players()[0]

    def monsters(self) -> np.ndarray:
        """Returns a row for each monster, with the fields of `VectorEnv.monsters`."""
        return self._slot.monsters()[0]

    def tiles(self) -> np.ndarray:
        """Returns the tile codes, indexed by `[y, x]`, without the coins that were collected."""
        return self._slot.tiles()[0]

    def get_state(self) -> bytes:
        """Saves the game as bytes."""
        return self._slot.get_state()

    def set_state(self, state: bytes) -> None:
        """Restores a game that `get_state` saved."""
        self._slot.set_state(state)

    def close(self) -> None:
        """Frees the game and closes its window, if it has one."""
        self._slot.close()


def _only_slot(info: Info) -> Info:
    return {name: values.item() for name, values in info.items() if not name.startswith("_")}
