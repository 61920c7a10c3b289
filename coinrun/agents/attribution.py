"""Which parts of an observation an output rests on, by integrated gradients (Sundararajan, Taly and Yan 2017)."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from coinrun.agents.agent import Agent
from coinrun.env.checks import brief, whole_number
from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs

if TYPE_CHECKING:
    from coinrun.nets.network import Network

_AT_ONCE = 32  # points on the path


def attribute(
    agent: Agent,
    observations: npt.ArrayLike,
    target: int | str = "value",
    *,
    baseline: npt.ArrayLike = 0,
    steps: int = 128,
    state: npt.ArrayLike | None = None,
    last_actions: npt.ArrayLike | None = None,
) -> np.ndarray:
    """For each byte of n observations, its share of the output's change from `baseline`, which is black unless given.

    `target` is "value", or an action for its logit. The shares add up to that change, more closely with more `steps`.
    A recurrent agent's `state` and `last_actions` are held fixed. A 2018 agent's batch norm is held at the statistics
    of the observations given.
    """
    if not isinstance(agent, Agent):
        raise SettingsError(f"expected a coinrun.Agent, not {brief(agent)}")
    agent.predict(observations, state, None, last_actions)  # it refuses what does not fit
    frames, network = np.asarray(observations, np.float32), agent._network
    column = (
        network.num_actions
        if isinstance(target, str) and target == "value"
        else whole_number('a target other than "value"', target, 0, network.num_actions - 1)
    )
    try:
        baselines = np.broadcast_to(np.asarray(baseline, np.float32), frames.shape)
    except ValueError:
        raise SettingsError(f"the baseline must be numbers that fit observations of shape {frames.shape}") from None
    memory = agent._memory_inputs(len(frames), state, None, last_actions)
    count = _AT_ONCE * -(-whole_number("steps", steps, 1, 100_000) // _AT_ONCE)
    midpoints = ((np.arange(count, dtype=np.float32) + 0.5) / count).reshape(-1, _AT_ONCE, *[1] * (frames.ndim - 1))

    weights, statistics = agent._current()._vectors
    gradient, batch_statistics = _compiled(network)
    if statistics is None:
        statistics = batch_statistics(weights, frames, memory)
    chosen, shares = np.eye(network.num_actions + 1, dtype=np.float32)[column], np.empty_like(frames)
    for row, (frame, start) in enumerate(zip(frames, baselines, strict=True)):
        held = memory and MemoryInputs(*(each[[row] * _AT_ONCE] for each in memory))
        parts = (gradient(weights, statistics, start + along * (frame - start), held, chosen) for along in midpoints)
        shares[row] = (frame - start) * sum(map(np.asarray, parts)) / count
    return shares


def _compiled(network: "Network") -> tuple[Any, Any]:
    if "_attribution" not in vars(network):
        functions = (functools.partial(function, network) for function in (_summed_gradient, _batch_statistics))
        vars(network)["_attribution"] = tuple(network.backend.compile(each, network.convolves) for each in functions)
    return vars(network)["_attribution"]


def _summed_gradient(network: "Network", weights: Tensor, statistics: Tensor, points: Tensor, *rest: Tensor) -> Tensor:
    from keras import ops

    from coinrun.nets.scope import Scope

    memory, chosen = rest

    def output(inputs: list[Tensor]) -> tuple[Tensor, None]:
        with Scope(network.weights.bind(weights) + network.statistics.bind(statistics), [network.model]):
            outputs = network(inputs[0], memory, training=False)
        return ops.sum(ops.concatenate([outputs.logits, outputs.values[:, None]], axis=1) * chosen), None

    return ops.sum(network.backend.differentiate(output, [points])[0][0], axis=0)


def _batch_statistics(network: "Network", weights: Tensor, frames: Tensor, memory: Any) -> Tensor:
    """Running averages that have seen one batch are that batch's."""
    from keras import ops

    from coinrun.nets.scope import Scope
    from coinrun.nets.weights import joined

    values = network.weights.bind(weights) + network.statistics.bind(ops.zeros(network.statistics.size))
    with Scope(values, [network.model]) as scope:
        network(frames, memory)
    return joined([scope.get_current_value(variable) for variable in network.statistics.variables])
