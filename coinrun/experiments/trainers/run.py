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
    """What `coinrun study --trainer` calls your function with, once for each cell. The function returns a policy.

    `seed` is for your own generators, `total_timesteps` is the budget, and `threads` is this cell's share of the cores.
    `folder` is an empty `pathlib.Path` for your files. `options` maps the names of `--trainer-options` to their values.
    """

    def __init__(self, _settings: Settings, _folder: Path, _threads: int) -> None:
        self.seed, self.total_timesteps = _settings.seed or 0, _settings.total_timesteps
        self.folder, self.threads = _folder, _threads
        self.options = _Options(parse_options(_settings.trainer_options))
        self._settings, self._tally, self._made = _settings, Tally(_settings), 0

    @property
    def steps(self) -> int:
        """The steps taken so far. Each call of `step` counts one for each of its environments."""
        return self._tally.steps

    def make_envs(
        self, num_envs: int = USUAL_ENVS, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    ) -> VectorEnv:
        """A seeded Gymnasium vector environment on this cell's training levels, which counts its steps.

        A seed that you give to `reset` is combined with the cell's, so that no two cells play alike.
        """
        self._made += 1
        keywords = {"autoreset_mode": autoreset_mode, "threads": self.threads}
        return CountedEnvs(self._settings, self._tally, self._made, num_envs, **keywords)

    def make_sb3_envs(self, num_envs: int = USUAL_ENVS) -> "VecEnv":
        """The same as a Stable-Baselines3 `VecEnv`."""
        return as_sb3_env(self.make_envs(num_envs, autoreset_mode=AutoresetMode.SAME_STEP))

    def log(self, **scalars: float) -> None:
        """Records numbers at the present step, which `--metric` can then compare and draw."""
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
