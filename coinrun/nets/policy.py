"""A network with its weights, run as in evaluation: without dropout, and with batch norm's running averages."""

import copy
import functools
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from coinrun.cluster.team import Team
from coinrun.nets.backend import Backend, Tensor, open_backend
from coinrun.ppo.hooks import MakeTrunk, import_trunk, require_trunk
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.settings import Settings, frame_filter, observation_shape

if TYPE_CHECKING:
    from coinrun.nets.network import Network


class Prediction(NamedTuple):
    logits: np.ndarray
    values: np.ndarray
    state: np.ndarray


class Policy:
    def __init__(self, network: "Network", backend: Backend, weights: Tensor, statistics: Tensor | None) -> None:
        self.network, self.backend = network, backend
        self.uses_batch_statistics = statistics is None  # a 2018 file has no running averages
        if statistics is None:
            statistics = backend.place(np.zeros(network.statistics.size, np.float32))
        self._parameters = (weights, statistics)
        self._run = backend.compile(functools.partial(network.predict, self.uses_batch_statistics))

    def with_weights(self, weights: Tensor, statistics: Tensor) -> Self:
        """A copy that need not be compiled again."""
        policy = copy.copy(self)
        policy._parameters = (weights, statistics)
        return policy

    def predict(self, observations: np.ndarray, state: np.ndarray, starts: np.ndarray) -> Prediction:
        results = self._run(*self._parameters, observations, state, starts.astype(np.float32))
        return Prediction(*map(np.array, results))


class Player:
    """A policy at the controls of some games: it keeps their frame stacks and LSTM states."""

    def __init__(self, policy: Policy, settings: Settings, num_envs: int) -> None:
        self._policy = policy
        self._filter = frame_filter(settings, num_envs)
        self._state = np.zeros((num_envs, policy.network.state_size), np.float32)

    def decide(self, frames: np.ndarray, starts: np.ndarray, slots: np.ndarray | slice = slice(None)) -> Prediction:
        """Logits and values for `slots`, from every game's frame. `starts` marks the frames that begin an episode."""
        observations = self._filter.push(frames, starts) if self._filter else frames
        prediction = self._policy.predict(observations[slots], self._state[slots], starts[slots])
        self._state[slots] = prediction.state
        return prediction


def open_network(
    settings: Settings, team: Team, shape: tuple[int, ...], make_trunk: MakeTrunk | None = None
) -> tuple["Network", Backend]:
    """Loads the back end, which takes seconds, and lays out the network."""
    if settings.device != "cpu":
        team.claim_gpu()
    backend = open_backend(settings.backend, settings.device, settings.threads or team.cores)
    from coinrun.nets.network import Network

    if settings.network and not make_trunk:
        make_trunk = import_trunk(settings.network)
    return Network(settings, shape, make_trunk), backend


def open_policy(settings: Settings, checkpoint: Checkpoint, team: Team, make_trunk: MakeTrunk | None = None) -> Policy:
    """The checkpoint's agent. `settings` are those restored from it."""
    require_trunk(checkpoint, bool(settings.network or make_trunk))
    network, backend = open_network(settings, team, observation_shape(settings), make_trunk)
    weights, statistics = network.read(checkpoint)
    return Policy(network, backend, backend.place(weights), None if statistics is None else backend.place(statistics))
