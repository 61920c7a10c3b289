"""What the trainer does for a method: running and fitting its functions, and keeping its data."""

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from coinrun.cluster import host
from coinrun.cluster.communicator import Communicator
from coinrun.env.checks import real_number, whole_number
from coinrun.errors import SettingsError, TrainingError
from coinrun.nets.backend import Tensor
from coinrun.ppo.method import Minibatch
from coinrun.ppo.method_rollout import by_step
from coinrun.ppo.returns import generalised_advantages
from coinrun.settings.settings import Settings

Data = np.ndarray | Sequence[np.ndarray]  # by [step, environment], or a list of those, which follow each other in time
Kept = tuple[dict[str, np.ndarray], ...]


class Trainer:
    """Given to `Method.process` and `Method.learn`. Every rank must make the same calls to `fit` and `mean`.

    Data are keywords, each an array by [step, environment] or a list of them. The functions are compiled, and take a
    `Minibatch` that has the rows under their keywords in `extras`, and `forward`, `heads`, `seed` and `clip_range`.
    """

    def __init__(self, _settings: Settings, _comm: Communicator, _phases: Any) -> None:
        self._settings, self._comm, self._phases = _settings, _comm, _phases
        self._kept: Kept = ()

    @property
    def learning_rate(self) -> float:
        """PPO's, as it is now."""
        return self._phases.rate

    @property
    def kept(self) -> dict[str, list[np.ndarray]]:
        """What was given to `keep`, oldest first."""
        return {name: [arrays[name] for arrays in self._kept] for name in (self._kept[0] if self._kept else ())}

    def advantages(
        self, rewards: np.ndarray, values: np.ndarray, endings: np.ndarray | None, gamma: float | None = None
    ) -> np.ndarray:
        """GAE with the run's lambda, and its gamma unless another is given. Without `endings`, nothing cuts it."""
        ended = np.zeros(np.shape(rewards), bool) if endings is None else endings != 0
        gamma = self._settings.gamma if gamma is None else gamma
        return generalised_advantages(rewards, values, ended, gamma, self._settings.gae_lambda)

    def mean(self, array: Any) -> np.ndarray:
        """The mean over the training ranks."""
        total = self._comm.sum(np.asarray(array, float) * self._phases.trains)
        return total / self._phases.trainers

    def run(self, function: Callable[[Minibatch], Tensor], **data: Data) -> np.ndarray:
        """The function's result for each sample, by [step, environment]."""
        return self._phases.run(function, _Table(data))

    def fit(
        self,
        loss: Callable[[Minibatch], Mapping[str, Tensor]],
        *,
        epochs: int = 1,
        minibatches: int | None = None,
        learning_rate: float | None = None,
        **data: Data,
    ) -> None:
        """Takes gradient steps on the sum of the named terms' means, which are logged.

        It trains the variables that `loss` reads, with an optimiser that belongs to its name. The number of
        minibatches in an epoch and the rate are PPO's unless given. An epoch takes `sample_share` of the data.
        """
        table, count = _Table(data), self._settings.num_minibatches if minibatches is None else minibatches
        size = int(self._settings.sample_share * table.size) // whole_number("minibatches", count, 1, 10**9)
        if not size:
            raise SettingsError(f"a method cannot make {count:,} minibatches of its {table.size:,} samples")
        rate = self.learning_rate if learning_rate is None else real_number("learning_rate", learning_rate, 0, 1)
        self._phases.fit(loss, table, (whole_number("epochs", epochs, 1, 10**6), count, size), rate)

    def keep(self, rollouts: int, **data: np.ndarray) -> None:
        """Adds copies of the arrays to `kept`, which holds the latest `rollouts` and outlives a pause."""
        arrays = {name: by_step(name, array).copy() for name, array in data.items()}
        if not arrays or arrays.keys() != (self.kept or arrays).keys():
            raise SettingsError(f"keep needs arrays, under the same names each time: {', '.join(self.kept)}")
        room = whole_number("rollouts", rollouts, 1, 10**6) - len(self._kept)
        needed = self._comm.local_size * room * sum(array.nbytes for array in arrays.values())
        if not self._kept and (free := host.available_memory()) is not None and needed > free:
            raise TrainingError(
                f"the {rollouts} rollouts that the method keeps would need {needed / 1e9:,.1f} GB of memory, and "
                f"this host has {free / 1e9:,.1f} GB free: have it keep fewer, or lower --num-envs or --num-steps"
            )
        for array in arrays.values():
            array.flags.writeable = False  # each is saved only once
        self._kept = (*self._kept, arrays)[-rollouts:]

    def forget(self) -> None:
        """Empties `kept`."""
        self._kept = ()


class _Table:
    """Columns of samples, each in one or more blocks that are never joined, as they may fill most of the memory."""

    def __init__(self, data: Mapping[str, Data]) -> None:
        self._blocks = collections.defaultdict(list)
        shapes = {}
        for name, column in data.items():
            blocks = [by_step(name, each) for each in (column if isinstance(column, list | tuple) else [column])]
            shapes[name] = (sum(map(len, blocks)), *{block.shape[1] for block in blocks})
            self._blocks[name] = [block.reshape(-1, *block.shape[2:]) for block in blocks]
        if len(set(shapes.values())) != 1 or len(shape := min(shapes.values())) != 2:
            raise SettingsError(f"a method's data must have the same steps and environments, not {shapes}")
        self.steps, self.envs = shape
        self.size = self.steps * self.envs

    def rows(self, ascending: np.ndarray) -> dict[str, np.ndarray]:
        found = {}
        for name, blocks in self._blocks.items():
            starts = np.cumsum([0, *map(len, blocks[:-1])])
            parts = np.split(ascending, np.searchsorted(ascending, starts[1:]))
            found[name] = np.concatenate(
                [b[part - start] for b, part, start in zip(blocks, parts, starts, strict=True)]
            )
        return found
