"""What a gradient step minimises: PPO's loss, as a method and an extra loss change it."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import keras
from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets import models
from coinrun.nets.backend import Tensor
from coinrun.nets.network import Network, Outputs
from coinrun.nets.weights import Layout, Pass
from coinrun.ppo import losses
from coinrun.ppo.hooks import ExtraLoss
from coinrun.ppo.method import Forward, Method, Minibatch
from coinrun.settings.settings import Settings

_REPLACEABLE = ("policy_loss", "value_loss", "policy_entropy")
_TAKEN = re.compile(
    r"step|fps|approxkl|clipfrac|(l2|extra|trunk)_loss|(test|train|heldout|recent)_.*|(rew|ep_len|solved)_mean"
)


class Microbatch(NamedTuple):
    """Some samples of a minibatch."""

    observations: Tensor
    old: losses.Targets
    advantages: Tensor
    state: Tensor
    starts: Tensor


class Objective:
    """The method's variables follow the network's, in the same two vectors."""

    def __init__(
        self, settings: Settings, network: Network, method: Method | None, extra_loss: ExtraLoss | None
    ) -> None:
        self._settings, self._network, self._extra_loss = settings, network, extra_loss
        self._method = method or Method()
        with models.seeded((settings.seed or 0) + 1):  # or it would start as a custom trunk does
            self._method.build(settings, network.model)
            self._seed = keras.random.SeedGenerator(0)
        variables = _variables_of(self._method)
        self.method_weights = [variable for variable in variables if variable.trainable]
        self.method_statistics = [variable for variable in variables if not variable.trainable]
        self.weights, self.statistics = Layout(network.weights.parts), Layout(network.statistics.parts)
        for variable in variables:
            (self.weights if variable.trainable else self.statistics).add_variable(variable)
        self.seed_dtype = self._seed.state.dtype
        self.is_plain = method is None and extra_loss is None
        self.mixes_samples = network.mixes_samples or bool(extra_loss) or bool(method and not method.per_sample)
        self.passes = 1  # through the network, known once `loss` has been traced

    def act(self, run: Pass, observations: Tensor, state: Tensor, starts: Tensor, seed: Tensor) -> Outputs:
        with self._variables_from(run, seed):
            return self._network(run, self._method.transform(observations, self._seed), state, starts)

    def loss(self, run: Pass, microbatch: Microbatch, clip: Tensor, seed: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The total, and what is logged."""
        step = _Step(self._network, run, microbatch, clip)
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
        ).replace(seed=self._seed, _step=step)
        with self._variables_from(run, seed):
            batch = _returned(self._method.change(batch), Minibatch, "change", "the minibatch")
            shown = self._method.transform(batch.observations, self._seed)
            outputs = self._network(run, shown, microbatch.state, microbatch.starts)
            batch = batch.replace(**{name: getattr(outputs, name) for name in (*Forward._fields, "layers")})
            added = _means(_returned(self._method.loss(batch), Mapping, "loss", "a dict of named terms"))
            for name in added:
                check_metric_name(name)
            if self._extra_loss:
                added |= _means({"extra_loss": self._extra_loss(batch)})
        if run.penalties:
            added["trunk_loss"] = ops.sum(ops.stack([ops.sum(ops.cast(term, "float32")) for term in run.penalties]))

        terms = batch.ppo_terms(batch.logits, batch.values)._asdict()
        terms |= {name: added.pop(name) for name in _REPLACEABLE if name in added}
        total = terms["policy_loss"] + self._settings.value_coeff * terms["value_loss"]
        total -= self._settings.entropy_coeff * terms["policy_entropy"]
        for term in added.values():
            total += term
        if twice := step.logged.keys() & {*terms, *added}:
            raise SettingsError(f"a method logs {min(twice)!r}, which is already the name of a loss term")
        self.passes = step.passes
        return total, terms | added | step.logged

    @contextlib.contextmanager
    def _variables_from(self, run: Pass, seed: Tensor) -> Iterator[None]:
        """The method's variables read the pass's tensors, and what is assigned to them becomes its statistics."""
        if self.is_plain:
            yield
            return
        own_weights = slice(len(self._network.weights.parts), None)
        own_statistics = slice(len(self._network.statistics.parts), None)
        variables = [*self.method_weights, *self.method_statistics, self._seed.state]
        values = [*run.weights[own_weights], *run.statistics[own_statistics], seed]
        with keras.StatelessScope(list(zip(variables, values, strict=True))) as scope:
            yield
        run.statistics[own_statistics] = map(scope.get_current_value, self.method_statistics)


class _Step:
    """What the functions of a `Minibatch` call."""

    def __init__(self, network: Network, run: Pass, microbatch: Microbatch, clip: Tensor) -> None:
        self._network, self._run, self._microbatch, self._clip = network, run, microbatch, clip
        self.logged: dict[str, Tensor] = {}
        self.passes = 1

    def forward(self, observations: Tensor) -> Forward:
        if tuple(observations.shape[1:]) != self._network.observation_shape:
            raise SettingsError(
                f"forward takes a batch of observations of shape {self._network.observation_shape}, "
                f"not {tuple(observations.shape[1:])}"
            )
        self.passes += 1
        aside = Pass(self._run.weights, list(self._run.statistics), self._run.masks, True)  # it leaves no averages
        outputs = self._network(aside, observations, self._microbatch.state, self._microbatch.starts)
        return Forward(outputs.logits, outputs.values, outputs.features)

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self._network.heads(self._run, ops.cast(features, "float32"))

    def ppo_terms(self, batch: Minibatch, logits: Tensor, values: Tensor) -> losses.Terms:
        old = losses.Targets(batch.actions, batch.old_log_probs, batch.old_values, batch.returns)
        return losses.ppo_terms(logits, values, old, batch.advantages, self._clip)

    def log(self, name: str, value: Tensor) -> None:
        check_metric_name(name)
        self.logged |= _means({name: value})


def check_metric_name(name: Any) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w/. -]*", name):
        raise SettingsError(f"a method's term must be named with letters, digits and _/.-, not {name!r}")
    if _TAKEN.fullmatch(name):
        raise SettingsError(f"a method cannot log {name!r}, which is the trainer's own name: choose another")


def _means(terms: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: ops.mean(ops.cast(term, "float32")) for name, term in terms.items()}


def _returned(value: Any, kind: type, hook: str, expected: str) -> Any:
    if not isinstance(value, kind):
        raise SettingsError(f"a method's {hook} must return {expected}, not {type(value).__name__}")
    return value


def _variables_of(method: Method) -> list[keras.Variable]:
    """Those of its attributes, and of the lists and dicts among them, in the order of the attributes' names."""
    found: dict[int, keras.Variable] = {}
    for attribute in keras.tree.flatten(dict(sorted(vars(method).items()))):
        if isinstance(attribute, keras.Layer):
            if not attribute.built:
                raise SettingsError(f"the method's layer {attribute.name} has no weights yet: build it in Method.build")
            found |= {id(variable): variable for variable in attribute.variables}
        elif isinstance(attribute, keras.Variable):
            found[id(attribute)] = attribute
    for variable in found.values():
        if variable.dtype != "float32":
            raise SettingsError(
                f"a method's variables must be float32, and {variable.path} is {variable.dtype}; "
                "in place of a random layer, pass the seed that the hook is given to keras.random"
            )
    return list(found.values())
