"""Runs the hooks of a method that are not compiled, and does what they ask of their `Trainer`.

Such a hook reads and assigns Keras variables, so the training state is put into those before it, and taken back after.
Both happen on the device.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from keras import ops

from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.scope import normalisers
from coinrun.nets.weights import joined
from coinrun.plugins.method import Method, Minibatch
from coinrun.ppo.fit import UpdateContext, fit
from coinrun.ppo.learner import Learner
from coinrun.ppo.memory import largest_microbatch
from coinrun.ppo.objective import RESULTS, PhaseLoss, phase_minibatch
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.resetting import with_moments_reset
from coinrun.ppo.returns import generalised_advantages
from coinrun.ppo.samples import Table
from coinrun.ppo.state import TrainingState

Function = Callable[[Minibatch], Any]


class MethodRunner:
    state: TrainingState  # that the variables hold; a hook's `Trainer` replaces it

    def __init__(self, learner: Learner, ranks: Ranks, gpu_bytes: int | None) -> None:
        self._learner, self._ranks = learner, ranks
        self._microbatch = max(largest_microbatch(learner, ranks, gpu_bytes) // 2, 1)  # a phase may run two networks
        self._split, self._join = learner.backend.compile(self._splitting), learner.backend.compile(self._joining)
        self._shown: tuple[Tensor, Tensor] = (None, None)
        self._resets: dict[int, np.ndarray] = {}  # that a hook has asked for, until `take`
        self._functions: dict[str, Function] = {}
        self._compiled: dict[str, Callable[..., Tensor]] = {}
        self._losses: dict[str, PhaseLoss] = {}

    def begin(self, context: UpdateContext) -> None:
        self.context = context
        self.terms: dict[str, float] = {}  # of this update's phases

    def has(self, hook: str) -> bool:
        return overrides(self._learner.method, Method, hook)

    def call(self, state: TrainingState, hook: str, *arguments: Any, skip: bool = False) -> tuple[TrainingState, Any]:
        """The state after the hook, and what it returned. Every rank must call it, even to `skip` the hook."""
        if not self.has(hook):
            return state, None
        self.show(state)
        result = None if skip else getattr(self._learner.method, hook)(*arguments)
        return self.take(hook), result

    def show(self, state: TrainingState) -> None:
        """Puts the state into the variables."""
        self.state, variables = state, self._learner.variables
        is_shown = self._shown[0] is state.weights and self._shown[1] is state.statistics
        if is_shown and not self.has("play"):  # an earlier agent may have played with them
            return
        every = [*variables.weights.variables, *variables.statistics.variables]
        for variable, tensor in zip(every, self._split(state.weights, state.statistics), strict=True):
            variable.assign(ops.cast(tensor, variable.dtype))
        for layer in normalisers(variables.layers):
            layer.finalize_state()
        self._shown = state.weights, state.statistics

    def take(self, hook: str) -> TrainingState:
        """With the weights of the first rank that assigned any. The method's other variables stay each rank's own."""
        self._learner.variables.require_unchanged(hook)
        comm, (weights, statistics, is_changed) = self._ranks.comm, self._read_variables()
        self._shown = weights, statistics
        resets, self._resets = self._resets, {}
        if comm.size > 1 and any(changed := comm.allgather(bool(is_changed) or bool(resets))):
            statistics, shared = np.array(statistics), slice(self._learner.network.statistics.size)
            own = (np.asarray(weights), statistics[shared], resets)
            weights, statistics[shared], resets = comm.broadcast(own, changed.index(True))
            weights, statistics = map(self._learner.backend.place, (weights, statistics))
        state = self.state.replace(weights=weights, statistics=statistics)
        return with_moments_reset(state, resets, self._learner.variables.weights, self._learner.backend)

    def reset_optimizer(self, variable: Any, where: np.ndarray) -> None:
        weights = self._learner.variables.weights
        if variable not in weights:
            raise SettingsError("reset_optimizer takes a trainable variable of the network or of the method")
        place, shape = weights.place_of(variable), tuple(variable.shape)
        sides = zip(where.shape[::-1], shape[::-1], strict=False)
        if where.dtype != bool or where.ndim > len(shape) or any(side not in (1, whole) for side, whole in sides):
            raise SettingsError(
                f"reset_optimizer needs where to be booleans that broadcast to {shape}, not {where.dtype} {where.shape}"
            )
        self._resets[place] = self._resets.get(place, False) | where

    def advantages(self, rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, gamma: float | None) -> np.ndarray:
        settings = self._learner.settings
        gamma = settings.gamma if gamma is None else gamma
        return generalised_advantages(rewards, values, ended, gamma, settings.gae_lambda)

    def run(self, function: Function, data: Mapping[str, Any]) -> np.ndarray:
        """A step at a time, as in acting."""
        learner, context = self._learner, self.context
        table, name = Table(data, learner.backend), self._name(function)
        if name not in self._compiled:
            self._compiled[name] = learner.backend.compile(functools.partial(self._running, function))
        weights, statistics, _ = self._read_variables()
        results = []
        for indices in np.arange(table.size, dtype=np.int32).reshape(table.steps, 1, -1):
            arguments = (learner.draw_seed(context.rng), table.inputs(indices), indices, context.coefficients)
            results.append(self._compiled[name](weights, statistics, context.masks, *arguments))
        return np.stack([np.asarray(result) for result in results])

    def fit(self, function: Function, data: Mapping[str, Any], epochs: int, count: int | None, rate: float) -> None:
        """Takes `count` steps in each epoch."""
        learner, table = self._learner, Table(data, self._learner.backend)
        count = count or learner.settings.num_minibatches
        if not (size := int(learner.settings.sample_share * table.size) // count):
            raise SettingsError(
                f"trainer.fit cannot make {count:,} minibatches of its {table.size:,} samples: ask for fewer "
                "minibatches"
            )
        name, state = self._name(function), self.take("learn")
        microbatch = min(size, self._microbatch) if learner.method.per_sample else size
        if name not in self._losses:
            self._losses[name] = PhaseLoss(learner, function, table, microbatch)
        self._losses[name].microbatch = microbatch

        def minibatches() -> Iterator[np.ndarray]:
            for _ in range(epochs):
                chosen = self.context.rng.permutation(table.size)[: count * size].astype(np.int32)
                yield from np.sort(chosen.reshape(count, 1, size))

        state, terms = fit(state, self._losses[name], table, minibatches(), self.context._replace(learning_rate=rate))
        self.terms |= {term: terms[term] for term in self._losses[name].term_names}
        self.show(state)

    def _read_variables(self) -> tuple[Tensor, Tensor, Tensor]:
        variables = self._learner.variables
        held = [[each.value for each in layout.variables] for layout in (variables.weights, variables.statistics)]
        return self._join(*held, self.state.weights, self.state.statistics)

    def _name(self, function: Function) -> str:
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or self._functions.setdefault(name, function) != function:
            raise SettingsError(
                f"trainer.run and trainer.fit compile each function once, by its name, but {name or 'this one'} has no "
                "name or is created anew for each call: define it in the method's class, not as a lambda or a nested "
                "function"
            )
        return name

    def _splitting(self, weights: Tensor, statistics: Tensor) -> list[Tensor]:
        return self._learner.variables.weights.split(weights) + self._learner.variables.statistics.split(statistics)

    def _joining(self, weights: list[Tensor], statistics: list[Tensor], *before: Tensor) -> tuple[Tensor, ...]:
        """The two vectors, and whether any number that all ranks share has changed."""
        after = [joined([ops.cast(each, "float32") for each in tensors]) for tensors in (weights, statistics)]
        shared = slice(self._learner.network.statistics.size)
        is_changed = ops.any(after[0] != before[0]) | ops.any(after[1][shared] != before[1][shared])
        return *after, is_changed

    def _running(self, function: Function, weights: Tensor, *rest: Any) -> Tensor:
        statistics, masks, seed, columns, indices, coefficients = rest
        scope = self._learner.scope(self._learner.variables.weights.split(weights), statistics, masks, seed)
        batch = phase_minibatch(self._learner, scope, columns, indices, coefficients)
        network, observations = self._learner.network, batch.extras.get("observations")
        with scope:
            if (
                observations is not None
                and observations.shape[1:] == network.observation_shape
                and not network.recurrent
            ):
                results = batch.forward(self._learner.method.transform(observations, batch.seed))  # pruned if unused
                batch = batch.replace(observations=observations, **{name: getattr(results, name) for name in RESULTS})
            result = function(batch)
        if batch._calls.logged or not ops.is_tensor(result) or tuple(result.shape[:1]) != (indices.shape[1],):
            raise SettingsError(
                f"{function.__name__} is given to trainer.run, so it must log nothing, and return one tensor with a "
                "row for each sample"
            )
        return result
