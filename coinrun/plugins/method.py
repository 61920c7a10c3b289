"""How a researcher changes what PPO learns from, and what it minimises."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from coinrun.env.overrides import warn_of_near_misses
from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.plugins.rollout import Rollout
from coinrun.settings.settings import Settings

if TYPE_CHECKING:
    import keras

    from coinrun.plugins.trainer import Trainer


class _Results(NamedTuple):
    logits: Tensor
    values: Tensor
    features: Tensor  # what the heads read


class Forward(_Results):
    """The results of `Minibatch.forward`. It unpacks as (logits, values, features)."""

    layers: dict[str, Tensor]


@dataclasses.dataclass(frozen=True)
class Minibatch:
    """Tensors with a row per sample. Gradients flow through features, logits, values and layers.

    Those four are the network's results on `Method.transform(observations)`, and are None in `Method.change`. `layers`
    has a built-in trunk's outputs by name. The constants are `observations`, `actions`, `returns`, `advantages`,
    `old_log_probs`, `old_values`, the `extras` that `Method.process` attached, PPO's present `clip_range`, a `seed`
    for `keras.random`, and under `sample_share` each sample's `importance`.
    """

    observations: Tensor = None  # uint8, unless `Method.change` made floats of them
    features: Tensor = None
    logits: Tensor = None
    values: Tensor = None
    actions: Tensor = None
    returns: Tensor = None
    advantages: Tensor = None  # standardised
    old_log_probs: Tensor = None  # of the actions, when they were chosen
    old_values: Tensor = None
    layers: Any = None
    seed: Any = None  # each draw differs, and a run repeats
    _calls: Any = dataclasses.field(default=None, repr=False)
    importance: Tensor = None  # it makes up for the sample's chance
    extras: Any = None
    clip_range: Tensor = None

    def replace(self, **changes: Tensor) -> "Minibatch":
        """A copy with other constants."""
        return dataclasses.replace(self, **changes)

    def forward(self, observations: Tensor) -> Forward:
        """The `logits`, `values`, `features` and `layers` of another pass, on bytes or on floats from 0 to 255."""
        return self._calls.forward(observations)

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and values of other features, which may have more leading axes."""
        return self._calls.heads(features)

    def ppo_terms(self, logits: Tensor, values: Tensor) -> Any:
        """`policy_loss`, `value_loss` and `policy_entropy`, had the network given these."""
        return self._calls.ppo_terms(self, logits, values)

    def mean(self, term: Tensor) -> Tensor:
        """The mean of a term with a row per sample, in which each sample counts by its `importance`."""
        from keras import ops

        term = ops.cast(term, "float32")
        if self.importance is None or tuple(term.shape[:1]) != tuple(self.importance.shape):
            return ops.mean(term)
        return ops.mean(self.importance * ops.mean(ops.reshape(term, (term.shape[0], -1)), axis=1))

    def log(self, name: str, value: Tensor) -> None:
        """Logs the mean of `value` without training on it."""
        self._calls.log(name, self.mean(value))


class Method:
    """Override any of these, and pass an instance as `train(method=...)`.

    `transform`, `change` and `loss` are compiled: write them in `keras.ops`, and keep what they must see change in a
    `keras.Variable`. Keras layers and variables among the attributes are the method's own. They are trained if they
    are trainable, and saved. Set `per_sample = True` if no sample's loss depends on the others: a minibatch is then
    split into microbatches, which is faster on a CPU and fits a smaller GPU.

    `requests` names more for the `extras` of each rollout and minibatch. "next_observations" are what each step led to,
    an episode's last frame included. The true state before each step is "player", "monsters", "tiles" and "symbols",
    and each of those has a form such as "next_player" too.
    """

    per_sample = False
    requests: Sequence[str] = ()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        warn_of_near_misses(cls, Method)

    def build(self, settings: Settings, model: "keras.Model") -> None:
        """Makes and builds the method's layers, or raises `SettingsError`. `model` is the network.

        Here and in the hooks that are not compiled, its variables hold the current weights and may be assigned.
        Layers that are frozen here are not trained.
        """

    def begin_update(self, rng: np.random.Generator) -> None:
        """Called before each rollout, and may assign the variables. `rng` draws the same on every rank."""

    def transform(self, observations: Tensor, seed: Any) -> Tensor:
        """What the network is shown, both when acting and when learning. Floats are from 0 to 255."""
        return observations

    def choose_actions(self, logits: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
        """An action for each row of logits during training, in NumPy. `progress` rises from 0 to 1 over the run.

        It is given some of the environments at a time, perhaps on several threads, so it must keep no state.
        """
        return np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)

    def process(self, rollout: Rollout, trainer: "Trainer") -> Rollout:
        """The rollout to learn from, as `rollout.replace(...)`. Its advantages are not yet worked out."""
        return rollout

    def change(self, minibatch: Minibatch) -> Minibatch:
        """The minibatch to learn from, as `minibatch.replace(...)`."""
        return minibatch

    def loss(self, minibatch: Minibatch) -> Mapping[str, Tensor]:
        """Terms whose means are added to PPO's loss, and logged.

        Give a term a row for each sample. Under `sample_share` the samples have weights, so a single number is
        refused unless it comes from `minibatch.mean` or does not depend on the samples.
        `policy_loss`, `value_loss` and `policy_entropy` replace PPO's own, and keep their coefficients.
        A non-trainable variable may be assigned here. That takes effect once for each gradient step.
        """
        return {}

    def learn(self, rollout: Rollout, trainer: "Trainer") -> None:
        """Called after PPO's epochs, for more with `trainer.fit`. The rollout now has its advantages and returns.

        With `ppo_epochs=0`, all learning is left to this hook.
        """

    def end_update(self, metrics: Mapping[str, float]) -> Mapping[str, float] | None:
        """Called after each update, and may assign the variables. Returns any more scalars to log."""
        return None

    def play(
        self,
        observations: np.ndarray,
        forward: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
        rngs: Sequence[np.random.Generator],
    ) -> np.ndarray:
        """The logits that the agent plays by when it is evaluated, in plain Python.

        `forward` gives the network's logits and values for as many observations. Each row's episode has a generator.
        `enjoy --method` and `load_agent(method=)` then need the method again.
        """
        return forward(observations)[0]

    def get_state(self) -> Any:
        """What resuming needs beside the variables, as plain data and NumPy arrays. Each rank keeps its own."""
        return None

    def set_state(self, state: Any) -> None:
        """Continues from what `get_state` returned."""


class WithExtraLoss(Method):
    """`train(extra_loss=...)` as a method. It is another method, with that term added to its loss."""

    def __init__(self, method: Method, extra_loss: Callable[[Minibatch], Tensor]) -> None:
        hooks = {name: getattr(method, name) for name, hook in vars(Method).items() if inspect.isfunction(hook)}
        self._method_loss, self._extra_loss = hooks.pop("loss"), extra_loss
        vars(self).update(hooks, requests=method.requests)
        self._attributes = vars(method)  # the trainer looks for a method's layers among its attributes

    def loss(self, minibatch: Minibatch) -> Mapping[str, Tensor]:
        terms = returned(self._method_loss(minibatch), Mapping, "loss", "a dict of named terms")
        if "extra_loss" in terms:
            raise SettingsError("a method's loss has a term 'extra_loss', which is already the name of a loss term")
        return {**terms, "extra_loss": self._extra_loss(minibatch)}


def returned(value: Any, kind: type, hook: str, expected: str) -> Any:
    if not isinstance(value, kind):
        raise SettingsError(f"a method's {hook} must return {expected}, not {type(value).__name__}")
    return value
