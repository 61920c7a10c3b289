"""Environments that count a trainer's steps and episodes."""

import dataclasses
import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from gymnasium.vector import AutoresetMode

from coinrun.env.checks import whole_number
from coinrun.env.vector import Info, VectorEnv
from coinrun.errors import SettingsError, warn
from coinrun.settings.generators import Purpose, sequence
from coinrun.settings.settings import Settings, training_options

_OF_AN_EPISODE = {"solved_mean": "solved", "rew_mean": "episode_return", "ep_len_mean": "length"}
OWN_NAMES = ("step", *_OF_AN_EPISODE)
_ROWS = 400  # in a run that keeps to its budget
_LINE_SECONDS = 10.0
_IN_ONE_PROCESS = "another process's steps would not be counted: step a run's environments where they were made"


class Tally:
    """Of all of a run's environments. Its rows are named as those of our trainer's metrics."""

    def __init__(self, settings: Settings) -> None:
        self.steps, self._budget, self._quiet = 0, settings.total_timesteps, settings.quiet
        self._process, self._printed_at = os.getpid(), time.monotonic()
        self._rows: list[dict[str, float]] = []
        self._diverged: set[str] = set()
        self._episodes, self._sums, self._row_due = 0, np.zeros(len(_OF_AN_EPISODE)), 0

    def add_step(self, outcomes: Mapping[str, np.ndarray]) -> None:
        if os.getpid() != self._process:
            raise SettingsError(_IN_ONE_PROCESS)
        ended = outcomes["ending"] != 0
        self.steps += len(ended)
        if count := int(ended.sum()):
            self._episodes += count
            self._sums += [outcomes[name][ended].sum() for name in _OF_AN_EPISODE.values()]
        if self.steps >= self._row_due and self._episodes:
            self._end_row()

    def log(self, scalars: Mapping[str, float]) -> None:
        for name in {name for name, value in scalars.items() if not math.isfinite(value)} - self._diverged:
            warn(f"{name} is {scalars[name]} at step {self.steps:,}, so this cell keeps no value of it for --metric")
            self._diverged.add(name)
        self._rows.append({"step": self.steps, **scalars})

    def metrics(self) -> dict[str, np.ndarray]:
        if self._episodes:
            self._end_row()
        names = dict.fromkeys(["step", *(name for row in self._rows for name in row if name not in self._diverged)])
        return {name: np.array([row.get(name, math.nan) for row in self._rows]) for name in names}

    def _end_row(self) -> None:
        means = dict(zip(_OF_AN_EPISODE, (self._sums / self._episodes).tolist(), strict=True))
        self.log(means)
        if not self._quiet and time.monotonic() - self._printed_at > _LINE_SECONDS:
            scores = f"reward {means['rew_mean']:.2f}  solved {means['solved_mean']:.0%} of the last {self._episodes:,}"
            print(f"{self.steps / self._budget:4.0%}  step {self.steps:,}  {scores}", flush=True)
            self._printed_at = time.monotonic()
        self._episodes, self._sums, self._row_due = 0, np.zeros_like(self._sums), self.steps + self._budget // _ROWS

    def __deepcopy__(self, memo: Any) -> "Tally":
        return self  # so that the steps of a copy of an environment count too

    def __reduce__(self) -> NoReturn:
        raise SettingsError(f"a run and its environments cannot be pickled, since {_IN_ONE_PROCESS}")


class CountedEnvs(VectorEnv):
    """Plays a cell's training levels. `number` tells it from the run's other environments."""

    def __init__(self, settings: Settings, tally: Tally, number: int, num_envs: int, **keywords: Any) -> None:
        options = training_options(settings)
        named = {field.name: getattr(options, field.name) for field in dataclasses.fields(options)}
        super().__init__(num_envs=num_envs, **named, **keywords)
        self._tally, own = tally, sequence(settings.seed or 0, Purpose.GAMES, number)
        self._games.seed(own)
        self.action_space.seed(int(own.generate_state(1)[0]))
        # Slot i gets seed + i, so cells that reset with their own seeds would otherwise share nearly all their levels.
        self._offset = int(sequence(settings.seed or 0, Purpose.GAMES).generate_state(1, np.uint64)[0])

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        seeds = [*map(self._shifted, seed)] if isinstance(seed, Sequence | np.ndarray) else self._shifted(seed)
        result, own = super().reset(seed=seeds, options=options), self._games.options.level_set
        if options and own.seeds is not None and not np.isin(self._games.level_seeds, own.seeds).all():
            self._ready = False
            raise SettingsError(f"reset named a level outside this run's training set, which is {own.describe()}")
        return result

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        result = super().step(actions)
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._tally.add_step(self._games.live)
        return result

    def _restart(self, ended: np.ndarray, frames: np.ndarray) -> Info | None:
        self._tally.add_step(self._games.live)  # while they are still those of the episodes that ended
        return super()._restart(ended, frames)

    def _shifted(self, seed: Any) -> Any:
        return None if seed is None else whole_number("seed", seed, 0, 2**127) + self._offset
