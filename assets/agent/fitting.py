"""Gradient descent by Adam, for one part of the network at a time."""

from collections.abc import Callable

import numpy as np

from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.layers import Pass, Stack
from coinrun.nets.weights import joined
from coinrun.ppo import losses


class Fit:
    """`loss` takes the stack's outputs and their targets. Gradients are clipped to `max_norm`, if there is one."""

    def __init__(
        self,
        stack: Stack,
        loss: Callable[[Tensor, Tensor], Tensor],
        backend: Backend,
        rng: np.random.Generator,
        max_norm: float | None = None,
    ) -> None:
        self.shape = stack.shape
        self._stack, self._loss, self._backend, self._max_norm = stack, loss, backend, max_norm
        weights = stack.weights.initial(rng)
        self._weights, *self._moments = map(backend.place, (weights, np.zeros_like(weights), np.zeros_like(weights)))
        self._predict = backend.compile(lambda weights, x: stack(x, Pass(stack.weights.split(weights), [], [], False)))
        self._step = backend.compile(self._stepping)
        self._count = 0

    @property
    def arrays(self) -> list[np.ndarray]:
        return self._stack.weights.split(np.asarray(self._weights))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(self._predict(self._weights, inputs))

    def learn(self, inputs: np.ndarray, targets: np.ndarray, rate: float) -> float:
        """Takes one step, and returns the loss from before it."""
        self._count += 1
        step_size = np.array([losses.adam_step_size(rate, self._count)], np.float32)
        self._weights, *self._moments, error = self._step(self._weights, *self._moments, inputs, targets, step_size)
        return float(error)

    def _stepping(
        self, weights: Tensor, first: Tensor, second: Tensor, inputs: Tensor, targets: Tensor, step_size: Tensor
    ) -> tuple[Tensor, ...]:
        def loss(arrays: list[Tensor]) -> tuple[Tensor, Tensor]:
            error = self._loss(self._stack(inputs, Pass(arrays, [], [], False)), targets)
            return error, error

        gradients, error = self._backend.differentiate(loss, self._stack.weights.split(weights))
        gradient = losses.clipped_by_norm(joined(gradients), self._max_norm) if self._max_norm else joined(gradients)
        return *losses.adam(weights, first, second, gradient, step_size[0]), error
