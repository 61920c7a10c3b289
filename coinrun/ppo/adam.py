"""Adam and gradient clipping, as pure functions of flat vectors."""

from keras import ops

from coinrun.nets.backend import Tensor

BETAS = (0.9, 0.999)
EPSILON = 1e-5


def clipped_by_norm(gradient: Tensor, limit: float) -> Tensor:
    """g · limit / max(‖g‖, limit)"""
    norm = ops.sqrt(ops.sum(ops.square(gradient)))
    return gradient * (limit / ops.maximum(norm, limit))


def step_size(rate: float, count: int) -> float:
    """rate · √(1 - β₂ᵗ) / (1 - β₁ᵗ) for step t, counted from 1."""
    return rate * (1 - BETAS[1] ** count) ** 0.5 / (1 - BETAS[0] ** count)


def step(weights: Tensor, first: Tensor, second: Tensor, gradient: Tensor, size: Tensor) -> tuple[Tensor, ...]:
    """w - size · m / (√v + ε), and the uncorrected moments m and v."""
    first = first + (1 - BETAS[0]) * (gradient - first)
    second = second + (1 - BETAS[1]) * (ops.square(gradient) - second)
    return weights - size * first / (ops.sqrt(second) + EPSILON), first, second
