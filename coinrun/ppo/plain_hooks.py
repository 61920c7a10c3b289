"""Calls the hooks of a method that are not compiled, in which Keras variables may be read and assigned."""

from typing import Any

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.env.overrides import overrides
from coinrun.nets.scope import normalisers
from coinrun.ppo.learner import Learner
from coinrun.ppo.method import Method


class PlainHooks:
    def __init__(self, method: Method, learner: Learner, comm: Communicator) -> None:
        self._method, self._learner, self._comm = method, learner, comm
        self._shown: Any = None  # the learner's weights that the variables hold

    def has(self, hook: str) -> bool:
        return overrides(self._method, Method, hook)

    def call(self, hook: str, *arguments: Any, skip: bool = False) -> Any:
        """Every rank calls this, even to `skip` it. The weights then are those of the first rank that assigned any.

        A method's non-trainable variables stay each rank's own.
        """
        if not self.has(hook):
            return None
        self.show_variables()
        result = None if skip else getattr(self._method, hook)(*arguments)
        self.take_variables(hook)
        return result

    def take_variables(self, hook: str) -> None:
        learner, variables = self._learner, self._learner.variables
        variables.require_unchanged(hook)
        weights, statistics = variables.weights.read(), variables.statistics.read()
        common = slice(learner.network.statistics.size)
        is_same = np.array_equal(weights, learner.weights, equal_nan=True)
        changed = self._comm.allgather(
            not (is_same and np.array_equal(statistics[common], np.asarray(learner.statistics)[common]))
        )
        if any(changed):
            weights, statistics[common] = self._comm.broadcast((weights, statistics[common]), changed.index(True))
        learner.set_vectors(weights, statistics)
        self._shown = None if any(changed) else learner.weights

    def show_variables(self) -> None:
        learner, variables = self._learner, self._learner.variables
        if self._shown is not learner.weights or self.has("play"):  # an earlier agent may have played with them
            variables.weights.assign(learner.weights)
            variables.statistics.assign(learner.statistics)
            for layer in normalisers(variables.layers):
                layer.finalize_state()
            self._shown = learner.weights
