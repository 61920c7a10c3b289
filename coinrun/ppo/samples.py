"""The data that `fit` learns from: a rollout on the device for PPO, and a table of a method's arrays for a phase."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.plugins.rollout import DeviceArray, by_step
from coinrun.ppo.learner import Learner
from coinrun.ppo.losses import Targets


class Column(NamedTuple):
    """One of a method's arrays, in compiled code."""

    rows: Tensor
    first_row: Tensor = None  # where sample 0 lies; None if the rows are already those of the microbatch

    @classmethod
    def placed(cls, array: np.ndarray | DeviceArray, backend: Backend) -> "Column":
        """Of an array by [step, environment]."""
        if isinstance(array, DeviceArray):
            return cls(array.rows, np.array(array.first_row, np.int32))
        rows = array.reshape(-1, *array.shape[2:])
        return cls(backend.place(rows if rows.flags.writeable else rows.copy()), np.array(0, np.int32))

    def at(self, indices: Tensor) -> Tensor:
        return self.rows if self.first_row is None else take(self.rows, indices + self.first_row)


def take(rows: Tensor, indices: Tensor) -> Tensor:
    return ops.take(rows, ops.reshape(indices, (-1,)), axis=0)


class Samples(NamedTuple):
    """A rollout on the device, with a row for each sample, step by step."""

    observations: Tensor
    targets: Targets
    memory: MemoryInputs | None
    importance: Tensor = None  # if only some are learnt from, the inverse of each one's chance
    advantages: Tensor = None  # if they are not the returns less the values
    extras: Mapping[str, Column] | None = None

    @classmethod
    def blank(cls, learner: Learner, envs: int) -> "Samples":
        """With the shapes of a rollout, to trace a loss on. It takes no memory."""
        settings, network, count = learner.settings, learner.network, envs * learner.settings.num_steps

        def zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
            return np.broadcast_to(np.zeros((), dtype), shape)

        targets = Targets(zeros(count, dtype=np.int32), zeros(count), zeros(count), zeros(count))
        observations = zeros(count, *network.observation_shape, dtype=np.uint8)
        importance = zeros(count) if settings.sample_share < 1 else None
        memory = MemoryInputs(zeros(envs, network.state_size), zeros(count), zeros(count, dtype=np.int32))
        return cls(observations, targets, memory if network.recurrent else None, importance)

    def memory_at(self, indices: Tensor) -> MemoryInputs | None:
        """For whole sequences, whose first indices are also the numbers of their environments."""
        if self.memory is None:
            return None
        state, starts, last_actions = self.memory
        return MemoryInputs(take(state, indices[0]), take(starts, indices), take(last_actions, indices))

    def inputs(self, indices: np.ndarray) -> "Samples":
        return self


class Table:
    """Arrays by [step, environment]. A list of them is never joined, as it may fill most of the memory."""

    def __init__(self, data: Mapping[str, Any], backend: Backend) -> None:
        self._on_device: dict[str, Column] = {}
        self._on_host: dict[str, list[np.ndarray]] = {}
        shapes = {}
        for name, column in data.items():
            blocks = [by_step(name, each) for each in (column if isinstance(column, list | tuple) else [column])]
            shapes[name] = (sum(map(len, blocks)), *{block.shape[1] for block in blocks})
            if len(blocks) == 1 and isinstance(blocks[0], DeviceArray):
                self._on_device[name] = Column.placed(blocks[0], backend)
            else:
                self._on_host[name] = [block.reshape(-1, *block.shape[2:]) for block in blocks]
        if len(set(shapes.values())) != 1 or len(shape := min(shapes.values())) != 2:
            raise SettingsError(f"a method's data must have the same steps and environments, not {shapes}")
        self.steps, self.size = shape[0], shape[0] * shape[1]

    def inputs(self, indices: np.ndarray) -> dict[str, Column]:
        """`indices` are in ascending order."""
        return self._on_device | {name: Column(_rows(blocks, indices[0])) for name, blocks in self._on_host.items()}


def _rows(blocks: list[np.ndarray], ascending: np.ndarray) -> np.ndarray:
    starts = np.cumsum([0, *map(len, blocks[:-1])])
    parts = np.split(ascending, np.searchsorted(ascending, starts[1:]))
    return np.concatenate([block[part - start] for block, part, start in zip(blocks, parts, starts, strict=True)])
