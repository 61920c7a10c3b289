"""The gradient loop. PPO's epochs are one call of `fit`, and each of a method's phases is another."""

import abc
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import keras
import numpy as np

from coinrun.errors import CheckpointError
from coinrun.nets.backend import Dataflow, Tensor
from coinrun.nets.scope import Scope
from coinrun.nets.weights import Layout, joined
from coinrun.ppo.learner import Learner
from coinrun.ppo.optimizers.step import OptimizerStep
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.state import OptimizerState, TrainingState


class UpdateContext(NamedTuple):
    """What stays the same through the gradient steps of an update."""

    ranks: Ranks
    learning_rate: float
    clip_range: float
    entropy_coeff: float
    masks: Tensor  # of dropout
    rng: np.random.Generator  # of the seeds that a method's compiled code is given

    @property
    def coefficients(self) -> np.ndarray:
        return np.array([self.clip_range, self.entropy_coeff], np.float32)


class Data(Protocol):
    def inputs(self, indices: np.ndarray) -> Any:
        """What a compiled loss needs to find these samples. What lies on the device stays there."""


def fit(
    state: TrainingState, loss: "Loss", data: Data, indices: Iterable[np.ndarray], context: UpdateContext
) -> tuple[TrainingState, dict[str, float]]:
    """Takes a gradient step on each minibatch, on all ranks together. Returns the means of the loss's terms too.

    A minibatch's indices have a row for each step and a column for each sequence. Without memory there is one row.
    """
    totals, steps = loss.zero_terms, 0
    for minibatch in indices:
        gradient = context.ranks.mean(loss.gradient(state, data, minibatch, context))
        state, totals = loss.step(state, gradient, context.learning_rate, totals)
        steps += 1
    # This is the one wait for the device. After it, the data's memory may be used again.
    means = np.asarray(totals).astype(float) / steps
    return state, dict(zip((*loss.term_names, "l2_loss"), means.tolist(), strict=True))


