"""What a gradient step minimises: PPO's loss as a method changes it, or the loss of a method's own phase."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.nets.network import Network
from coinrun.nets.scope import Scope
from coinrun.nets.weights import Layout, joined
from coinrun.plugins.method import Forward, Method, Minibatch, returned
from coinrun.ppo import losses, sampling
from coinrun.ppo.fit import Loss
from coinrun.ppo.learner import Learner
from coinrun.ppo.samples import Column, Samples, Table, take

PPO_LOSS = "PPO's loss"  # no method's function can have this name
RESULTS = (*Forward._fields, "layers")
_REPLACEABLE = ("policy_loss", "value_loss", "policy_entropy")
_TAKEN = re.compile(
    r"step|scoring_steps|fps|approxkl|clipfrac|(l2|trunk|method_layers)_loss|(test|train|heldout|recent)_.*|(rew|ep_len|solved)_mean"
)


class PPOLoss(Loss):
    def __init__(self, learner: Learner, samples: Samples, minibatch: np.ndarray) -> None:
        """`samples` and `minibatch` show the shapes that it will be given."""
        super().__init__(PPO_LOSS, learner)
        self._has_phases = any(overrides(learner.method, Method, hook) for hook in ("process", "learn"))
        self.microbatch = minibatch.size
        # Tracing finds these two.
        self.passes = 1  # through the network
        self.network_mixes_samples = False  # whether, in training, a sample's results depend on its batch
        flow = self.trace(samples, minibatch)
        self.needs_whole = self.network_mixes_samples or (learner.has_method and not learner.method.per_sample)
        if samples.importance is not None:
            columns = [column is samples.importance for column in keras.tree.flatten(samples) if column is not None]
            is_biased = sampling.lost_importance(flow, columns.index(True), len(columns))
            for name in np.array(self.term_names)[is_biased].tolist():
                raise SettingsError(
                    f"the loss term {name!r} depends on the samples but has no row for each, so it would lose the "
                    f"importance weights that --sample-share {learner.settings.sample_share:g} gives them: return a "
                    "row per sample, take the mean with minibatch.mean, or train with --sample-share 1"
                )
        self.compile(learner.variables.weights)

    def is_penalised(self, variable: keras.Variable) -> bool:
        """A penalty alone would wipe out what only a method's own phase has a use for."""
        return id(variable) in self.read or not self._has_phases

    def evaluate(
        self, scope: Scope, inputs: Samples, indices: Tensor, minibatch: Tensor, coefficients: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        method, network, variables = self.learner.method, self.learner.network, self.learner.variables
        memory = inputs.memory_at(indices)
        calls = MinibatchCalls(network, scope, memory)
        batch = _constants(inputs, indices, minibatch)
        batch = batch.replace(seed=variables.seed, clip_range=coefficients[0], _calls=calls)
        with scope:
            batch = returned(method.change(batch), Minibatch, "change", "the minibatch")
            if early := [name for name in RESULTS if getattr(batch, name) is not None]:
                raise SettingsError(f"a method's change cannot replace {early[0]}: the network computes it afterwards")
            shown = method.transform(batch.observations, variables.seed)
            before = len(scope.penalties)
            with scope.running_layers():
                outputs = network(shown, memory)
            of_the_trunk, scope.penalties = scope.penalties[before:], scope.penalties[:before]
            batch = batch.replace(**{name: getattr(outputs, name) for name in RESULTS})
            added = _means(batch, method.loss, "loss")
            # A layer's own loss may be of the whole batch.
            keeps_statistics = any(variable in network.statistics for variable in scope.assigned.values())
            self.network_mixes_samples, self.passes = keeps_statistics or bool(of_the_trunk), calls.passes
            self.read = scope.read
            self.rewritten = Layout(each for each in network.weights.variables if id(each) in scope.rewritten)
            for variable in variables.weights.variables:
                if variable.regularizer and variable.trainable and self.is_penalised(variable):
                    penalties = of_the_trunk if variable in network.weights else scope.penalties
                    penalties.append(variable.regularizer(variable.value))
        variables.require_accounted_for(scope)
        for name, penalties in (("trunk_loss", of_the_trunk), ("method_layers_loss", scope.penalties)):
            if penalties:
                added[name] = ops.sum(ops.stack([ops.sum(ops.cast(term, "float32")) for term in penalties]))

        terms = batch.ppo_terms(batch.logits, batch.values)._asdict()
        terms |= {name: added.pop(name) for name in _REPLACEABLE if name in added}
        total = terms["policy_loss"] + self.learner.settings.value_coeff * terms["value_loss"]
        total -= coefficients[1] * terms["policy_entropy"]
        for term in added.values():
            total += term
        return total, with_logged(terms | added, calls.logged)


def _constants(samples: Samples, indices: Tensor, minibatch: Tensor) -> Minibatch:
    old = losses.Targets(*(take(column, indices) for column in samples.targets))
    raw = samples.targets.returns - samples.targets.values if samples.advantages is None else samples.advantages
    # A minibatch that was drawn by the size of the advantages is no fair sample of them.
    population = take(raw, minibatch) if samples.importance is None else raw
    return Minibatch(
        observations=take(samples.observations, indices),
        actions=old.actions,
        returns=old.returns,
        advantages=losses.standardised(take(raw, indices), population),
        old_log_probs=old.log_probs,
        old_values=old.values,
        importance=None if samples.importance is None else take(samples.importance, indices),
        extras=_Extras(samples.extras or {}, indices),
    )


class PhaseLoss(Loss):
    """A method's function of a table, which trains the variables that it reads."""

    def __init__(self, learner: Learner, function: Callable[[Minibatch], Any], table: Table, microbatch: int) -> None:
        super().__init__(function.__name__, learner)
        self._function = function
        self.trace(table, np.arange(microbatch, dtype=np.int32)[None])
        trained = Layout(
            each for each in learner.variables.weights.variables if id(each) in self.read and each.trainable
        )
        if not trained.size:
            raise SettingsError(f"{self.name} reads no trainable variable, so fitting it would change nothing")
        self.compile(trained)

    def evaluate(
        self, scope: Scope, inputs: dict[str, Column], indices: Tensor, minibatch: Tensor, coefficients: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        batch, variables = phase_minibatch(self.learner, scope, inputs, indices, coefficients), self.learner.variables
        with scope:
            terms = _means(batch, self._function, self.name)
            regularised = [each for each in variables.weights.variables if each.regularizer and id(each) in scope.read]
            penalties = [*scope.penalties, *(each.regularizer(each.value) for each in regularised)]
        variables.require_accounted_for(scope)
        return ops.sum(joined([*terms.values(), *penalties])), with_logged(terms, batch._calls.logged)


def phase_minibatch(
    learner: Learner, scope: Scope, columns: dict[str, Column], indices: Tensor, coefficients: Tensor
) -> Minibatch:
    calls = MinibatchCalls(learner.network, scope)
    extras = _Extras(columns, indices)
    return Minibatch(seed=learner.variables.seed, extras=extras, clip_range=coefficients[0], _calls=calls)


class _Extras(dict[str, Tensor]):
    def __init__(self, columns: Mapping[str, Column], indices: Tensor) -> None:
        super().__init__({name: column.at(indices) for name, column in columns.items()})

    def __missing__(self, name: str) -> Tensor:
        raise SettingsError(f"this minibatch has no extra {name!r}; it has {', '.join(self) or 'none'}")


class MinibatchCalls:
    """What the functions of a `Minibatch` do."""

    def __init__(self, network: Network, scope: Scope, memory: MemoryInputs | None = None) -> None:
        self._network, self._scope, self._memory = network, scope, memory
        self.logged: dict[str, Tensor] = {}
        self.passes = 1

    def forward(self, observations: Tensor) -> Forward:
        if tuple(observations.shape[1:]) != self._network.observation_shape:
            raise SettingsError(
                f"forward takes a batch of observations of shape {self._network.observation_shape}, "
                f"not {tuple(observations.shape[1:])}"
            )
        if self._network.recurrent and self._memory is None:
            raise SettingsError(
                "a recurrent network needs whole sequences, so minibatch.forward cannot run it in trainer.run or "
                "trainer.fit"
            )
        self.passes += 1
        with self._scope.aside():
            outputs = self._network(observations, self._memory)
        results = Forward(outputs.logits, outputs.values, outputs.features)
        results.layers = outputs.layers
        return results

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self._network.heads(ops.cast(features, "float32"))

    def ppo_terms(self, batch: Minibatch, logits: Tensor, values: Tensor) -> losses.Terms:
        if batch.actions is None:
            raise SettingsError("ppo_terms is for PPO's own minibatches, not those of trainer.run or trainer.fit")
        old = losses.Targets(batch.actions, batch.old_log_probs, batch.old_values, batch.returns)
        return losses.ppo_terms(logits, values, old, batch.advantages, batch.clip_range, batch.mean)

    def log(self, name: str, value: Tensor) -> None:
        check_metric_name(name)
        self.logged[name] = value


def check_metric_name(name: Any) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w/. -]*", name):
        raise SettingsError(f"a method's term must be named with letters, digits and _/.-, not {name!r}")
    if _TAKEN.fullmatch(name):
        raise SettingsError(f"a method cannot log {name!r}, which is the trainer's own name: choose another")


def with_logged(terms: Mapping[str, Any], logged: Mapping[str, Any]) -> dict[str, Any]:
    if twice := terms.keys() & logged.keys():
        raise SettingsError(f"a method logs {min(twice)!r}, which is already the name of a loss term")
    return {**terms, **logged}


def _means(batch: Minibatch, loss: Callable[[Minibatch], Any], name: str) -> dict[str, Tensor]:
    terms = returned(loss(batch), Mapping, name, "a dict of named terms")
    for term_name in terms:
        check_metric_name(term_name)
    return {term_name: batch.mean(term) for term_name, term in terms.items()}
