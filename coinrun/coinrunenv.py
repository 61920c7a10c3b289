"""The 2018 vector environment, with the interface of OpenAI's baselines."""

import dataclasses
import itertools
import json
import math
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from coinrun import files
from coinrun.cluster import host
from coinrun.config import Config
from coinrun.env.checks import one_of, whole_number
from coinrun.env.compat.classic_peers import SB3Queries, introduce_to_sb3, space_class
from coinrun.env.episodes import Outcome
from coinrun.env.filters import black_and_white, filtered_shape
from coinrun.env.games import MAX_ENVS, Games, useful_threads
from coinrun.env.options import GAMES, NUM_ACTIONS
from coinrun.env.screen import RENDER_MODES, RENDER_SIZE, STEPS_PER_SECOND, Screen
from coinrun.errors import ActionError
from coinrun.evaluation.splits import TrainingLevels, Wanted, choose_levels
from coinrun.settings.settings import training_options

_Step = tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]

_MONITORED = {"off": 0, "first_env": 1, "all": MAX_ENVS}


@dataclasses.dataclass
class _Process:
    most_threads: int = 4
    most_monitored: int = MAX_ENVS
    monitor_files: set[Path] = dataclasses.field(default_factory=set)


_process = _Process()


def init_args_and_threads(cpu_count: int = 4, monitor_csv_policy: str = "all", rand_seed: int | None = None) -> None:
    """Configures the environments that `make` creates afterwards. It is part of the 2018 interface, and is optional.

    Args:
        cpu_count: The most threads that each vector environment may use.
        monitor_csv_policy: Which games log their episodes to a CSV file when `OPENAI_LOGDIR` is set: `"all"`,
            `"first_env"` or `"off"`.
        rand_seed: If given, it becomes `Config.SEED`, which makes the sequence of levels repeatable.

    Example:
        import coinrun
        from coinrun import setup_utils

        setup_utils.setup_and_load(use_cmd_line_args=False)
        coinrun.init_args_and_threads(cpu_count=1, monitor_csv_policy="off", rand_seed=0)
        envs = coinrun.make("standard", num_envs=4)
    """
    threads = max(whole_number("cpu_count", cpu_count, 0, 2**31), 1)
    monitored = _MONITORED[one_of("monitor_csv_policy", monitor_csv_policy, _MONITORED)]
    if rand_seed is not None:
        Config._reseed(rand_seed)
    _process.most_threads, _process.most_monitored = threads, monitored


def make(env_id: str, num_envs: int, lump_n: int = 0, default_zoom: float | None = None) -> "CoinRunVecEnv":
    """Makes a vector environment with the interface of the 2018 release, which is that of OpenAI's baselines.

    It is for scripts that were written for that release; new code should use `VectorEnv`. The other settings are read
    from `coinrun.config.Config` at the time of the call. See docs/migration.md.

    Args:
        env_id: The game: `"standard"`, `"platform"` or `"maze"`.
        num_envs: The number of games.
        lump_n: Offsets the numbers of the monitor files, which start at `lump_n * num_envs`.
        default_zoom: The camera's zoom, or None to leave it as configured.

    Returns:
        An environment whose `step` returns `(observations, rewards, dones, infos)`. As in 2018, `done` comes one step
        after the episode's end, together with the first frame of the next level.

    Example:
        import numpy as np

        import coinrun
        from coinrun import setup_utils

        setup_utils.setup_and_load(use_cmd_line_args=False, num_levels=500)
        envs = coinrun.make("standard", num_envs=4)
        observations, rewards, dones, infos = envs.step(np.ones(4, int))
    """
    return CoinRunVecEnv(env_id, num_envs, lump_n, default_zoom)


