"""A run's network and method, as functions of the tensors in a training state."""

from typing import Any

import numpy as np
from keras import ops

from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.nets.network import Network
from coinrun.nets.scope import Scope
from coinrun.plugins.method import Method
from coinrun.plugins.variables import Variables
from coinrun.ppo.state import TrainingState
from coinrun.settings.settings import Settings


class Learner:
    """It holds no weights of its own, so nothing in it changes during a run."""

    def __init__(self, settings: Settings, network: Network, method: Method | None = None) -> None:
        """The network's model holds the first weights, which building the method may change."""
        self.settings, self.network, self.backend = settings, network, network.backend
        self.method, self.has_method = method or Method(), method is not None
        self.variables = Variables(settings, network, self.method)
        self.may_convolve = network.convolves or self.has_method
        self._act = self.backend.compile(self._acting, self.may_convolve)
        self._act_by_size: dict[int, Any] = {}

    def draw_masks(self, rng: np.random.Generator) -> Tensor:
        """Dropout's, which are held through a rollout and its update."""
        return self.backend.place(self.network.draw_masks(rng))

    def draw_seed(self, rng: np.random.Generator) -> np.ndarray | None:
        """The state of a `keras.random.SeedGenerator`, if a user's code may need one."""
        return rng.integers(2**30, size=2).astype(self.variables.seed.state.dtype) if self.has_method else None

    def scope(self, weights: list[Tensor], statistics: Tensor, masks: Tensor, seed: Tensor) -> Scope:
        """Inside it, the Keras variables stand for these tensors."""
        variables = self.variables
        values = [*zip(variables.weights.variables, weights, strict=True), *self.network.masks.bind(masks)]
        values += variables.statistics.bind(statistics) + ([] if seed is None else [(variables.seed.state, seed)])
        return Scope(values, variables.layers)

    def act(
        self, state: TrainingState, masks: Tensor, seed: Any, observations: Tensor, memory: MemoryInputs | None
    ) -> tuple[Tensor, Tensor]:
        """Each observation's logits with its value beside them, and the memory's next state."""
        arguments = (state.weights, state.statistics, masks, seed, observations, memory)
        if (size := observations.shape[0]) not in self._act_by_size:
            self._act_by_size[size] = self.backend.specialise(self._act, *arguments)
        return self._act_by_size[size](*arguments)

    def _acting(self, weights: Tensor, statistics: Tensor, masks: Tensor, seed: Tensor, *inputs: Tensor) -> Any:
        observations, memory = inputs
        with self.scope(self.variables.weights.split(weights), statistics, masks, seed):
            outputs = self.network(self.method.transform(observations, self.variables.seed), memory)
        return ops.concatenate([outputs.logits, outputs.values[:, None]], axis=1), outputs.state
