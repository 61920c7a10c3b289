"""Compiles a method's own functions, and takes the gradient steps of its phases on all ranks together."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from keras import ops

from coinrun.cluster.communicator import Communicator
from coinrun.errors import CheckpointError, SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.scope import Scope
from coinrun.nets.weights import Layout, joined
from coinrun.ppo.descent import Descent
from coinrun.ppo.learner import Learner
from coinrun.ppo.method import Minibatch
from coinrun.ppo.objective import Extras, Step, check_metric_name, means, returned
from coinrun.ppo.plain_hooks import PlainHooks
from coinrun.ppo.rank_plan import Abandoned, RankPlan, mean_over_ranks
from coinrun.settings.settings import Settings

Function = Callable[[Minibatch], Any]


class Phases:
    def __init__(
        self, settings: Settings, plan: RankPlan, comm: Communicator, learner: Learner, hooks: PlainHooks
    ) -> None:
        self._settings, self._comm, self._learner, self._hooks = settings, comm, learner, hooks
        self.trains, self.trainers = comm.rank in plan.trainers, len(plan.trainers)
        self._microbatch = max(learner.largest_microbatch // 2, 1)  # a phase may run two networks
        self._functions: dict[str, Function] = {}
        self._compiled: dict[str, Callable[..., Tensor]] = {}
        self._phases: dict[str, _Phase] = {}
        self.restored: dict[str, Any] = {}  # the optimisers' states, until their phases come

    def begin(self, rate: float, clip: float, rng: np.random.Generator, abandon: Callable[[], bool]) -> None:
        self.rate, self._clip, self._rng, self._abandon = rate, np.array(clip, np.float32), rng, abandon
        self.metrics: dict[str, float] = {}

    def get_state(self) -> dict[str, Any]:
        return self.restored | {name: phase.descent.state for name, phase in self._phases.items()}

    def run(self, function: Function, table: Any) -> np.ndarray:
        """A step at a time, as in acting."""
        learner, name = self._learner, self._name(function)
        if name not in self._compiled:
            self._compiled[name] = learner.network.backend.compile(functools.partial(_running, learner, function))
        place, variables = learner.network.backend.place, learner.variables
        held = (place(variables.weights.read()), place(variables.statistics.read()), learner.masks)
        results = []
        for rows in np.arange(table.size).reshape(table.steps, -1):
            result = self._compiled[name](*held, learner.draw_seed(self._rng), table.rows(rows), self._clip)
            results.append(np.asarray(result))
        return np.stack(results)

    def fit(self, loss: Function, table: Any, shape: tuple[int, int, int], rate: float) -> None:
        """`shape` holds the epochs, the minibatches in each, and the samples in each of those."""
        learner, name, (epochs, count, size) = self._learner, self._name(loss), shape
        self._hooks.take_variables("learn")
        width = min(size, self._microbatch) if learner.objective.splits_phases else size
        if name not in self._phases:
            self._phases[name] = _Phase(self._settings, learner, loss, table.rows(np.arange(width)), self._clip)
            if name in self.restored:
                self._phases[name].restore(self.restored.pop(name))
        phase, terms = self._phases[name], []
        own, others = phase.split(np.asarray(learner.weights))
        statistics = learner.statistics
        for _ in range(epochs):
            for indices in np.sort(self._rng.permutation(table.size)[: count * size].reshape(count, size)):
                vector = phase.zeros
                for start in range(0, size if self.trains else 0, width):
                    rows = indices[start : start + width]
                    inputs = (learner.draw_seed(self._rng), table.rows(rows), self._clip)
                    share = np.array(len(rows) / size, np.float32)
                    vector = phase.accumulate(vector, share, own, others, statistics, learner.masks, *inputs)
                mean = mean_over_ranks(vector, phase.zeros.shape[0], self.trainers, self._comm, self._abandon)
                if mean is None:
                    raise Abandoned
                own, statistics, logged = phase.descent.step(own, statistics, mean, rate)
                terms.append(logged)
        learner.set_vectors(phase.joined(own, others), np.asarray(statistics))
        self._hooks.show_variables()
        found = np.mean([np.asarray(row)[:-1] for row in terms], axis=0, dtype=float)
        self.metrics |= dict(zip(phase.names, found.tolist(), strict=True))

    def _name(self, function: Function) -> str:
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or self._functions.setdefault(name, function) != function:
            raise SettingsError(
                f"trainer.run and trainer.fit compile each function once, by its name, and {name or 'this one'} is "
                "new each time or has none: make it a function of the method's class"
            )
        return name


class _Phase:
    """One loss, with the variables that it reads and their optimiser."""

    def __init__(self, settings: Settings, learner: Learner, loss: Function, rows: Any, clip: np.ndarray) -> None:
        self._learner, self._loss, self._all = learner, loss, learner.variables.weights
        self._backend = backend = learner.network.backend
        read: set[int] = set()

        def note(weights: Tensor, statistics: Tensor, masks: Tensor, seed: Tensor, *inputs: Any) -> None:
            scope = learner.objective.scope(self._all.split(weights), statistics, masks, seed)
            self.names = list(self._terms(scope, *inputs)[1])
            read.update(scope.read)

        seed = np.zeros(2, learner.objective.seed_dtype)
        backend.trace(note, learner.weights, learner.statistics, learner.masks, seed, rows, clip)
        self._own = Layout(each for each in self._all.variables if id(each) in read and each.trainable)
        self._others = Layout(each for each in self._all.variables if each not in self._own)
        if not self._own.size:
            raise SettingsError(f"{loss.__name__} reads no trainable variable, so fitting it would change nothing")
        self._is_own = self._all.mask(self._own.__contains__) > 0
        self.zeros = backend.place(np.zeros(self._own.size + learner.variables.statistics.size + len(self.names), "f"))
        self.descent = Descent(settings, self._own, backend, convolves=False)
        self.accumulate = backend.compile(self._accumulating)

    def restore(self, state: dict[str, Any]) -> None:
        if len(state["moments"][0]) != self._own.size:
            raise CheckpointError(f"{self._loss.__name__} trains other variables than it did when the run was saved")
        self.descent.set_state(state)

    def split(self, weights: np.ndarray) -> tuple[Tensor, Tensor]:
        return self._backend.place(weights[self._is_own]), self._backend.place(weights[~self._is_own])

    def joined(self, own: Tensor, others: Tensor) -> np.ndarray:
        weights = np.empty(self._all.size, np.float32)
        weights[self._is_own], weights[~self._is_own] = np.asarray(own), np.asarray(others)
        return weights

    def _accumulating(
        self,
        vector: Tensor,
        share: Tensor,
        own: Tensor,
        others: Tensor,
        statistics: Tensor,
        masks: Tensor,
        *inputs: Any,
    ) -> Tensor:
        def loss(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            trained, fixed = iter(weights), iter(self._others.split(others))
            tensors = [next(trained if each in self._own else fixed) for each in self._all.variables]
            scope = self._learner.objective.scope(tensors, statistics, masks, inputs[0])
            total, terms = self._terms(scope, *inputs[1:])
            following = joined([scope.get_current_value(each) for each in self._learner.variables.statistics.variables])
            return total, [following - statistics, *terms.values()]

        gradients, rest = self._backend.differentiate(loss, self._own.split(own))
        return vector + share * joined([*gradients, *rest])

    def _terms(self, scope: Scope, rows: dict[str, Tensor], clip: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        batch = _minibatch(self._learner, scope, rows, clip)
        with scope:
            terms = means(batch, returned(self._loss(batch), Mapping, self._loss.__name__, "a dict of named terms"))
            regularised = [each for each in self._all.variables if each.regularizer and id(each) in scope.read]
            penalties = [*scope.penalties, *(each.regularizer(each.value) for each in regularised)]
        self._learner.variables.require_accounted_for(scope, self._learner.objective.seed.state)
        for name in terms:
            check_metric_name(name)
        return ops.sum(joined([*terms.values(), *penalties])), terms | batch._step.logged


def _running(learner: Learner, function: Function, weights: Tensor, *rest: Any) -> Tensor:
    statistics, masks, seed, rows, clip = rest
    scope = learner.objective.scope(learner.variables.weights.split(weights), statistics, masks, seed)
    batch = _minibatch(learner, scope, rows, clip)
    with scope:
        result = function(batch)
    if (
        batch._step.logged
        or not ops.is_tensor(result)
        or tuple(result.shape[:1]) != tuple(min(rows.items())[1].shape[:1])
    ):
        raise SettingsError(f"{function.__name__} must log nothing, and return one tensor with a row for each sample")
    return result


def _minibatch(learner: Learner, scope: Scope, rows: dict[str, Tensor], clip: Tensor) -> Minibatch:
    step = Step(learner.network, scope)
    return Minibatch(
        None,
        None,
        None,
        None,
        None,
        None,
        None,
        seed=learner.objective.seed,
        extras=Extras(rows),
        clip_range=clip,
        _step=step,
    )
