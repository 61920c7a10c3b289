"""Procgen's own interface to its coinrun, quirks included: `from coinrun.procgen import ProcgenEnv, ProcgenGym3Env`.

docs/procgen.md describes it. New programs are better served by `coinrun/Procgen-v0`.
"""

import functools
import importlib
import importlib.util
import inspect
import os
import secrets
import sys
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from coinrun.env.checks import brief, known_keywords, one_of, switch, whole_number
from coinrun.env.compat import gym3_types
from coinrun.env.compat.procgen_batch import MAX_INT32, MixedBatch, ProcgenBatch
from coinrun.env.games import MAX_ENVS, MAX_THREADS, Games, useful_threads
from coinrun.env.options import EXPLORATION_LEVEL, EnvOptions
from coinrun.env.screen import RENDER_MODES, RENDER_SIZE, STEPS_PER_SECOND, Screen, checked_render_mode
from coinrun.errors import SettingsError

__all__ = ["ProcgenEnv", "ProcgenGym3Env"]
__version__ = "0.10.7"  # of the Procgen that this plays as
ENV_NAMES = ["coinrun"]
env = sys.modules[f"{__name__}.env"] = sys.modules[__name__]  # where Procgen keeps these names

_COIN_PLACEMENTS = {"coinrun": "goal", "coinrun_aisc": "random"}
_COMBOS = (
    *((*sideways, *upright) for sideways in (["LEFT"], [], ["RIGHT"]) for upright in (["DOWN"], [], ["UP"])),
    *((key,) for key in "DAWSQE"),
)
_HAS_GYM = importlib.util.find_spec("gym") is not None
_spaces = importlib.import_module("gym.spaces" if _HAS_GYM else "gymnasium.spaces")  # old wrappers test their classes

_Frames = dict[str, np.ndarray]
_Info = dict[str, Any]


