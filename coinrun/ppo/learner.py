"""The weights, and the gradient steps that all ranks take on them together."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.network import Network
from coinrun.nets.weights import Pass, flat, joined
from coinrun.ppo import adam, losses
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


class Learner:
    """A minibatch makes one vector: its gradient, the change in the running statistics, and its loss terms.

    Everything in it may be averaged, over a minibatch's microbatches and then over ranks.
    """

    def __init__(
        self,
        settings: Settings,
        network: Network,
        backend: Backend,
        method: Method | None = None,
        extra_loss: ExtraLoss | None = None,
    ) -> None:
        self.network = network
        self.objective = Objective(settings, network, method, extra_loss)
        self._settings, self._backend = settings, backend
        # A power of two near this keeps a CPU's work in its cache. On a GPU, `training.memory` sets it.
        self.largest_microbatch = 2 ** max(_MICROBATCH_ACTIVATIONS // network.activations, 1).bit_length()
        self.masks = backend.place(np.ones(network.masks.size, np.float32))
        self._decay_mask = backend.place(self.objective.weights.decay_mask())
        convolves = network.convolves or not self.objective.is_plain
        self._act = backend.compile(self._acting, convolves)
        self._accumulate = backend.compile(self._accumulating, convolves)
        self._apply = backend.compile(self._applying, convolves)

    def prepare(self, steps: int, sequences: int) -> None:
        """Finds which terms the loss of a minibatch of this shape has, since they decide the vector's size."""
        names = list(losses.Terms._fields)

        def note_names(weights: Tensor, statistics: Tensor, microbatch: Microbatch, clip: Tensor, seed: Tensor) -> None:
            run = self._pass(self.objective.weights.split(weights), statistics, self.masks)
            names[:] = self.objective.loss(run, microbatch, clip, seed)[1]

        if self._settings.network or not self.objective.is_plain:
            count = steps * sequences
            column = _stand_in(count)
            old = losses.Targets(_stand_in(count, dtype="int32"), column, column, column)
            observations = _stand_in(count, *self.network.observation_shape, dtype="uint8")
            microbatch = Microbatch(observations, old, column, _stand_in(sequences, self.network.state_size), column)
            vectors = _stand_in(self.objective.weights.size), _stand_in(self.objective.statistics.size)
            self._backend.trace(
                note_names, *vectors, microbatch, _stand_in(), _stand_in(2, dtype=self.objective.seed_dtype)
            )
        self.term_names = (*names, "l2_loss")
        self.vector_size = self.objective.weights.size + self.objective.statistics.size + len(names)
        self._zeros = self._backend.place(np.zeros(self.vector_size, np.float32))

    def start_from(self, weights: np.ndarray, statistics: np.ndarray, saved_adam: dict[str, Any] | None = None) -> None:
        self.weights, self.statistics = map(self._backend.place, (weights, statistics))
        saved = saved_adam or {"count": 0, "moments": [np.zeros_like(weights)] * 2}
        self.adam: dict[str, Any] = {
            "count": saved["count"],
            "moments": tuple(map(self._backend.place, saved["moments"])),
        }

    def redraw_dropout(self, rng: np.random.Generator) -> None:
        self.masks = self._backend.place(self.network.masks.initial(rng))

    @contextlib.contextmanager
    def lending_variables(self) -> Iterator[None]:
        """Inside, the method's variables hold their values. What is assigned to them is kept."""
        own = (self.objective.method_weights, self.objective.method_statistics)
        if not any(own):
            yield
            return
        for variable, array in zip([*own[0], *own[1]], self.method_arrays(), strict=True):
            variable.assign(array)
        yield
        weights, statistics = ([variable.numpy() for variable in variables] for variables in own)
        self.weights = self._backend.place(flat([np.asarray(self.weights)[: self.network.weights.size], *weights]))
        kept = np.asarray(self.statistics)[: self.network.statistics.size]
        self.statistics = self._backend.place(flat([kept, *statistics]))

    def method_arrays(self) -> list[np.ndarray]:
        weights = self.objective.weights.split(np.asarray(self.weights))
        statistics = self.objective.statistics.split(np.asarray(self.statistics))
        return weights[len(self.network.weights.parts) :] + statistics[len(self.network.statistics.parts) :]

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
        clip: float,
        abandon: Callable[[], bool],
        rng: np.random.Generator | None = None,
    ) -> Tensor:
        """The vector of the minibatch at `indices`, which has a row per step and a column per sequence."""
        steps, sequences = indices.shape
        width = max(self.microbatch_size(indices.size) // steps, 1)
        parameters = (self.weights, self.statistics, self.masks)
        vector, clips = self._zeros, np.array([clip], np.float32)
        for start in range(0, sequences, width):
            if abandon():
                break
            microbatch = indices[:, start : start + width]
            vector = self._accumulate(vector, *parameters, samples, indices, microbatch, clips, self.draw_seed(rng))
        return vector

    def apply(self, vector: Tensor, rate: float) -> Tensor:
        """Takes one Adam step, and returns the loss terms from before it."""
        count = self.adam["count"] + 1
        step_size = np.array([adam.step_size(rate, count)], np.float32)
        self.weights, *moments, self.statistics, terms = self._apply(
            self.weights, *self.adam["moments"], self.statistics, vector, self._decay_mask, step_size
        )
        self.adam = {"count": count, "moments": tuple(moments)}
        return terms

    def _pass(self, weights: list[Tensor], statistics: Tensor, masks: Tensor) -> Pass:
        return Pass(weights, self.objective.statistics.split(statistics), self.network.masks.split(masks), True)

    def _acting(self, weights: Tensor, statistics: Tensor, masks: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.objective.act(self._pass(self.objective.weights.split(weights), statistics, masks), *inputs)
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
        clip: Tensor,
        seed: Tensor,
    ) -> Tensor:
        def pick(column: Tensor, rows: Tensor = indices) -> Tensor:
            return ops.take(column, ops.reshape(rows, (-1,)), axis=0)

        old = losses.Targets(*map(pick, samples.targets))
        population = pick(samples.targets.returns, minibatch) - pick(samples.targets.values, minibatch)
        advantages = losses.standardised(old.returns - old.values, population)
        state = pick(samples.states, indices[0]) if self.network.state_size else None
        microbatch = Microbatch(pick(samples.observations), old, advantages, state, pick(samples.starts))

        def loss(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            run = self._pass(weights, statistics, masks)
            total, terms = self.objective.loss(run, microbatch, clip[0], seed)
            return total, [joined(run.statistics) - statistics, *terms.values()]  # a mean of no change is exact

        gradients, rest = self._backend.differentiate(loss, self.objective.weights.split(weights))
        return vector + joined([*gradients, *rest]) * (indices.shape[1] / minibatch.shape[1])

    def _applying(
        self,
        weights: Tensor,
        first: Tensor,
        second: Tensor,
        statistics: Tensor,
        vector: Tensor,
        decay_mask: Tensor,
        step_size: Tensor,
    ) -> tuple[Tensor, ...]:
        gradient_end = self.objective.weights.size
        statistics_end = gradient_end + self.objective.statistics.size
        decayed = weights * decay_mask  # the gradient of the L2 term
        gradient = vector[:gradient_end] + self._settings.l2_weight * decayed
        gradient = adam.clipped_by_norm(gradient, self._settings.max_grad_norm)
        terms = joined([vector[statistics_end:], ops.sum(ops.square(decayed)) / 2])
        stepped = adam.step(weights, first, second, gradient, step_size[0])
        return *stepped, statistics + vector[gradient_end:statistics_end], terms


def _stand_in(*shape: int, dtype: str = "float32") -> np.ndarray:
    """An array that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
