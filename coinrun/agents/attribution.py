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
    """Measures how much each pixel or symbol contributes to one of an agent's outputs, by integrated gradients.

    For an agent from 2018 with batch norm, the batch statistics are fixed at those of the given observations.

    Args:
        agent: The `Agent`.
        observations: A batch of uint8 observations.
        target: The output to explain: `"value"`, or the number of an action for that action's logit.
        baseline: The observation to compare with, or anything that broadcasts to the batch. The default is all black.
        steps: The number of points between the baseline and the observation at which the gradient is taken. It is
            rounded up to a multiple of 32.
        state: A recurrent agent's state, as for `Agent.predict`. It is held fixed.
        last_actions: The previous actions, as for `Agent.predict`. They are held fixed.

    Returns:
        A float array in the shape of `observations`. For each observation, its entries add up to the output at that
        observation minus the output at the baseline. More `steps` make that more exact.

    Example:
        import coinrun

        agent = coinrun.pretrained("standard-symbolic")
        observations, info = coinrun.VectorEnv(num_envs=1, observation=agent.settings.observation).reset(seed=0)
        contributions = coinrun.attribute(agent, observations, "value", steps=32)
        print(contributions.shape, contributions.sum())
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
