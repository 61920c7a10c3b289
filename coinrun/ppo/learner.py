"""The weights, and the gradient steps that all ranks take on them together."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from keras import ops, tree

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.network import Network
from coinrun.nets.weights import joined
from coinrun.ppo import losses, sampling
from coinrun.ppo.descent import Descent
from coinrun.ppo.hooks import ExtraLoss
from coinrun.ppo.method import Method
from coinrun.ppo.objective import Microbatch, Objective
from coinrun.settings.settings import Settings

_MICROBATCH_ACTIVATIONS = 2**24  # a CPU works through a minibatch in microbatches of about this many numbers


class Samples(NamedTuple):
    """A rollout on the device, step-major."""

    observations: Tensor
    targets: losses.Targets
    starts: Tensor
    states: Tensor  # the LSTM's, before the first step
    importance: Tensor = None  # if only some are learnt from, the inverse of each one's chance
    advantages: Tensor = None  # if they are not the returns less the values
    extras: Any = None  # a method's arrays, by name


class Learner:
    """A minibatch makes one vector: its gradient, the change in the running statistics, and its loss terms.

    Everything in it may be averaged, over a minibatch's microbatches and then over ranks.
    """

    def __init__(
        self, settings: Settings, network: Network, method: Method | None = None, extra_loss: ExtraLoss | None = None
    ) -> None:
        """It starts from the weights that the network's model holds."""
        self.network, self._settings, self._backend = network, settings, network.backend
        self.objective = Objective(settings, network, method, extra_loss)
        self.variables = self.objective.variables
        self.set_vectors(self.variables.weights.read(), self.variables.statistics.read())
        self.term_names: tuple[str, ...] = ()
        self.masks = self._backend.place(np.ones(network.masks.size, np.float32))
        # A power of two near this keeps a CPU's work in its cache. On a GPU, `training.memory` sets it.
        self.largest_microbatch = 2 ** max(_MICROBATCH_ACTIVATIONS // network.activations, 1).bit_length()
        convolves = network.convolves or not self.objective.is_plain
        self._act = self._backend.compile(self._acting, convolves)
        self._accumulate = self._backend.compile(self._accumulating, convolves)
        self.descent = Descent(settings, self.variables.weights, self._backend, convolves)

    def prepare(self, steps: int, sequences: int, extras: Mapping[str, np.ndarray] | None = None) -> None:
        """Traces the loss of a minibatch of this shape. Its terms decide the vector's size."""
        names: list[str] = []

        def terms_of(
            importance: Tensor, microbatch: Microbatch, scheduled: Tensor, weights: Tensor, *rest: Tensor
        ) -> Any:
            scope = self.objective.scope(self.variables.weights.split(weights), *rest)
            terms = self.objective.loss(scope, microbatch._replace(importance=importance), scheduled)[1]
            names[:] = terms
            return list(terms.values())

        count = steps * sequences
        column = _stand_in(count)
        old = losses.Targets(_stand_in(count, dtype="int32"), column, column, column)
        observations = _stand_in(count, *self.network.observation_shape, dtype="uint8")
        attached = {name: _stand_in(count, *it.shape[2:], dtype=it.dtype.name) for name, it in (extras or {}).items()}
        microbatch = Microbatch(
            observations, old, column, _stand_in(sequences, self.network.state_size), column, column, attached
        )
        seed = _stand_in(2, dtype=self.objective.seed_dtype)
        flow = self._backend.trace(
            terms_of, column, microbatch, _stand_in(2), self.weights, self.statistics, self.masks, seed
        )
        for name, is_biased in zip(names, sampling.lost_importance(flow, len(tree.flatten(microbatch))), strict=True):
            if is_biased and self._settings.sample_share < 1:
                raise SettingsError(
                    f"the term {name!r} depends on the samples but has no row for each, so it would lose the weights "
                    f"that --sample-share {self._settings.sample_share:g} gives them: return a row per sample, take "
                    "the mean with minibatch.mean, or train with --sample-share 1"
                )
        self.descent.decay_only(self.objective.is_trained)
        self.term_names = (*names, "l2_loss")
        self.vector_size = self.variables.weights.size + self.variables.statistics.size + len(names)
        self._zeros = self._backend.place(np.zeros(self.vector_size, np.float32))

    def set_vectors(self, weights: np.ndarray, statistics: np.ndarray) -> None:
        self.weights, self.statistics = map(self._backend.place, (weights, statistics))

    def redraw_dropout(self, rng: np.random.Generator) -> None:
        self.masks = self._backend.place(self.network.draw_masks(rng))

    def method_arrays(self) -> list[np.ndarray]:
        weights = self.variables.weights.split(np.asarray(self.weights))
        statistics = self.variables.statistics.split(np.asarray(self.statistics))
        return weights[len(self.network.weights.shapes) :] + statistics[len(self.network.statistics.shapes) :]

    def draw_seed(self, rng: np.random.Generator | None) -> np.ndarray | None:
        """The state of a `keras.random.SeedGenerator`, if a user's code may need one."""
        if self.objective.is_plain or rng is None:
            return None
        return rng.integers(2**30, size=2).astype(self.objective.seed_dtype)

    def act(self, observations: Tensor, state: Tensor, starts: Tensor, seed: Tensor = None) -> tuple[Tensor, Tensor]:
        """Each observation's logits with its value beside them, and the next LSTM state."""
        return self._act(self.weights, self.statistics, self.masks, observations, state, starts, seed)

    def microbatch_size(self, minibatch: int) -> int:
        """Samples to work on at once. Batch statistics and most users' losses need the whole minibatch."""
        return minibatch if self.objective.mixes_samples else min(minibatch, self.largest_microbatch)

    def gradient(
        self,
        samples: Samples,
        indices: np.ndarray,
        scheduled: tuple[float, float],
        abandon: Callable[[], bool],
        rng: np.random.Generator | None = None,
    ) -> Tensor:
        """The vector of the minibatch at `indices`, which has a row per step and a column per sequence.

        `scheduled` holds the clip range and the entropy's coefficient.
        """
        steps, sequences = indices.shape
        width = max(self.microbatch_size(indices.size) // steps, 1)
        parameters = (self.weights, self.statistics, self.masks)
        vector, scalars = self._zeros, np.array(scheduled, np.float32)
        for start in range(0, sequences, width):
            if abandon():
                break
            microbatch = indices[:, start : start + width]
            vector = self._accumulate(vector, *parameters, samples, indices, microbatch, scalars, self.draw_seed(rng))
        return vector

    def apply(self, vector: Tensor, rate: float) -> Tensor:
        """Takes one step, and returns the loss terms from before it."""
        self.weights, self.statistics, terms = self.descent.step(self.weights, self.statistics, vector, rate)
        return terms

    def _acting(self, weights: Tensor, statistics: Tensor, masks: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        scope = self.objective.scope(self.variables.weights.split(weights), statistics, masks, inputs[-1])
        outputs = self.objective.act(scope, *inputs[:-1])
        return ops.concatenate([outputs.logits, outputs.values[:, None]], axis=1), outputs.state

    def _accumulating(
        self,
        vector: Tensor,
        weights: Tensor,
        statistics: Tensor,
        masks: Tensor,
        samples: Samples,
        minibatch: Tensor,
        indices: Tensor,
        scheduled: Tensor,
        seed: Tensor,
    ) -> Tensor:
        def pick(column: Tensor, rows: Tensor = indices) -> Tensor:
            return ops.take(column, ops.reshape(rows, (-1,)), axis=0)

        old = losses.Targets(*map(pick, samples.targets))
        raw = samples.targets.returns - samples.targets.values if samples.advantages is None else samples.advantages
        # A minibatch that was drawn by the size of the advantages is no fair sample of them.
        advantages = losses.standardised(pick(raw), pick(raw, minibatch) if samples.importance is None else raw)
        state = pick(samples.states, indices[0]) if self.network.state_size else None
        importance = None if samples.importance is None else pick(samples.importance)
        extras = {name: pick(column) for name, column in (samples.extras or {}).items()}
        microbatch = Microbatch(
            pick(samples.observations), old, advantages, state, pick(samples.starts), importance, extras
        )

        def loss(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            scope = self.objective.scope(weights, statistics, masks, seed)
            total, terms = self.objective.loss(scope, microbatch, scheduled)
            following = joined([scope.get_current_value(each) for each in self.variables.statistics.variables])
            return total, [following - statistics, *terms.values()]  # a mean of no change is exact

        gradients, rest = self._backend.differentiate(loss, self.variables.weights.split(weights))
        return vector + joined([*gradients, *rest]) * (indices.shape[1] / minibatch.shape[1])


def _stand_in(*shape: int, dtype: str = "float32") -> np.ndarray:
    """An array that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