class ProcgenGym3Env:
    """`num` games behind the interface of gym3."""

    def __init__(
        self,
        num: int,
        env_name: str,
        center_agent: bool = True,
        use_backgrounds: bool = True,
        use_monochrome_assets: bool = False,
        restrict_themes: bool = False,
        use_generated_assets: bool = False,
        paint_vel_info: bool = False,
        distribution_mode: str = "hard",
        *,
        num_levels: int | None = None,
        start_level: int | None = None,
        rand_seed: int | None = None,
        use_sequential_levels: bool = False,
        num_threads: int = 4,
        render_mode: str | None = None,
        random_percent: int | None = None,
        continue_after_coin: bool | None = None,
        art: str | os.PathLike[str] | None = None,
        resource_root: str | os.PathLike[str] | None = None,
        debug: bool = False,
        debug_mode: int = 0,
        step_penalty: float = 0,  # these three of the fork's belong to its other games
        key_penalty: float = 0,
        rand_region: int = 0,
        corruption_type: str | None = None,
        corruption_severity: int = 1,
        **unknown: Any,
    ) -> None:
        known_keywords(unknown, _keywords())
        names = env_name.split(",") if isinstance(env_name, str) else [env_name]
        typed_name, env_name = env_name, names[0] if names.count(names[0]) == len(names) else env_name
        if corruption_type not in (None, "none") or corruption_severity != 1:
            raise SettingsError("corruption_type and corruption_severity are not supported: leave them out")
        if not isinstance(env_name, str) or env_name not in _COIN_PLACEMENTS:
            raise SettingsError(
                f"of Procgen's games, only coinrun and coinrun_aisc are supported, not {brief(env_name)}"
            )
        if use_generated_assets or debug_mode:
            raise SettingsError("use_generated_assets and debug_mode are not supported: leave them out")
        if env_name == "coinrun_aisc":
            random_percent = None  # the fork takes it, and moves every coin whatever it is
        elif random_percent is None and continue_after_coin is not None:
            random_percent = 0  # only a program for the fork names that option, and it expects the fork's levels
        options = EnvOptions(
            game="procgen",
            distribution_mode=distribution_mode,
            center_agent=center_agent,
            use_backgrounds=use_backgrounds,
            use_monochrome_assets=use_monochrome_assets,
            restrict_themes=restrict_themes,
            paint_velocity=switch("paint_vel_info", paint_vel_info),
            coin_placement=_COIN_PLACEMENTS[env_name],
            random_percent=random_percent,
            continue_after_coin=continue_after_coin or False,
            art=resource_root if art is None else art,  # type: ignore[arg-type]
        )
        self.num = whole_number("num", num, 1, MAX_ENVS)
        self.combos = self.get_combos()
        self._has_pictures = render_mode is not None
        if self._has_pictures:
            one_of("render_mode", render_mode, ["rgb_array"])
        seed = secrets.randbelow(MAX_INT32 + 1) if rand_seed is None else rand_seed
        seed = whole_number("rand_seed", seed, -MAX_INT32 - 1, MAX_INT32)
        levels = _level_range(distribution_mode, start_level, num_levels)
        sequential = switch("use_sequential_levels", use_sequential_levels)
        most_threads = max(1, whole_number("num_threads", num_threads, 0, MAX_THREADS))
        games = Games(options, self.num, min(most_threads, useful_threads(self.num, options)))
        self._batch: ProcgenBatch | MixedBatch = ProcgenBatch(games, seed, *levels, sequential)
        shown = ("center_agent", "use_monochrome_assets", "restrict_themes", "use_backgrounds")
        self.options = {name: getattr(options, name) for name in shown} | {
            "use_generated_assets": False,
            "paint_vel_info": options.paints_velocity,
            "distribution_mode": int(not options.is_easy),
            "env_name": typed_name,
            "start_level": levels[0],
            "num_levels": levels[1],
            "num_actions": len(_COMBOS),
            "use_sequential_levels": sequential,
            "debug_mode": 0,
            "rand_seed": seed,
            "num_threads": num_threads,
            "render_human": self._has_pictures,
            "resource_root": str(games.art and games.art.path),
        }

    @functools.cached_property
    def ob_space(self) -> Any:
        types, shape = gym3_types.module(), _frame_space().shape
        return types.DictType(rgb=types.TensorType(eltype=types.Discrete(256, dtype_name="uint8"), shape=shape))

    @functools.cached_property
    def ac_space(self) -> Any:
        types = gym3_types.module()
        return types.TensorType(eltype=types.Discrete(len(_COMBOS), dtype_name="int32"), shape=())

    def act(self, ac: Any) -> None:
        self._batch.step(ac)

    def observe(self) -> tuple[np.ndarray, _Frames, np.ndarray]:
        """The last step's rewards, the frames, and which of them begin an episode."""
        return self._batch.reward.copy(), {"rgb": self._batch.frames()}, self._batch.first.copy()

    def get_info(self) -> list[_Info]:
        infos = self._batch.infos()
        if self._has_pictures:
            pictures = np.concatenate([games.render(RENDER_SIZE) for games in self._batch.all_games])
            for info, picture in zip(infos, pictures, strict=True):
                info["rgb"] = picture
        return infos

    def get_state(self) -> list[bytes]:
        return self._batch.get_states()

    def set_state(self, states: Sequence[bytes]) -> None:
        """Each brings its mode and its picture's options with it."""
        self._batch = self._batch.with_states(states)

    def players(self) -> np.ndarray:
        """These three are as in `coinrun.VectorEnv`, for programs that would parse Procgen's states."""
        return np.concatenate([games.players() for games in self._batch.all_games])

    def monsters(self) -> list[np.ndarray]:
        return [monsters for games in self._batch.all_games for monsters in games.monsters()]

    def tiles(self) -> np.ndarray:
        return np.concatenate([games.tiles() for games in self._batch.all_games])

    def callmethod(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(self, method)(*arguments, **keywords)

    def get_combos(self) -> list[tuple[str, ...]]:
        """The keys of each action."""
        return list(_COMBOS)

    def keys_to_act(self, keys_list: Sequence[Collection[str]]) -> list[np.ndarray]:
        """For each game, the action that uses the most of its keys."""
        playable = ([combo for combo in _COMBOS if set(combo) <= set(keys)] for keys in keys_list)
        return [np.array([_COMBOS.index(max(combos, key=len))]) for combos in playable]

    def close(self) -> None:
        for games in self._batch.all_games:
            games.close()

    def _reseed(self, seed: int) -> None:
        old, options = self._batch.all_games[0], self.options
        picking: Any = (options["start_level"], options["num_levels"], options["use_sequential_levels"])
        self._batch = ProcgenBatch(Games(old.options, self.num, old.threads), seed, *picking)
        options["rand_seed"] = seed


class _Objects:
    env: Any

    def players(self) -> np.ndarray:
        return self.env.players()

    def monsters(self) -> list[np.ndarray]:
        return self.env.monsters()

    def tiles(self) -> np.ndarray:
        return self.env.tiles()


class ProcgenEnv(_Objects):
    """The same behind the vector interface of baselines. It takes the options of `ProcgenGym3Env`."""

    def __init__(self, num_envs: int, env_name: str, **options: Any) -> None:
        self.env = ProcgenGym3Env(num_envs, env_name, **options)
        self.num_envs = self.env.num
        self.observation_space = _spaces.Dict({"rgb": _frame_space()})
        self.action_space = _spaces.Discrete(len(_COMBOS))
        self.metadata = _metadata()

    def reset(self) -> _Frames:
        return _without_resetting(self.env)

    def seed(self, seed: int | None = None, index: int | None = None, *, level: int | None = None) -> None:
        """`seed(n)` starts afresh on the same level set, as if `n` had been the rand_seed.

        `seed(level, index)` is level-replay's: it restarts that game on that level and keeps it there, and any other
        index means all. From then on, as there, `info["level_seed"]` names the level of the step that was just played.
        """
        if index is None and level is None:
            if seed is not None:
                self.env._reseed(whole_number("seed", seed, -MAX_INT32 - 1, 2**64))
            return
        level = whole_number("level", seed if level is None else level, 0, MAX_INT32)
        index = whole_number("index", -1 if index is None else index, -MAX_INT32, MAX_INT32)
        self.env._batch.seed(level, [index] if 0 <= index < self.num_envs else range(self.num_envs))

    def observe(self) -> _Frames:
        return self.env.observe()[1]

    def step_async(self, ac: Any) -> None:
        self.env.act(ac)

    def step_wait(self) -> tuple[_Frames, np.ndarray, np.ndarray, list[_Info]]:
        reward, frames, first = self.env.observe()
        return frames, reward, first, self.env.get_info()

    def step(self, ac: Any) -> tuple[_Frames, np.ndarray, np.ndarray, list[_Info]]:
        self.step_async(ac)
        return self.step_wait()

    def render(self, mode: str = "human") -> np.ndarray | None:
        """The first game's large picture if there is one, and otherwise its frame."""
        if mode != "rgb_array":
            return None
        picture = self.env.get_info()[0].get("rgb")
        return self.env.observe()[1]["rgb"][0] if picture is None else picture

    def close(self) -> None:
        """Does nothing."""


class _Wrapper:
    """Stands where gym3's wrapper does, as programs reach through it: `unwrapped.env.env.callmethod(...)`."""

    def __init__(self, env: ProcgenGym3Env) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # copying asks for these before there is an env
            raise AttributeError(name)
        return getattr(self.env, name)


class _GymEnv(_Objects):
    """One game in the style of Gym before 0.26."""

    reward_range = (-np.inf, np.inf)
    spec = None

    def __init__(self, env_name: str, render_mode: str | None = None, render: bool = False, **options: Any) -> None:
        mode = "human" if render else checked_render_mode(render_mode)
        self._make = functools.partial(
            ProcgenGym3Env, 1, env_name, render_mode=mode if mode == "rgb_array" else None, **options
        )
        self.env: Any = _Wrapper(self._make())
        self.observation_space, self.action_space = _frame_space(), _spaces.Discrete(len(_COMBOS))
        self.metadata = _metadata()
        self._screen = Screen() if mode == "human" else None

    @property
    def unwrapped(self) -> "_GymEnv":
        return self

    def reset(self) -> np.ndarray:
        return _without_resetting(self.env)["rgb"][0]

    def step(self, action: Any) -> tuple[np.ndarray, np.float32, np.bool_, _Info]:
        """An episode's last step shows the frame before it again."""
        _, before, _ = self.env.observe()
        self.env.act([action])
        reward, after, first = self.env.observe()
        if self._screen:
            self._screen.show(self.env._batch.all_games[0])
        return (before if first[0] else after)["rgb"][0], reward[0], first[0], self.env.get_info()[0]

    def render(self, mode: str = "human") -> np.ndarray | None:
        return self.env.get_info()[0].get("rgb") if mode == "rgb_array" else None

    def seed(self, seed: int | None = None) -> None:
        """Starts afresh, as if that had been its rand_seed."""
        if seed is not None:
            self.env.env = self._make(rand_seed=seed)

    def close(self) -> None:
        if self._screen:
            self._screen.close()


def _without_resetting(env: ProcgenGym3Env) -> _Frames:
    _, frames, first = env.observe()
    if not first.all():
        print("Warning: this reset is ignored, as a game of Procgen's resets only by ending")
    return frames


@functools.cache
def _keywords() -> list[str]:
    return [name for name in inspect.signature(ProcgenGym3Env).parameters if name != "unknown"]


def _level_range(distribution_mode: str, start_level: int | None, num_levels: int | None) -> tuple[int, int]:
    if distribution_mode != "exploration":
        given = {"start_level": start_level, "num_levels": num_levels}
        start, count = (whole_number(name, value or 0, 0, MAX_INT32) for name, value in given.items())
        return start, count
    if start_level is not None or num_levels is not None:
        raise SettingsError("distribution_mode exploration is one fixed level: leave out num_levels and start_level")
    return EXPLORATION_LEVEL, 1


def _frame_space() -> Any:
    return _spaces.Box(0, 255, EnvOptions(game="procgen").observation_shape, np.uint8)


def _metadata() -> dict[str, Any]:
    return {"render.modes": list(RENDER_MODES), "video.frames_per_second": STEPS_PER_SECOND}


def _register_with_gym() -> None:
    """Without the checks that later releases of Gym wrap round it, which fail on the old style and on NumPy 2."""
    gym = importlib.import_module("gym")
    known = inspect.signature(gym.envs.registration.EnvSpec).parameters
    unchecked = {
        name: value for name, value in {"disable_env_checker": True, "order_enforce": False}.items() if name in known
    }
    for name in _COIN_PLACEMENTS:
        gym.register(f"procgen-{name}-v0", entry_point=f"{__name__}:_GymEnv", kwargs={"env_name": name}, **unchecked)


if _HAS_GYM:
    _register_with_gym()
