"""One optimiser step: the L2 penalty, the gradient's clip, the optimiser's rule, and the weights' constraints."""

import pkgutil
from collections.abc import Callable

import keras
import numpy as np
from keras import ops

from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Layout, joined
from coinrun.ppo import losses
from coinrun.ppo.learner import Learner
from coinrun.ppo.state import OptimizerState
from coinrun.settings.catalogue import OPTIMIZERS


class OptimizerStep:
    """Steps the variables of `trained`, within the vector of all weights."""

    def __init__(self, learner: Learner, trained: Layout, is_penalised: Callable[[keras.Variable], bool]) -> None:
        self._settings, self._backend = settings, backend = learner.settings, learner.backend
        self._weights, self._trained = learner.variables.weights, trained
        rule = f"coinrun.ppo.optimizers.{settings.optimizer}:{OPTIMIZERS[settings.optimizer]}"
        self._rule = pkgutil.resolve_name(rule)(trained)
        penalised = trained.mask(lambda variable: variable.name not in ("bias", "beta") and is_penalised(variable))
        unfrozen = trained.mask(lambda variable: variable.trainable)
        # These are arguments of the compiled step, since XLA is slow to compile large constants.
        self.masks = backend.place(penalised), None if unfrozen.all() else backend.place(unfrozen)

    def initial_state(self) -> OptimizerState:
        return OptimizerState(0, (self._backend.place(np.zeros(self._trained.size, np.float32)),) * self._rule.moments)

    def sizes(self, learning_rate: float, count: int) -> np.ndarray:
        return np.array(self._rule.step_sizes(learning_rate, count), np.float32)

    def __call__(
        self,
        weights: Tensor,
        moments: tuple[Tensor, ...],
        gradient: Tensor,
        sizes: Tensor,
        masks: tuple[Tensor, Tensor],
    ) -> tuple[Tensor, tuple[Tensor, ...], Tensor]:
        """The next weights and moments, and the L2 term from before the step."""
        own, (penalised, unfrozen) = self._trained.part_of(self._weights, weights), masks
        decayed = own * penalised  # the gradient of the L2 term
        gradient += self._settings.l2_weight * decayed
        if unfrozen is not None:
            gradient *= unfrozen
        gradient = losses.clipped_by_norm(gradient, self._settings.max_grad_norm)
        own, *stepped = self._rule.step(own, moments, gradient, sizes)
        if any(variable.constraint for variable in self._trained.variables):
            bound = self._trained.bind(own)
            own = joined([each.constraint(w) if each.constraint and each.trainable else w for each, w in bound])
        return self._trained.put_into(self._weights, weights, own), tuple(stepped), ops.sum(ops.square(decayed)) / 2
