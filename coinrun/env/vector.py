"""The Gymnasium vector environment."""

import copy
import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from coinrun.env.checks import brief, known_reset_options, whole_number
from coinrun.env.engine import Restart
from coinrun.env.frame_pool import FramePool
from coinrun.env.games import USUAL_ENVS, Games, Slots
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.options import EnvOptions
from coinrun.env.screen import RENDER_SIZE, Screen, checked_render_mode, gymnasium_metadata
from coinrun.errors import SettingsError

_RESET_OPTIONS = ("level_seeds", "levels", "noise_seeds", "reset_mask")

Info = dict[str, Any]


class VectorEnv(gymnasium.vector.VectorEnv):
    """A Gymnasium vector environment that steps many games in one call to the engine.

    Each game occupies a slot, which is its index in the batch. The arrays that the environment returns are yours to
    keep: later steps never overwrite them. Call `close()` when you have finished with it.

    Args:
        game: `"standard"`, `"platform"`, `"maze"` or `"procgen"`.
        num_envs: The number of games, up to 65,536.
        sampler: A `LevelSampler` that chooses the level of each episode. It replaces the options for a level set.
        threads: The number of threads that step the games. The default is usually one for every 64 games, up to 8 or
            the number of cores. Results never depend on it.
        autoreset_mode: When a finished game restarts. All three of Gymnasium's `AutoresetMode`s are supported.
        render_mode: `"rgb_array"` makes `render` return images, and `"human"` shows the games in a window.
        max_episode_steps: Truncates episodes after this many steps. It can only lower the option `time_limit`.
        **options: Options for the levels, rules and observations, such as `num_levels`, `high_difficulty` and
            `observation`. docs/environments.md lists them all.

    Example:
        import coinrun

        envs = coinrun.VectorEnv("standard", num_envs=4, num_levels=500)
        observations, info = envs.reset(seed=0)
        observations, rewards, terminated, truncated, info = envs.step(envs.action_space.sample())
        print(observations.shape)  # (4, 64, 64, 3)
        envs.close()
    """

    metadata = gymnasium_metadata() | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str = EnvOptions.game,
        num_envs: int = USUAL_ENVS,
        *,
        sampler: LevelSampler | None = None,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = checked_render_mode(render_mode)
        checked = EnvOptions.from_keywords(game=game, **options)
        if max_episode_steps not in (None, -1):  # as in gymnasium.make, it can only shorten episodes
            steps = whole_number("max_episode_steps", max_episode_steps, 1, sys.maxsize)
            checked = dataclasses.replace(checked, time_limit=min(steps, checked.last_step))
        if sampler is not None and checked.level_set != EnvOptions().level_set:
            raise SettingsError(
                "a sampler chooses every level, so leave out num_levels, set_seed, start_level and levels"
            )
        self._games = Games(checked, num_envs, threads, sampler)
        self._frames = FramePool(self._games.shape)
        self._screen = Screen()
        self._ready = False

        self.num_envs = self._games.num_envs
        self._everywhere = np.ones(self.num_envs, bool)
        self.single_observation_space = gymnasium.spaces.Box(0, 255, checked.observation_shape, np.uint8)
        self.single_action_space = gymnasium.spaces.Discrete(checked.num_actions)
        self.observation_space = _batched(self.single_observation_space, self.num_envs)
        self.action_space = gymnasium.spaces.MultiDiscrete(np.full(self.num_envs, checked.num_actions))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Starts a new episode in every slot, or in the slots that you choose.

        Args:
            seed: Seeds the random generators that pick the levels. With an integer, slot `i` gets `seed + i`. With a
                list, it gets entry `i`.
            options: A dict whose values have one entry for each slot. `"levels"` or `"level_seeds"` names the levels to
                play, and either key accepts both seeds and `Level`s. `"noise_seeds"` fixes the randomness of cutout and
                sticky actions. `"reset_mask"` is a boolean array that chooses the slots to reset.

        Returns:
            The observations and an `info` dict, as for `step`.
        """
        options = options or {}
        known_reset_options(options, _RESET_OPTIONS)
        levels = [options[name] for name in ("level_seeds", "levels") if options.get(name) is not None]
        if len(levels) > 1:
            raise SettingsError("reset was given both seeds and levels: give one list, which may hold both")
        mask = options.get("reset_mask")
        slots = self._games.masked(mask)
        if len(slots) < self.num_envs:
            self._check_ready()
        if seed is not None:
            self._seed(seed, slots)
        self._games.restart(mask, levels[0] if levels else None, options.get("noise_seeds"))
        self._ready = True
        if self.render_mode == "human":
            self.render()
        return self.observe(), self._info(self._everywhere if mask is None else np.asarray(mask))

    def _seed(self, seed: Any, slots: np.ndarray) -> None:
        if not isinstance(seed, Sequence | np.ndarray):
            first = whole_number("seed", seed, 0, 2**128)
            super().reset(seed=first)
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise SettingsError(f"seed must be a number or a list of {self.num_envs}, not {brief(seed)}")
        seeded = [slot for slot in slots.tolist() if seed[slot] is not None]
        self._games.seed_slots(seeded, [whole_number("a seed", seed[slot], 0, 2**129) % 2**64 for slot in seeded])

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Takes one action in every game.

        Args:
            actions: One integer action for each slot.

        Returns:
            Gymnasium's `(observations, rewards, terminated, truncated, info)`. Running out of time is a truncation, and
            every other ending is a termination. `info` has the arrays `level_seed`, `solved` and `ending`, and also
            `reached_goal` if coins are moved to random places.
        """
        games, live = self._games, self._games.live
        if not self._ready:
            self._check_ready()
        if self.autoreset_mode is AutoresetMode.DISABLED:
            self._check_not_ended()
        frames = self._frames.take()
        games.advance(
            actions, frames, Restart.NEXT_STEP if self.autoreset_mode is AutoresetMode.NEXT_STEP else Restart.NEVER
        )
        reward = live["reward"].astype(np.float64)
        terminated, truncated = live["terminated"].copy(), live["truncated"].copy()
        final = (
            self._restart(terminated | truncated, frames) if self.autoreset_mode is AutoresetMode.SAME_STEP else None
        )
        info = self._info(self._everywhere)
        if final:
            info |= final
        if self.render_mode == "human":
            self.render()
        return frames, reward, terminated, truncated, info

    def _restart(self, ended: np.ndarray, frames: np.ndarray) -> Info | None:
        """Replaces the games that have ended, and their frames. Returns the entries of `info` that describe them."""
        slots = np.flatnonzero(ended)
        if not slots.size:
            return None
        final_frames = np.full(self.num_envs, None, object)
        for slot in slots:
            final_frames[slot] = frames[slot].copy()
        final_info = {name: values * ended for name, values in self._info(ended).items()}
        self._games.replace(ended, frames)
        return {"final_obs": final_frames, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}

    def _info(self, mask: np.ndarray) -> Info:
        live = self._games.live
        info = {
            "level_seed": live["level_seed"].astype(np.int64),
            "_level_seed": mask.copy(),
            "solved": live["solved"].copy(),
            "_solved": mask.copy(),
            "ending": live["ending"].astype(np.int64),
            "_ending": mask.copy(),
        }
        if self._games.options.moves_coins:
            info |= {"reached_goal": live["reached_goal"].copy(), "_reached_goal": mask.copy()}
        return info

    def _check_ready(self) -> Games:
        self._games.check_open()
        if not self._ready:
            raise gymnasium.error.ResetNeeded("call reset on the whole environment first, without a reset_mask")
        return self._games

    def _check_not_ended(self) -> None:
        if (ended := np.flatnonzero(self._check_ready().live["ending"])).size:
            raise gymnasium.error.ResetNeeded(
                f"the episode in slot {ended[0]} has ended, and autoreset is disabled: call reset with the option "
                "reset_mask"
            )

    def observe(self) -> np.ndarray:
        """Returns the current observations without stepping, which is useful after `set_state`."""
        return self._check_ready().observe(self._frames.take())

    def render(self) -> tuple[Any, ...] | None:
        """Returns a 512 x 512 image of each game in `"rgb_array"` mode, or updates the window in `"human"` mode."""
        if self.render_mode == "rgb_array":
            return tuple(self._check_ready().render(RENDER_SIZE))
        if self.render_mode == "human":
            self._screen.show(self._check_ready())
        return None

    def players(self) -> np.ndarray:
        """Reads the true state of the player in each game.

        Returns:
            A structured array with a row for each slot. Its fields are the position `x` and `y`, the velocity `vx` and
            `vy`, the `charge` of the next jump, `climbing`, `facing_left`, and `clock`, which counts the episode's
            steps.
        """
        return self._check_ready().players()

    def monsters(self) -> list[np.ndarray]:
        """Reads the true state of the monsters in each game.

        Returns:
            A list with one structured array for each slot. The array has a row for each monster, with the fields `x`,
            `y`, `vx`, `kind` and `look`.
        """
        return self._check_ready().monsters()

    def tiles(self) -> np.ndarray:
        """Returns the tile codes of each game, indexed by `[slot, y, x]`, without the coins that were collected."""
        return self._check_ready().tiles()

    def get_state(self, slots: Slots = None) -> bytes:
        """Saves games, together with the random generators that pick their next levels.

        Args:
            slots: The indices of the games to save, or None for all of them.

        Returns:
            Bytes to pass to `set_state`, in this process or another.
        """
        return self._check_ready().get_state(slots)

    def set_state(self, state: bytes, slots: Slots = None) -> None:
        """Restores saved games. If the state does not fit, it raises `StateError` and changes nothing.

        Args:
            state: The result of `get_state`.
            slots: The slots to put the saved games into, in order, or None for all slots.
        """
        self._games.set_state(state, slots)
        self._ready = self._games.begun

    def close_extras(self, **kwargs: Any) -> None:
        self._games.close()
        self._frames.clear()
        self._screen.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"observation_space": None}  # its bounds would be written out in full

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.autoreset_mode = self.metadata["autoreset_mode"]  # which older pickles have only there
        self.observation_space = _batched(self.single_observation_space, self.num_envs)


def _checked_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        modes = ", ".join(known.value for known in AutoresetMode)
        raise SettingsError(f"autoreset_mode must be an AutoresetMode or one of {modes}, not {brief(mode)}") from None


def _batched(space: Any, count: int) -> gymnasium.spaces.Box:
    """As `batch_space` of a Box, without its four arrays that are each as large as a batch of observations."""
    batched = copy.deepcopy(space)
    batched._shape = (count, *space.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(space, name), batched.shape))
    return batched