class Loss(abc.ABC):
    """Named terms of some samples, compiled into their gradient and the optimiser's step along it.

    The gradient is one vector, which goes on with the change in the running statistics, the change that layers made in
    their own weights, and the terms. All of it may be averaged, over a minibatch's microbatches and then over ranks.
    """

    microbatch: int  # the most samples to work on at once

    def __init__(self, name: str, learner: Learner) -> None:
        self.name, self.learner = name, learner
        self.term_names: tuple[str, ...] = ()
        self.read: set[int] = set()  # the ids of the variables that the terms depend on
        self.rewritten = Layout([])  # the weights that their layers assign in a forward pass

    @abc.abstractmethod
    def evaluate(
        self, scope: Scope, inputs: Any, indices: Tensor, minibatch: Tensor, coefficients: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The total of the samples at `indices`, and what is logged. The next statistics are left in the scope."""

    def trace(self, data: Data, indices: np.ndarray) -> Dataflow:
        """Finds the terms' names, and the variables that they read, without computing anything."""
        learner, variables = self.learner, self.learner.variables

        def terms_of(inputs: Any, indices: Tensor, coefficients: Tensor, weights: Tensor, *rest: Tensor) -> Any:
            scope = learner.scope(variables.weights.split(weights), *rest)
            terms = self.evaluate(scope, inputs, indices, indices, coefficients)[1]
            self.term_names, self.read = tuple(terms), scope.read
            return list(terms.values())

        sizes = (2, variables.weights.size, variables.statistics.size, learner.network.masks.size)
        vectors = (np.empty(size, np.float32) for size in sizes)
        seed = learner.draw_seed(np.random.default_rng(0))
        return learner.backend.trace(terms_of, data.inputs(indices), indices, *vectors, seed)

    def is_penalised(self, variable: keras.Variable) -> bool:
        """By the L2 term and by its layer's regulariser."""
        return True

    def compile(self, trained: Layout) -> None:
        """Call it after `trace`, with the variables that it is to train."""
        learner, backend, terms = self.learner, self.learner.backend, len(self.term_names)
        self._trained, self._places = trained, tuple(map(learner.variables.weights.place_of, trained.variables))
        self._optimizer = OptimizerStep(learner, trained, self.is_penalised)
        changes = learner.variables.statistics.size + self.rewritten.size
        self._zeros = backend.place(np.zeros(trained.size + changes + terms, np.float32))
        self.zero_terms = backend.place(np.zeros(terms + 1, np.float32))
        self._accumulate = backend.compile(self._accumulating, learner.may_convolve)
        self._step = backend.compile(self._stepping, learner.network.convolves)

    def gradient(self, state: TrainingState, data: Data, minibatch: np.ndarray, context: UpdateContext) -> Tensor:
        """This rank's vector, which is zero on a test rank."""
        vector, (steps, sequences) = self._zeros, minibatch.shape
        width = max(self.microbatch // steps, 1)
        for start in range(0, sequences if context.ranks.trains else 0, width):
            if context.ranks.wants_to_stop():
                break
            indices, seed = minibatch[:, start : start + width], self.learner.draw_seed(context.rng)
            arguments = (data.inputs(indices), indices, minibatch, context.coefficients)
            vector = self._accumulate(vector, state.weights, state.statistics, context.masks, seed, *arguments)
        return vector

    def step(
        self, state: TrainingState, vector: Tensor, learning_rate: float, totals: Tensor
    ) -> tuple[TrainingState, Tensor]:
        """The state after one step, and `totals` plus the terms from before it."""
        steps, moments, _ = state.optimizers.get(self.name) or self._optimizer.initial_state()
        if moments[0].shape[0] != self._trained.size:
            raise CheckpointError(
                f"{self.name} trains other variables than it did when the run was saved: undo that change, or start a "
                "new run"
            )
        sizes = self._optimizer.sizes(learning_rate, steps + 1)
        weights, statistics, moments, totals = self._step(
            state.weights, state.statistics, moments, totals, vector, sizes, self._optimizer.masks
        )
        optimizers = {**state.optimizers, self.name: OptimizerState(steps + 1, moments, self._places)}
        return state.replace(weights=weights, statistics=statistics, optimizers=optimizers), totals

    def _accumulating(
        self, vector: Tensor, weights: Tensor, statistics: Tensor, masks: Tensor, seed: Tensor, *arguments: Any
    ) -> Tensor:
        variables, (_, indices, minibatch, _) = self.learner.variables, arguments
        tensors = variables.weights.by_id(weights)

        def loss(trained: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            current = tensors | dict(zip(map(id, self._trained.variables), trained, strict=True))
            scope = self.learner.scope(list(current.values()), statistics, masks, seed)
            total, terms = self.evaluate(scope, *arguments)
            following = joined([scope.get_current_value(each) for each in variables.statistics.variables])
            rewrites = [scope.get_current_value(each) - current[id(each)] for each in self.rewritten.variables]
            return total, [following - statistics, *rewrites, *terms.values()]  # a mean of no change is exact

        trained = [tensors[id(variable)] for variable in self._trained.variables]
        gradients, rest = self.learner.backend.differentiate(loss, trained)
        return vector + joined([*gradients, *rest]) * (indices.shape[1] / minibatch.shape[1])

    def _stepping(
        self, weights: Tensor, statistics: Tensor, moments: Any, totals: Tensor, vector: Tensor, *constants: Any
    ) -> tuple[Any, ...]:
        first, second = self._trained.size, self._trained.size + statistics.shape[0]
        third, every = second + self.rewritten.size, self.learner.variables.weights
        if self.rewritten.size:
            rewritten = self.rewritten.part_of(every, weights) + vector[second:third]
            weights = self.rewritten.put_into(every, weights, rewritten)
        weights, moments, l2_loss = self._optimizer(weights, moments, vector[:first], *constants)
        return weights, statistics + vector[first:second], moments, totals + joined([vector[third:], l2_loss])
