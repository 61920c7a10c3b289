"""What a user's trainer is given for one cell of a study."""

import numbers
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from coinrun.env.checks import brief
from coinrun.env.compat.sb3 import as_sb3_env
from coinrun.env.games import USUAL_ENVS
from coinrun.env.vector import VectorEnv
from coinrun.errors import SettingsError
from coinrun.experiments.trainers.counting import OWN_NAMES, CountedEnvs, Tally
from coinrun.settings.constants import parse_options
from coinrun.settings.settings import Settings

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


class TrainerRun:
    """What a study passes to your own training function, so that it can compare any RL implementation.

    Name the function with `coinrun study --trainer` or `run_study(trainer=...)`. The study calls it once for each
    combination of variant, number of levels and seed. It should train on environments from `make_envs` or
    `make_sb3_envs`, and return a policy function of the kind that `evaluate` accepts.

    Attributes:
        seed: The run's seed, with which to seed your own random generators.
        total_timesteps: The number of environment steps that you should train for.
        threads: The number of CPU threads that this run should use.
        folder: An empty folder for your own files, as a `pathlib.Path`.
        options: A mapping of the values in `--trainer-options`. It is an error if your function never reads one.

    Example:
        import numpy as np

        import coinrun


        def my_trainer(run):
            envs = run.make_envs(8)
            envs.reset()
            while run.steps < run.total_timesteps:
                _, rewards, *_ = envs.step(envs.action_space.sample())  # learn here
                run.log(mean_reward=rewards.mean())
            return lambda observations: np.ones(len(observations), int)  # always run right


        tiny = dict(total_timesteps=256, time_limit=20, episodes=4)
        print(coinrun.run_study(trainer=my_trainer, sizes=[20], seeds=1, **tiny))
    """

    def __init__(self, _settings: Settings, _folder: Path, _threads: int) -> None:
        self.seed, self.total_timesteps = _settings.seed or 0, _settings.total_timesteps
        self.folder, self.threads = _folder, _threads
        self.options = _Options(parse_options(_settings.trainer_options))
        self._settings, self._tally, self._made = _settings, Tally(_settings), 0

    @property
    def steps(self) -> int:
        """The number of environment steps taken so far. Each call of `step` adds one for each game in the batch."""
        return self._tally.steps

    def make_envs(
        self, num_envs: int = USUAL_ENVS, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    ) -> VectorEnv:
        """Makes a Gymnasium vector environment on this run's training levels, and counts its steps in `steps`.

        The environment is already seeded. If you give `reset` a seed, it is combined with the run's seed, so that runs
        with different seeds still play different episodes.

        Args:
            num_envs: The number of games.
            autoreset_mode: When a finished game restarts, as one of Gymnasium's `AutoresetMode`s.

        Returns:
            A `VectorEnv`.
        """
        self._made += 1
        keywords = {"autoreset_mode": autoreset_mode, "threads": self.threads}
        return CountedEnvs(self._settings, self._tally, self._made, num_envs, **keywords)

    def make_sb3_envs(self, num_envs: int = USUAL_ENVS) -> "VecEnv":
        """Makes the same environment as `make_envs`, as a Stable-Baselines3 `VecEnv`."""
        return as_sb3_env(self.make_envs(num_envs, autoreset_mode=AutoresetMode.SAME_STEP))

    def log(self, **scalars: float) -> None:
        """Records values at the current step. The study's `--metric` can then compare and plot them.

        Args:
            **scalars: A single number for each name, as in `run.log(loss=0.3)`.
        """
        given: dict[str, Any] = scalars
        plain = {name: it.item() if getattr(it, "ndim", None) == 0 else it for name, it in given.items()}  # of tensors
        for name, value in plain.items():
            if name in (*OWN_NAMES, "solved", "return"):
                raise SettingsError(f"the study records {name!r} itself: log yours under another name")
            if not isinstance(value, numbers.Real):
                raise SettingsError(f"log takes single numbers, and {name} is {brief(value)}")
        self._tally.log({name: float(value) for name, value in plain.items()})


class _Options(Mapping[str, Any]):
    """Notes which were read, since one that was not cannot have had an effect."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values, self.unread = values, set(values)

    def __getitem__(self, name: str) -> Any:
        self.unread.discard(name)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)
