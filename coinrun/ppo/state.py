"""Everything that a run has learnt, as one value that is replaced and never changed."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from coinrun.nets.backend import Tensor
from coinrun.plugins.trainer import KeptRollouts


class OptimizerState(NamedTuple):
    steps: int
    moments: tuple[Tensor, ...]
    trains: tuple[int, ...] = ()  # the places of its variables among all weights; unknown before checkpoints 4


@dataclasses.dataclass(frozen=True)
class TrainingState:
    """Its tensors lie on the device. Each vector holds the network's numbers, and then the method's."""

    weights: Tensor
    statistics: Tensor  # what is kept but not trained, such as running averages
    optimizers: Mapping[str, OptimizerState] = dataclasses.field(default_factory=dict)  # by the name of their loss
    kept: KeptRollouts = ()
    updates: int = 0
    step: int = 0

    def replace(self, **changes: Any) -> "TrainingState":
        return dataclasses.replace(self, **changes)
