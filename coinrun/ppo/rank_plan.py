"""How a run's environments are divided among its ranks."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from coinrun.cluster.communicator import Communicator


@dataclasses.dataclass(frozen=True)
class RankPlan:
    envs: tuple[int, ...]  # of each rank
    trainers: tuple[int, ...]  # the ranks that are not test ranks
    batch: int  # steps in an update, over the training ranks


def even_shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


class Abandoned(BaseException):
    """The run is to stop. It passes through a user's code, whatever that catches."""


def mean_over_ranks(vector: Any, size: int, trainers: int, comm: Communicator, abandon: Callable[[], bool]) -> Any:
    """Of the training ranks' vectors; the others give zeros. None if any rank wants to stop."""
    if comm.size == 1:
        return None if abandon() else vector
    # The wish to stop travels with the gradient, so that all ranks stop at the same step.
    message = np.empty(size + 1, np.float32)
    message[:-1], message[-1] = np.asarray(vector), abandon()
    total = comm.sum(message)
    return None if total[-1] else total[:-1] / np.float32(trainers)