class _VecEnv:
    """The two halves of a step, for the environment and its wrappers."""

    num_envs: int
    _actions: Any = None

    def reset(self) -> np.ndarray:
        """The current observations. Nothing restarts."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def _play(self, actions: Any) -> _Step:
        raise NotImplementedError

    def step(self, actions: Any) -> _Step:
        self.step_async(actions)
        return self.step_wait()

    def step_async(self, actions: Any) -> None:
        if self._actions is not None:
            raise ActionError("the last step is still pending: call step_wait before the next step_async")
        try:
            given = np.asarray(actions)
        except ValueError:  # a ragged list
            given = np.empty(0)
        if given.size != self.num_envs:
            raise ActionError(f"expected {self.num_envs} actions, one for each environment, got {given.size}")
        self._actions = given.flatten()  # PyTorch programs pass a column

    def step_wait(self) -> _Step:
        """Observations, rewards, dones and infos. With no step pending, the current observations."""
        actions, self._actions = self._actions, None
        if actions is not None:
            return self._play(actions)
        count = self.num_envs
        return self.reset(), np.zeros(count, np.float32), np.zeros(count, bool), [{} for _ in range(count)]


class CoinRunVecEnv(_VecEnv, SB3Queries):
    """`done` comes one step after an episode's end, with the first frame of the next level."""

    NUM_ACTIONS = NUM_ACTIONS
    VIDEORES = RENDER_SIZE
    reward_range = (-math.inf, math.inf)
    spec = None

    def __init__(
        self,
        game_type: str,
        num_envs: int,
        lump_n: int = 0,
        default_zoom: float | None = None,
        *,
        _seeds: np.random.SeedSequence | None = None,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        first_monitor = whole_number("lump_n", lump_n, 0, MAX_ENVS) * self.num_envs
        zoom = {} if default_zoom is None else {"zoom": default_zoom}
        settings = self._settings = Config._settings(game_type=one_of("the game", game_type, GAMES), **zoom)

        options, sampler = training_options(settings), None
        if Config.is_test_rank() or settings.test_eval:
            levels = choose_levels(Wanted.TEST, settings, TrainingLevels(options))
            options, sampler = levels.options, levels.sampler
        threads = settings.threads or min(useful_threads(self.num_envs, options), _process.most_threads)
        self._games = Games(options, self.num_envs, threads, sampler)
        self._games.seed(_seeds or Config._next_seed())
        self._games.restart()
        self._is_late = True
        self._ended = np.zeros(self.num_envs, bool)
        self._last_endings = np.zeros(self.num_envs, np.uint8)
        self._monitor = _Monitor(first_monitor, min(self.num_envs, _process.most_monitored))
        self._screen = Screen()

        self.metadata = {"render.modes": list(RENDER_MODES), "video.frames_per_second": STEPS_PER_SECOND}
        self.observation_space = _box(filtered_shape(options.observation_shape, bool(settings.use_black_white), 1))
        self.NUM_ACTIONS = options.num_actions
        self.action_space = space_class("Discrete")(self.NUM_ACTIONS)
        self.RES_H, self.RES_W, _ = options.observation_shape
        self.hires_render = settings.is_high_res
        introduce_to_sb3(_VecEnv)

    @property
    def unwrapped(self) -> "CoinRunVecEnv":
        return self

    @property
    def buf_rgb(self) -> np.ndarray:
        """The current frames, always in colour."""
        return self._games.observe()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Starts every game again, on levels that follow from the seed. None changes nothing."""
        if seed is not None:
            self._games.seed(seed)
            self._games.restart()
            self._ended[:] = False
        return [seed] * self.num_envs

    def reset(self) -> np.ndarray:
        frames = self._games.observe()
        return black_and_white(frames) if self._settings.use_black_white else frames

    def _play(self, actions: Any) -> _Step:
        outcome = self._games.step(actions)
        ended = outcome.ending != 0
        dones = self._ended if self._is_late else ended
        self._ended = ended & ~dones
        if dones.any():
            self._games.restart(dones)
            self._last_endings[dones] = outcome.ending[dones]
            self._monitor.record(outcome, dones)
        return CoinRunVecEnv.reset(self), outcome.reward, dones, [{} for _ in range(self.num_envs)]

    def get_images(self) -> np.ndarray:
        """A colour picture of each game: 512 x 512 with `is_high_res`, else the agent's size."""
        return self._games.render(RENDER_SIZE) if self.hires_render else self._games.observe()

    def render(self, mode: str | None = "human") -> np.ndarray | None:
        """The games side by side: in a window, or as an array for 'rgb_array' or None."""
        if one_of("mode", mode or self.render_mode, RENDER_MODES) == "rgb_array":
            return _tiled(self.get_images())
        self._screen.show(self._games)
        return None

    def close(self) -> None:
        self._games.close()
        self._screen.close()


class _Monitor:
    """With OPENAI_LOGDIR set, a file of episodes for each of the first `count` environments."""

    def __init__(self, first: int, count: int) -> None:
        self._started = time.time()
        self._files: list[Path] = []
        if not (folder := os.environ.get("OPENAI_LOGDIR")):
            return
        launch, root = host.find_launch(), files.local_path(folder).resolve()
        names = (f"{launch.rank:02}{n:02}" if launch else f"{n:03}" for n in itertools.count(first))
        paths = (root / f"{name}.monitor.csv" for name in names)
        # An evaluation environment must not write over the files of the training one.
        self._files = list(itertools.islice((path for path in paths if path not in _process.monitor_files), count))
        _process.monitor_files.update(self._files)
        for path in self._files:
            self._write(path, "w", f"# {json.dumps({'t_start': self._started})}\nr,l,t")

    def record(self, outcome: Outcome, dones: np.ndarray) -> None:
        for slot in np.flatnonzero(dones[: len(self._files)]):
            row = f"{outcome.episode_return[slot]:.1f},{outcome.length[slot]},{time.time() - self._started:.6f}"
            self._write(self._files[slot], "a", row)

    @staticmethod
    def _write(path: Path, mode: str, line: str) -> None:
        with files.explained("write", str(path)):
            files.make_folder(path.parent)
            with path.open(mode) as file:  # opened each time, as there may be more files than descriptors
                print(line, file=file)


def _box(shape: tuple[int, ...]) -> Any:
    return space_class("Box")(0, 255, shape, np.uint8)


def _tiled(images: np.ndarray) -> np.ndarray:
    """The layout of baselines: as many rows as columns, or one more, padded with black."""
    count, height, width, channels = images.shape
    rows = math.ceil(math.sqrt(count))
    columns = math.ceil(count / rows)
    grid = np.zeros((rows * columns, height, width, channels), np.uint8)
    grid[:count] = images
    return grid.reshape(rows, columns, height, width, channels).swapaxes(1, 2).reshape(rows * height, -1, channels)
