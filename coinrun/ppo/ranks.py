"""How a run's environments are divided among its ranks, and how the ranks agree on a gradient or on stopping."""

import dataclasses
from collections.abc import Callable

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Abandoned
from coinrun.nets.backend import Tensor


@dataclasses.dataclass(frozen=True)
class RankPlan:
    envs: tuple[int, ...]  # of each rank
    trainers: tuple[int, ...]  # the ranks that are not test ranks
    batch: int  # steps in an update, over the training ranks

    @property
    def training_envs(self) -> int:
        return sum(self.envs[rank] for rank in self.trainers)


def even_shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


@dataclasses.dataclass(frozen=True)
class Ranks:
    """This rank among the others. All of them must make the same calls."""

    comm: Communicator
    plan: RankPlan
    wants_to_stop: Callable[[], bool] = lambda: False

    @property
    def trains(self) -> bool:
        return self.comm.rank in self.plan.trainers

    @property
    def envs(self) -> int:
        return self.plan.envs[self.comm.rank]

    def stop_if_wanted(self) -> None:
        if any(self.comm.allgather(self.wants_to_stop())):
            raise Abandoned

    def mean(self, vector: Tensor) -> Tensor:
        """Of the training ranks' vectors; the others give zeros. Alone, a rank leaves its vector on the device."""
        if self.comm.size == 1:
            self.stop_if_wanted()
            return vector
        # The wish to stop travels with the gradient, so that all ranks stop at the same step.
        total = self.comm.sum(np.append(vector, np.float32(self.wants_to_stop())))
        if total[-1]:
            raise Abandoned
        return total[:-1] / np.float32(len(self.plan.trainers))
