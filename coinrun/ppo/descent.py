"""An optimiser with its state, and the step that it takes on a vector of weights."""

import pkgutil
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.weights import Layout, joined
from coinrun.ppo import losses
from coinrun.settings.catalogue import OPTIMIZERS
from coinrun.settings.settings import Settings


class Descent:
    """Its vector holds the gradient, the change in the running statistics, and the loss terms."""

    def __init__(self, settings: Settings, layout: Layout, backend: Backend, convolves: bool) -> None:
        self._settings, self._layout, self._backend = settings, layout, backend
        optimizer = f"coinrun.ppo.optimizers.{settings.optimizer}:{OPTIMIZERS[settings.optimizer]}"
        self._optimizer = pkgutil.resolve_name(optimizer)(layout)
        self.set_state({"count": 0, "moments": [np.zeros(layout.size, np.float32)] * self._optimizer.moments})
        self.decay_only(lambda _: True)
        trained = layout.mask(lambda variable: variable.trainable)
        self._trained_mask = None if trained.all() else backend.place(trained)
        self._step = backend.compile(self._stepping, convolves)

    def set_state(self, state: dict[str, Any]) -> None:
        self.state: dict[str, Any] = state | {"moments": tuple(map(self._backend.place, state["moments"]))}

    def decay_only(self, chosen: Callable[[keras.Variable], bool]) -> None:
        mask = self._layout.mask(lambda variable: variable.name not in ("bias", "beta") and chosen(variable))
        self._decay_mask = self._backend.place(mask)

    def step(self, weights: Tensor, statistics: Tensor, vector: Tensor, rate: float) -> tuple[Tensor, Tensor, Tensor]:
        """The next weights and statistics, and the loss terms from before the step, with the L2 term last."""
        count = self.state["count"] + 1
        sizes = np.array(self._optimizer.step_sizes(rate, count), np.float32)
        weights, *moments, statistics, terms = self._step(
            weights, self.state["moments"], statistics, vector, self._decay_mask, self._trained_mask, sizes
        )
        self.state = {"count": count, "moments": tuple(moments)}
        return weights, statistics, terms

    def _stepping(
        self,
        weights: Tensor,
        moments: tuple[Tensor, ...],
        statistics: Tensor,
        vector: Tensor,
        decay_mask: Tensor,
        trained_mask: Tensor | None,
        sizes: Tensor,
    ) -> tuple[Tensor, ...]:
        layout = self._layout
        statistics_end = layout.size + statistics.shape[0]
        decayed = weights * decay_mask  # the gradient of the L2 term
        gradient = vector[: layout.size] + self._settings.l2_weight * decayed
        if trained_mask is not None:
            gradient *= trained_mask
        gradient = losses.clipped_by_norm(gradient, self._settings.max_grad_norm)
        terms = joined([vector[statistics_end:], ops.sum(ops.square(decayed)) / 2])
        weights, *stepped = self._optimizer.step(weights, moments, gradient, sizes)
        if any(variable.constraint for variable in layout.variables):
            bound = layout.bind(weights)
            weights = joined([each.constraint(w) if each.constraint and each.trainable else w for each, w in bound])
        return weights, *stepped, statistics + vector[layout.size : statistics_end], terms


def on_the_host(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"moments": list(map(np.asarray, state["moments"]))}
