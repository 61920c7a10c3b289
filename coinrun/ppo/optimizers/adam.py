"""Adam: Kingma and Ba 2015."""

from collections.abc import Sequence

from keras import ops

from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Layout

BETAS = (0.9, 0.999)
EPSILON = 1e-5


class Adam:
    moments = 2  # vectors that it keeps, which start at zero

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def step_sizes(self, rate: float, count: int) -> list[float]:
        """rate · √(1 - β₂ᵗ) / (1 - β₁ᵗ) for step t, counted from 1."""
        return [rate * (1 - BETAS[1] ** count) ** 0.5 / (1 - BETAS[0] ** count)]

    def step(self, weights: Tensor, moments: Sequence[Tensor], gradient: Tensor, sizes: Tensor) -> tuple[Tensor, ...]:
        """w - size · m / (√v + ε), and the uncorrected moments m and v."""
        first = moments[0] + (1 - BETAS[0]) * (gradient - moments[0])
        second = moments[1] + (1 - BETAS[1]) * (ops.square(gradient) - moments[1])
        return weights - sizes[0] * first / (ops.sqrt(second) + EPSILON), first, second
