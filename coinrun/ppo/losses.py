"""PPO's loss and Adam, as pure functions."""

from typing import NamedTuple

from keras import ops

from coinrun.env.options import NUM_ACTIONS
from coinrun.nets.backend import Tensor

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-5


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


def ppo_terms(logits: Tensor, values: Tensor, old: Targets, advantages: Tensor, clip: Tensor) -> Terms:
    """Means over samples, with r the ratio of the action's new probability to its old one, and c the clip range:

    policy_loss = max(-A r, -A clip(r, 1 - c, 1 + c))
    value_loss  = max((V - R)², (V_old + clip(V - V_old, -c, c) - R)²) / 2
    approxkl    = (log r)² / 2
    clipfrac    = |r - 1| > c
    """
    log_policy = ops.log_softmax(logits)
    log_ratio = ops.sum(log_policy * ops.one_hot(old.actions, NUM_ACTIONS), axis=1) - old.log_probs
    ratio = ops.exp(log_ratio)
    held_values = old.values + ops.clip(values - old.values, -clip, clip)
    value_errors = ops.maximum(ops.square(values - old.returns), ops.square(held_values - old.returns))
    return Terms(
        policy_loss=ops.mean(ops.maximum(-advantages * ratio, -advantages * ops.clip(ratio, 1 - clip, 1 + clip))),
        value_loss=ops.mean(value_errors) / 2,
        policy_entropy=-ops.mean(ops.sum(ops.exp(log_policy) * log_policy, axis=1)),
        approxkl=ops.mean(ops.square(log_ratio)) / 2,
        clipfrac=ops.mean(ops.cast(ops.abs(ratio - 1) > clip, "float32")),
    )


def standardised(values: Tensor, population: Tensor) -> Tensor:
    """(values - mean) / (deviation + 1e-8), by the mean and the population deviation of `population`."""
    return (values - ops.mean(population)) / (ops.std(population) + 1e-8)


def clipped_by_norm(gradient: Tensor, limit: float) -> Tensor:
    """g · limit / max(‖g‖, limit)"""
    return gradient * (limit / ops.maximum(ops.sqrt(ops.sum(ops.square(gradient))), limit))


def adam_step_size(rate: float, count: int) -> float:
    """rate · √(1 - β₂ᵗ) / (1 - β₁ᵗ) for step t, counted from 1."""
    return rate * (1 - ADAM_BETAS[1] ** count) ** 0.5 / (1 - ADAM_BETAS[0] ** count)


def adam(
    weights: Tensor, first: Tensor, second: Tensor, gradient: Tensor, step_size: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """w - step_size · m / (√v + ε), and the uncorrected moments m and v."""
    first = first + (1 - ADAM_BETAS[0]) * (gradient - first)
    second = second + (1 - ADAM_BETAS[1]) * (ops.square(gradient) - second)
    return weights - step_size * first / (ops.sqrt(second) + ADAM_EPSILON), first, second
