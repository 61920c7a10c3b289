"""The weights, and the gradient steps that all ranks take on them together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.layers import Pass
from coinrun.nets.network import Network
from coinrun.nets.weights import joined
from coinrun.ppo import losses
from coinrun.ppo.hooks import Minibatch
from coinrun.runs.settings import Settings

_PIECE_ACTIVATIONS = 2**24  # a CPU works through a minibatch in pieces of about this many numbers


class Samples(NamedTuple):
    """A rollout on the device, step-major."""

    observations: Tensor
    targets: losses.Targets
    starts: Tensor
    states: Tensor  # the LSTM's, before the first step


class Learner:
    """A minibatch makes one vector: its gradient, the next running statistics, and its loss terms.

    Everything in it may be averaged, over the pieces of a minibatch and then over ranks.
    """

    def __init__(
        self,
        settings: Settings,
        network: Network,
        backend: Backend,
        extra_loss: Callable[[Minibatch], Tensor] | None = None,
    ) -> None:
        self.network = network
        self.term_names = (*losses.Terms._fields, *(["extra_loss"] if extra_loss else []), "l2_loss")
        self.vector_size = network.weights.size + network.statistics.size + len(self.term_names) - 1
        self._settings, self._backend, self._extra_loss = settings, backend, extra_loss
        self._decay_mask = backend.place(network.weights.decay_mask())
        self._act, self._apply = backend.compile(self._acting), backend.compile(self._applying)
        self._accumulate = backend.compile(self._accumulating)
        self._zeros = backend.place(np.zeros(self.vector_size, np.float32))
        self.masks = backend.place(np.ones(network.masks.size, np.float32))

    def start_from(self, weights: np.ndarray, statistics: np.ndarray, adam: dict[str, Any] | None = None) -> None:
        self.weights, self.statistics = map(self._backend.place, (weights, statistics))
        moments = adam["moments"] if adam else [np.zeros_like(weights)] * 2
        self.adam: dict[str, Any] = {
            "count": adam["count"] if adam else 0,
            "moments": tuple(map(self._backend.place, moments)),
        }

    def redraw_dropout(self, rng: np.random.Generator) -> None:
        self.masks = self._backend.place(self.network.masks.initial(rng))

    def act(self, observations: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """Each observation's logits with its value beside them, and the next LSTM state."""
        return self._act(self.weights, self.statistics, self.masks, observations, state, starts)

    def piece_size(self, minibatch: int) -> int:
        """Samples to work on at once. Batch statistics and a user's loss need the whole minibatch."""
        if self._backend.gpu or self.network.statistics.parts or self._extra_loss:
            return minibatch
        return min(minibatch, 2 ** max(_PIECE_ACTIVATIONS // self.network.activations, 1).bit_length())

    def gradient(self, samples: Samples, indices: np.ndarray, clip: float, abandon: Callable[[], bool]) -> Tensor:
        """The vector of the minibatch at `indices`, which has a row per step and a column per sequence."""
        steps, sequences = indices.shape
        width = max(self.piece_size(indices.size) // steps, 1)
        vector = self._zeros
        for start in range(0, sequences, width):
            if abandon():
                break
            piece = indices[:, start : start + width]
            vector = self._accumulate(
                vector, self.weights, self.statistics, self.masks, samples, indices, piece, np.array([clip], np.float32)
            )
        return vector

    def apply(self, vector: Tensor, rate: float) -> Tensor:
        """Takes one Adam step, and returns the loss terms from before it."""
        count = self.adam["count"] + 1
        step_size = np.array([losses.adam_step_size(rate, count)], np.float32)
        self.weights, *moments, self.statistics, terms = self._apply(
            self.weights, *self.adam["moments"], vector, self._decay_mask, step_size
        )
        self.adam = {"count": count, "moments": tuple(moments)}
        return terms

    def _pass(self, weights: list[Tensor], statistics: Tensor, masks: Tensor) -> Pass:
        return Pass(weights, self.network.statistics.split(statistics), self.network.masks.split(masks), True)

    def _acting(
        self, weights: Tensor, statistics: Tensor, masks: Tensor, observations: Tensor, state: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor]:
        outputs = self.network(
            self._pass(self.network.weights.split(weights), statistics, masks), observations, state, starts
        )
        return ops.concatenate([outputs.logits, outputs.values[:, None]], axis=1), outputs.state

    def _accumulating(
        self,
        vector: Tensor,
        weights: Tensor,
        statistics: Tensor,
        masks: Tensor,
        samples: Samples,
        minibatch: Tensor,
        piece: Tensor,
        clip: Tensor,
    ) -> Tensor:
        def pick(column: Tensor, indices: Tensor = piece) -> Tensor:
            return ops.take(column, ops.reshape(indices, (-1,)), axis=0)

        old = losses.Targets(*map(pick, samples.targets))
        population = pick(samples.targets.returns, minibatch) - pick(samples.targets.values, minibatch)
        advantages = losses.standardised(old.returns - old.values, population)
        observations, starts = pick(samples.observations), pick(samples.starts)
        state = pick(samples.states, piece[0]) if self.network.state_size else None

        def loss(weights: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            run = self._pass(weights, statistics, masks)
            outputs = self.network(run, observations, state, starts)
            terms = losses.ppo_terms(outputs.logits, outputs.values, old, advantages, clip[0])
            total = terms.policy_loss + self._settings.value_coeff * terms.value_loss
            total -= self._settings.entropy_coeff * terms.policy_entropy
            if not self._extra_loss:
                return total, [*run.statistics, *terms]
            batch = Minibatch(
                observations, outputs.features, outputs.logits, outputs.values, old.actions, old.returns, advantages
            )
            extra = ops.mean(self._extra_loss(batch))
            return total + extra, [*run.statistics, *terms, extra]

        gradients, rest = self._backend.differentiate(loss, self.network.weights.split(weights))
        return vector + joined([*gradients, *rest]) * (piece.shape[1] / minibatch.shape[1])

    def _applying(
        self, weights: Tensor, first: Tensor, second: Tensor, vector: Tensor, decay_mask: Tensor, step_size: Tensor
    ) -> tuple[Tensor, ...]:
        gradient_end = self.network.weights.size
        statistics_end = gradient_end + self.network.statistics.size
        decayed = weights * decay_mask  # the gradient of the L2 term
        gradient = vector[:gradient_end] + self._settings.l2_weight * decayed
        gradient = losses.clipped_by_norm(gradient, self._settings.max_grad_norm)
        terms = joined([vector[statistics_end:], ops.sum(ops.square(decayed)) / 2])
        return *losses.adam(weights, first, second, gradient, step_size[0]), vector[gradient_end:statistics_end], terms
