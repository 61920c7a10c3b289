"""Muon: Jordan et al. 2024. It takes the kernels between layers, and leaves the heads and all else to Adam."""

from collections.abc import Sequence

from keras import ops

from coinrun.nets.backend import Tensor
from coinrun.nets.weights import joined
from coinrun.ppo.optimizers.adam import BETAS, Adam

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5
_STEP_RMS = 0.2  # about that of Adam's, so that one learning rate serves both (Liu et al. 2025)
_HEADS = ("logits/kernel", "value/kernel")


class Muon(Adam):
    def step_sizes(self, rate: float, count: int) -> list[float]:
        return [*super().step_sizes(rate, count), rate]

    def step(self, weights: Tensor, moments: Sequence[Tensor], gradient: Tensor, sizes: Tensor) -> tuple[Tensor, ...]:
        """A kernel steps along its Nesterov momentum, made orthogonal. The momentum is Adam's first moment."""
        by_adam, first, second = super().step(weights, moments, gradient, sizes)
        ahead = first + (1 - BETAS[0]) * (gradient - first)
        stepped = []
        for variable, old, new, direction in zip(
            self.layout.variables, *map(self.layout.split, (weights, by_adam, ahead)), strict=True
        ):
            if len(variable.shape) >= 2 and "kernel" in variable.name and not variable.path.endswith(_HEADS):
                matrix = orthogonalised(ops.reshape(direction, (-1, variable.shape[-1])))
                new = old - sizes[1] * _STEP_RMS * max(matrix.shape) ** 0.5 * ops.reshape(matrix, variable.shape)
            stepped.append(new)
        return joined(stepped), first, second


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by X ← aX + X(bG + cG²) with G = XᵀX."""
    if matrix.shape[0] < matrix.shape[1]:  # G is cheaper on the shorter side
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    a, b, c = _NEWTON_SCHULZ
    matrix /= ops.sqrt(ops.sum(ops.square(matrix))) + 1e-12
    for _ in range(_ITERATIONS):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = a * matrix + ops.matmul(matrix, b * gram + c * ops.matmul(gram, gram))
    return matrix
