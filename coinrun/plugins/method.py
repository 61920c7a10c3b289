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
    """The tensors of one gradient step, as a `Method`'s compiled hooks and `train(extra_loss=...)` receive them.

    Except for `clip_range` and `seed`, each tensor has a row for each sample. `features`, `logits`, `values` and
    `layers` are the network's outputs for the observations, after `Method.transform`. Gradients flow through those
    four, and everything else is constant. They are None in `Method.change`, which comes before the network.

    Attributes:
        observations: The observations, as uint8 unless `Method.change` has made floats of them.
        features: The vector that the policy and value heads read.
        logits: The policy's logits.
        values: The value estimates.
        layers: A dict of the outputs of a built-in trunk's layers, by name.
        actions: The actions that were taken.
        returns: The targets of the value function.
        advantages: The standardised advantages.
        old_log_probs: The log-probabilities of the actions when they were chosen.
        old_values: The value estimates from the rollout.
        extras: A dict of what `Method.process` attached to the rollout, and what `Method.requests` asked for.
        importance: Each sample's importance weight if `sample_share` is below 1, and otherwise None.
        clip_range: PPO's current clip range.
        seed: The seed to pass to the functions of `keras.random`. Each use gives new numbers, and the run stays
            reproducible.

    Example:
        from keras import ops

        import coinrun


        def feature_penalty(minibatch):
            minibatch.log("mean_value", minibatch.values)
            return 0.01 * ops.square(minibatch.features)


        settings = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=256)
        coinrun.train(settings, extra_loss=feature_penalty)
    """

    observations: Tensor = None
    features: Tensor = None
    logits: Tensor = None
    values: Tensor = None
    actions: Tensor = None
    returns: Tensor = None
    advantages: Tensor = None
    old_log_probs: Tensor = None
    old_values: Tensor = None
    layers: Any = None
    seed: Any = None
    _calls: Any = dataclasses.field(default=None, repr=False)
    importance: Tensor = None
    extras: Any = None
    clip_range: Tensor = None

    def replace(self, **changes: Tensor) -> "Minibatch":
        """Returns a copy with some fields replaced. `Method.change` may replace any but the network's outputs."""
        return dataclasses.replace(self, **changes)

    def forward(self, observations: Tensor) -> Forward:
        """Runs the network on other observations, such as augmented ones. Gradients flow through the results.

        Args:
            observations: A batch of observations, as uint8 or as floats from 0 to 255.

        Returns:
            An object with the attributes `logits`, `values`, `features` and `layers`. It also unpacks as the tuple
            `(logits, values, features)`.
        """
        return self._calls.forward(observations)

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Runs only the policy and value heads.

        Args:
            features: Feature vectors, which may have further leading axes.

        Returns:
            The logits and the values.
        """
        return self._calls.heads(features)

    def ppo_terms(self, logits: Tensor, values: Tensor) -> Any:
        """Computes PPO's loss terms for this minibatch from other network outputs.

        Args:
            logits: The logits to use in place of the network's.
            values: The values to use in place of the network's.

        Returns:
            A named tuple that has `policy_loss`, `value_loss` and `policy_entropy`.
        """
        return self._calls.ppo_terms(self, logits, values)

    def mean(self, term: Tensor) -> Tensor:
        """Returns the mean of a term that has a row for each sample, weighting the samples by their `importance`."""
        from keras import ops

        term = ops.cast(term, "float32")
        if self.importance is None or tuple(term.shape[:1]) != tuple(self.importance.shape):
            return ops.mean(term)
        return ops.mean(self.importance * ops.mean(ops.reshape(term, (term.shape[0], -1)), axis=1))

    def log(self, name: str, value: Tensor) -> None:
        """Logs the mean of `value` under `name`, without adding it to the loss."""
        self._calls.log(name, self.mean(value))


class Method:
    """The base class for changes to the training algorithm, such as an auxiliary loss or a data augmentation.

    Subclass it, override the hooks that you need, and pass an instance as `train(method=...)`. `build` runs once. Each
    update then calls `begin_update`, collects a rollout, calls `process`, runs PPO's epochs, and calls `learn` and
    `end_update`. In those epochs, each minibatch goes through `change`, `transform`, the network and `loss`.

    `transform`, `change` and `loss` are compiled, so write them with `keras.ops`. They see a Python value only as it
    was when they were compiled, so keep anything that changes during training in a `keras.Variable`. The other hooks
    are ordinary Python, and may assign to the variables of the network and of the method.

    Keras layers and variables that you store as attributes are saved in checkpoints, and are trained if they are
    trainable. docs/extending.md is a guide to writing a method.

    Attributes:
        per_sample: Set this to True if no sample's loss depends on the other samples in its minibatch. A minibatch can
            then be processed in smaller pieces, which is faster on a CPU and needs less GPU memory.
        requests: A tuple that names further data to put in the `extras` of each rollout and minibatch.
            `"next_observations"` is the observation that each step led to, including the last frame of an episode.
            `"player"`, `"monsters"`, `"tiles"` and `"symbols"` (the centred symbolic observation) are the game's true
            state before each step. With the prefix `next_`, as in `"next_player"`, they are the state after it.

    Example:
        from keras import ops

        import coinrun


        class SmallLogits(coinrun.Method):
            def loss(self, minibatch):
                return {"logit_penalty": 0.01 * ops.square(minibatch.logits)}


        settings = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=256)
        coinrun.train(settings, method=SmallLogits())
    """

    per_sample = False
    requests: Sequence[str] = ()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        warn_of_near_misses(cls, Method)

    def build(self, settings: Settings, model: "keras.Model") -> None:
        """Creates and builds the method's own layers and variables, before training starts.

        Args:
            settings: The run's `Settings`. Raise `SettingsError` if the method cannot work with them.
            model: The agent's Keras model. Here and in every hook that is not compiled, its variables hold the current
                weights, and you may assign to them. Layers that you freeze here are not trained.
        """

    def begin_update(self, rng: np.random.Generator) -> None:
        """Is called before each rollout. It may assign to variables.

        Args:
            rng: A NumPy generator that gives the same numbers on every rank.
        """

    def transform(self, observations: Tensor, seed: Any) -> Tensor:
        """Changes the observations before the network sees them in training, both when acting and when learning.

        Args:
            observations: A batch of observations.
            seed: The seed to pass to the functions of `keras.random`.

        Returns:
            The new observations, as uint8 or as floats from 0 to 255.
        """
        return observations

    def choose_actions(self, logits: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
        """Chooses the actions of a training rollout, in NumPy. By default it samples from the policy.

        It is called for some of the environments at a time, possibly on several threads, so it must keep no state.

        Args:
            logits: The network's logits, with a row for each environment.
            progress: The fraction of the run that is done, from 0 to 1.
            rng: The NumPy generator to use for random choices.

        Returns:
            An integer action for each row.
        """
        return np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)

    def process(self, rollout: Rollout, trainer: "Trainer") -> Rollout:
        """Changes a rollout before PPO learns from it, for example to add an intrinsic reward.

        Args:
            rollout: The `Rollout`. Its advantages and returns have not been computed yet.
            trainer: A `Trainer`, which can run the method's own functions on the rollout.

        Returns:
            The rollout to learn from, usually made with `rollout.replace(...)`.
        """
        return rollout

    def change(self, minibatch: Minibatch) -> Minibatch:
        """Changes a minibatch before the network runs on it, for example to mix its samples.

        Args:
            minibatch: The `Minibatch`. Its `features`, `logits`, `values` and `layers` are still None.

        Returns:
            The minibatch to learn from, usually made with `minibatch.replace(...)`.
        """
        return minibatch

    def loss(self, minibatch: Minibatch) -> Mapping[str, Tensor]:
        """Computes further loss terms. The mean of each term is added to PPO's loss, and logged under its name.

        Give each term a row for each sample, and let the trainer take the mean. When `sample_share` is below 1 the
        samples have importance weights, which a mean of your own would lose. A term that is a single number is then an
        error, unless it comes from `minibatch.mean` or does not depend on the samples.

        You may assign to a non-trainable variable here, such as a running average. The assignment takes effect once for
        each gradient step.

        Args:
            minibatch: The `Minibatch`, with the network's outputs.

        Returns:
            A dict from names to terms. A term named `policy_loss`, `value_loss` or `policy_entropy` replaces PPO's own
            term of that name, and is multiplied by the same coefficient.
        """
        return {}

    def learn(self, rollout: Rollout, trainer: "Trainer") -> None:
        """Is called after PPO's epochs, for any further training with `trainer.fit`.

        With `ppo_epochs=0`, PPO's own update is skipped and all learning is left to this hook.

        Args:
            rollout: The `Rollout`, which now has its advantages and returns.
            trainer: A `Trainer`.
        """

    def end_update(self, metrics: Mapping[str, float]) -> Mapping[str, float] | None:
        """Is called after each update. It may assign to variables.

        Args:
            metrics: The update's logged values, by name.

        Returns:
            A dict of further numbers to log, or None.
        """
        return None

    def play(
        self,
        observations: np.ndarray,
        forward: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
        rngs: Sequence[np.random.Generator],
    ) -> np.ndarray:
        """Changes how the agent acts when it is evaluated, for example to average over augmentations. It uses NumPy.

        If you override it, the agent needs the method whenever it is loaded, so pass the method again to
        `coinrun enjoy --method` or `load_agent(method=...)`.

        Args:
            observations: A batch of observations.
            forward: A function that takes a batch of the same shape, and returns the network's logits and values.
            rngs: A NumPy generator for each row, which belongs to that row's episode.

        Returns:
            The logits from which the actions are chosen.
        """
        return forward(observations)[0]

    def get_state(self) -> Any:
        """Returns anything that resuming a run needs besides the Keras variables, as plain data and NumPy arrays.

        Each rank saves its own state. If you override this, override `set_state` too.
        """
        return None

    def set_state(self, state: Any) -> None:
        """Restores a state that `get_state` returned, when a run is resumed."""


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
