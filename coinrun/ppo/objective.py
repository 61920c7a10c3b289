"""What a gradient step minimises: PPO's loss, as a method and an extra loss change it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
from keras import ops

from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError
from coinrun.nets import models
from coinrun.nets.backend import Tensor
from coinrun.nets.network import Network, Outputs
from coinrun.nets.scope import Scope
from coinrun.ppo import losses
from coinrun.ppo.hooks import ExtraLoss
from coinrun.ppo.method import Forward, Method, Minibatch
from coinrun.ppo.variables import Variables
from coinrun.settings.settings import Settings

_RESULTS = (*Forward._fields, "layers")
_REPLACEABLE = ("policy_loss", "value_loss", "policy_entropy")
_TAKEN = re.compile(
    r"step|scoring_steps|fps|approxkl|clipfrac|(l2|extra|trunk|method_layers)_loss|(test|train|heldout|recent)_.*|(rew|ep_len|solved)_mean"
)


class Microbatch(NamedTuple):
    """Some samples of a minibatch."""

    observations: Tensor
    old: losses.Targets
    advantages: Tensor
    state: Tensor
    starts: Tensor
    importance: Tensor  # None if all samples count alike
    extras: dict[str, Tensor]


class Objective:
    def __init__(
        self, settings: Settings, network: Network, method: Method | None, extra_loss: ExtraLoss | None
    ) -> None:
        """The network's model holds the first weights, which building the method may change."""
        self._settings, self._network, self._extra_loss = settings, network, extra_loss
        self._method = method or Method()
        with models.seeded((settings.seed or 0) + 1):  # or it would start as a custom trunk does
            self._method.build(settings, network.model)
            self.seed = keras.random.SeedGenerator(0)
        self.variables = Variables(network, self._method)
        self.seed_dtype = self.seed.state.dtype
        self._has_phases = any(overrides(self._method, Method, hook) for hook in ("process", "learn"))
        self.is_plain = method is None and extra_loss is None
        self.splits_phases = self._method.per_sample
        self._loss_mixes_samples = bool(extra_loss) or bool(method and not method.per_sample)
        # These are known once `loss` has been traced.
        self.network_mixes_samples = False  # whether, in training, a sample's results depend on its batch
        self.passes = 1  # through the network
        self._read: set[int] = set()

    @property
    def mixes_samples(self) -> bool:
        return self.network_mixes_samples or self._loss_mixes_samples

    def is_trained(self, variable: keras.Variable) -> bool:
        """By PPO's steps. A penalty alone would wipe out what only a method's own phase has a use for."""
        return id(variable) in self._read or not self._has_phases

    def scope(self, weights: list[Tensor], statistics: Tensor, masks: Tensor, seed: Tensor) -> Scope:
        values = [*zip(self.variables.weights.variables, weights, strict=True), *self._network.masks.bind(masks)]
        values += self.variables.statistics.bind(statistics) + ([] if seed is None else [(self.seed.state, seed)])
        return Scope(values, self.variables.layers)

    def act(self, scope: Scope, observations: Tensor, state: Tensor, starts: Tensor) -> Outputs:
        with scope:
            return self._network(self._method.transform(observations, self.seed), state, starts)

    def loss(self, scope: Scope, microbatch: Microbatch, scheduled: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The total, and what is logged. The next running statistics are left in the scope.

        `scheduled` holds the clip range and the entropy's coefficient.
        """
        step = Step(self._network, scope, microbatch.state, microbatch.starts)
        old = microbatch.old
        batch = Minibatch(
            microbatch.observations,
            None,
            None,
            None,
            old.actions,
            old.returns,
            microbatch.advantages,
            old.log_probs,
            old.values,
        ).replace(
            importance=microbatch.importance,
            seed=self.seed,
            extras=Extras(microbatch.extras),
            clip_range=scheduled[0],
            _step=step,
        )
        with scope:
            batch = returned(self._method.change(batch), Minibatch, "change", "the minibatch")
            if early := [name for name in _RESULTS if getattr(batch, name) is not None]:
                raise SettingsError(f"a method's change cannot replace {early[0]}: the network computes it afterwards")
            shown = self._method.transform(batch.observations, self.seed)
            before = len(scope.penalties)
            outputs = self._network(shown, microbatch.state, microbatch.starts)
            of_the_trunk, scope.penalties = scope.penalties[before:], scope.penalties[:before]
            batch = batch.replace(**{name: getattr(outputs, name) for name in _RESULTS})
            added = means(batch, returned(self._method.loss(batch), Mapping, "loss", "a dict of named terms"))
            for name in added:
                check_metric_name(name)
            if self._extra_loss:
                added |= means(batch, {"extra_loss": self._extra_loss(batch)})
            # A layer's own loss may be of the whole batch.
            keeps_statistics = any(variable in self._network.statistics for variable in scope.assigned.values())
            self.network_mixes_samples = keeps_statistics or bool(of_the_trunk)
            self._read = set(scope.read)
            for variable in self.variables.weights.variables:
                if variable.regularizer and variable.trainable and self.is_trained(variable):
                    penalties = of_the_trunk if variable in self._network.weights else scope.penalties
                    penalties.append(variable.regularizer(variable.value))
        self.variables.require_accounted_for(scope, self.seed.state)
        for name, penalties in (("trunk_loss", of_the_trunk), ("method_layers_loss", scope.penalties)):
            if penalties:
                added[name] = ops.sum(ops.stack([ops.sum(ops.cast(term, "float32")) for term in penalties]))

        terms = batch.ppo_terms(batch.logits, batch.values)._asdict()
        terms |= {name: added.pop(name) for name in _REPLACEABLE if name in added}
        total = terms["policy_loss"] + self._settings.value_coeff * terms["value_loss"]
        total -= scheduled[1] * terms["policy_entropy"]
        for term in added.values():
            total += term
        if twice := step.logged.keys() & {*terms, *added}:
            raise SettingsError(f"a method logs {min(twice)!r}, which is already the name of a loss term")
        self.passes = step.passes
        return total, terms | added | step.logged


class Extras(dict[str, Tensor]):
    def __missing__(self, name: str) -> Tensor:
        raise SettingsError(f"this minibatch has no extra {name!r}; it has {', '.join(self) or 'none'}")


class Step:
    """What the functions of a `Minibatch` call."""

    def __init__(self, network: Network, scope: Scope, state: Tensor = None, starts: Tensor = None) -> None:
        self._network, self._scope, self._state, self._starts = network, scope, state, starts
        self.logged: dict[str, Tensor] = {}
        self.passes = 1

    def forward(self, observations: Tensor) -> Forward:
        if tuple(observations.shape[1:]) != self._network.observation_shape:
            raise SettingsError(
                f"forward takes a batch of observations of shape {self._network.observation_shape}, "
                f"not {tuple(observations.shape[1:])}"
            )
        if self._network.state_size and self._state is None:
            raise SettingsError("an LSTM needs whole sequences, so forward cannot run it in trainer.run or trainer.fit")
        self.passes += 1
        with self._scope.aside():
            outputs = self._network(observations, self._state, self._starts)
        return Forward(outputs.logits, outputs.values, outputs.features)

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self._network.heads(ops.cast(features, "float32"))

    def ppo_terms(self, batch: Minibatch, logits: Tensor, values: Tensor) -> losses.Terms:
        if batch.actions is None:
            raise SettingsError("ppo_terms is for PPO's own minibatches, not those of trainer.run or trainer.fit")
        old = losses.Targets(batch.actions, batch.old_log_probs, batch.old_values, batch.returns)
        return losses.ppo_terms(logits, values, old, batch.advantages, batch.clip_range, batch.importance)

    def log(self, name: str, value: Tensor) -> None:
        check_metric_name(name)
        self.logged[name] = value


def check_metric_name(name: Any) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w/. -]*", name):
        raise SettingsError(f"a method's term must be named with letters, digits and _/.-, not {name!r}")
    if _TAKEN.fullmatch(name):
        raise SettingsError(f"a method cannot log {name!r}, which is the trainer's own name: choose another")


def means(batch: Minibatch, terms: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: batch.mean(term) for name, term in terms.items()}


def returned(value: Any, kind: type, hook: str, expected: str) -> Any:
    if not isinstance(value, kind):
        raise SettingsError(f"a method's {hook} must return {expected}, not {type(value).__name__}")
    return value
