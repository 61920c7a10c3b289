"""PPO's loss, as pure functions."""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from coinrun.nets.backend import Tensor


class Targets(NamedTuple):
    """What the rollout says of each sample."""

    actions: Tensor
    log_probs: Tensor
    values: Tensor
    returns: Tensor


class Terms(NamedTuple):
    policy_loss: Tensor
    value_loss: Tensor
    policy_entropy: Tensor
    approxkl: Tensor
    clipfrac: Tensor


def ppo_terms(
    logits: Tensor,
    values: Tensor,
    old: Targets,
    advantages: Tensor,
    clip: Tensor,
    mean: Callable[[Tensor], Tensor] = ops.mean,
) -> Terms:
    """Means over samples, with r the ratio of the action's new probability to its old one, and c the clip range:

    policy_loss = max(-A r, -A clip(r, 1 - c, 1 + c))
    value_loss  = max((V - R)², (V_old + clip(V - V_old, -c, c) - R)²) / 2
    approxkl    = (log r)² / 2
    clipfrac    = |r - 1| > c
    """
    log_policy = ops.log_softmax(logits)
    log_ratio = ops.sum(log_policy * ops.one_hot(old.actions, logits.shape[1]), axis=1) - old.log_probs
    ratio = ops.exp(log_ratio)
    held_values = old.values + ops.clip(values - old.values, -clip, clip)
    value_errors = ops.maximum(ops.square(values - old.returns), ops.square(held_values - old.returns))
    held_ratio = ops.clip(ratio, 1 - clip, 1 + clip)
    return Terms(
        policy_loss=mean(ops.maximum(-advantages * ratio, -advantages * held_ratio)),
        value_loss=mean(value_errors) / 2,
        policy_entropy=-mean(ops.sum(ops.exp(log_policy) * log_policy, axis=1)),
        approxkl=mean(ops.square(log_ratio)) / 2,
        clipfrac=mean(ops.cast(ops.abs(ratio - 1) > clip, "float32")),
    )


def standardised(values: Tensor, population: Tensor) -> Tensor:
    """(values - mean) / (deviation + 1e-8), by the mean and the population deviation of `population`."""
    return (values - ops.mean(population)) / (ops.std(population) + 1e-8)


def clipped_by_norm(gradient: Tensor, limit: float) -> Tensor:
    """g · limit / max(‖g‖, limit)"""
    norm = ops.sqrt(ops.sum(ops.square(gradient)))
    return gradient * (limit / ops.maximum(norm, limit))
