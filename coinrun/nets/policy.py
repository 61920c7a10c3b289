"""A network with its weights, run as in evaluation: without dropout, and with batch norm's running averages."""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.errors import CheckpointError
from coinrun.nets.backend import Backend, Tensor, open_backend
from coinrun.settings.settings import ON_THE_CPU, Settings, observation_shape
from coinrun.settings.user_code import import_named
from coinrun.storage.checkpoint import Checkpoint

if TYPE_CHECKING:
    from coinrun.nets.network import Network

MakeTrunk = Callable[[], Any]


class Prediction(NamedTuple):
    logits: np.ndarray
    values: np.ndarray
    state: np.ndarray


class Policy:
    """The two vectors may go on beyond the network's own numbers, as those of a learner with a method do."""

    def __init__(self, network: "Network", backend: Backend, weights: Tensor, statistics: Tensor | None) -> None:
        self.network, self.backend = network, backend
        self.uses_batch_statistics = statistics is None  # a 2018 file has no running averages
        if statistics is None:
            statistics = backend.place(np.zeros(network.statistics.size, np.float32))
        self.weights, self.statistics = weights, statistics
        self._run = backend.compile(functools.partial(network.predict, self.uses_batch_statistics), network.convolves)

    def with_weights(self, weights: Tensor, statistics: Tensor) -> "Policy":
        """A copy that need not be compiled again."""
        policy = copy.copy(self)
        policy.weights, policy.statistics = weights, statistics
        return policy

    def predict(self, observations: np.ndarray, state: np.ndarray, starts: np.ndarray) -> Prediction:
        results = self._run(self.weights, self.statistics, observations, state, starts.astype(np.float32))
        return Prediction(*map(np.array, results))


def open_network(
    settings: Settings, comm: Communicator, shape: tuple[int, ...], make_trunk: MakeTrunk | None = None
) -> tuple["Network", Backend]:
    """Loads the back end, which takes seconds, and lays out the network."""
    if settings.device not in ON_THE_CPU:
        comm.claim_gpu()
    backend = open_backend(settings.backend, settings.device, settings.threads or comm.cores)
    from coinrun.nets.network import Network

    if settings.network and not make_trunk:
        make_trunk = import_named("--network", settings.network)
    return Network(settings, shape, backend, make_trunk), backend


def open_policy(
    settings: Settings, checkpoint: Checkpoint, comm: Communicator, make_trunk: MakeTrunk | None = None
) -> Policy:
    """The checkpoint's agent. `settings` are those restored from it."""
    require_trunk(checkpoint, bool(settings.network or make_trunk))
    network, backend = open_network(settings, comm, observation_shape(settings), make_trunk)
    weights, statistics = network.read(checkpoint)
    return Policy(network, backend, backend.place(weights), None if statistics is None else backend.place(statistics))


def require_trunk(checkpoint: Checkpoint, named: bool) -> None:
    recorded = checkpoint.args.get("network")
    if recorded and not named:
        raise CheckpointError(
            f"{checkpoint.source} has a custom trunk, recorded as {recorded!r}; "
            "a checkpoint cannot import code, so name it again with --network module:function"
        )
    if named and not recorded:
        raise CheckpointError(f"{checkpoint.source} has a built-in network, so leave out --network")
