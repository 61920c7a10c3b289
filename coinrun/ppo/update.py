"""One update of PPO: play a rollout, then take gradient steps on it together with the other ranks."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from keras import ops

from coinrun.errors import SettingsError, TrainingError
from coinrun.plugins.method import returned
from coinrun.plugins.rollout import checked
from coinrun.plugins.trainer import Trainer
from coinrun.ppo import sampling
from coinrun.ppo.episodes import EpisodeLog
from coinrun.ppo.fit import UpdateContext, fit
from coinrun.ppo.learner import Learner
from coinrun.ppo.memory import largest_microbatch
from coinrun.ppo.method_runner import MethodRunner
from coinrun.ppo.objective import PPOLoss, check_metric_name, with_logged
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.rollouts import Rollouts
from coinrun.ppo.samples import Samples
from coinrun.ppo.schedules import Schedules
from coinrun.ppo.state import TrainingState
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.settings import minibatch_size

Metrics = dict[str, float]


class PPO:
    """Takes one training state to the next. All that it holds itself is compiled functions."""

    def __init__(self, learner: Learner, ranks: Ranks, schedules: Schedules, gpu_bytes: int | None) -> None:
        self._learner, self._ranks, self._schedules, self._gpu_bytes = learner, ranks, schedules, gpu_bytes
        self._settings = learner.settings
        self._is_finite = learner.backend.compile(lambda weights: ops.all(ops.isfinite(weights)))
        self.method = MethodRunner(learner, ranks, gpu_bytes)
        # Tracing the loss now finds a user's mistakes before any file moves. But it may need a rollout's extras.
        is_traced_now = self._settings.ppo_epochs and not (self.method.has("process") or learner.method.requests)
        self._loss = self._traced_loss(Samples.blank(learner, ranks.envs)) if is_traced_now else None
        self.network_mixes_samples = (
            self._loss.network_mixes_samples if self._loss else bool(learner.network.statistics.size)
        )

    def update(self, state: TrainingState, rollouts: Rollouts, episodes: EpisodeLog) -> tuple[TrainingState, Metrics]:
        """The metrics are the same on every rank. If any rank wants to stop, all raise `Abandoned`."""
        method, trainer, context = self.method, Trainer(self.method), self._context(state)
        method.begin(context._replace(rng=self._generator(Purpose.PHASES, state)))
        state, _ = method.call(
            state, "begin_update", generator(self._settings.seed or 0, Purpose.METHOD, state.updates)
        )

        played = rollouts.collect(state, context.masks, self._generator(Purpose.ACTIONS, state))
        if method.has("process"):
            state, processed = method.call(state, "process", played.rollout, trainer)
            played = played._replace(rollout=checked(processed, played.rollout))
        played, samples = rollouts.with_targets(played)
        state, terms = self._fit(state, samples, played.rollout.advantages, context)

        state, answer = method.call(state, "learn", played.rollout, trainer)
        if answer is not None:
            raise SettingsError(
                "a method's learn must return None; to log values, use the loss terms of trainer.fit or return them "
                "from end_update"
            )
        state = state.replace(updates=state.updates + 1, step=state.step + self._ranks.plan.batch)
        state, metrics = self._end_update(state, episodes.record(played) | with_logged(terms, method.terms))
        self._require_finite(state, terms)
        return state, metrics

    def _fit(
        self, state: TrainingState, samples: Samples, advantages: np.ndarray, context: UpdateContext
    ) -> tuple[TrainingState, Metrics]:
        """PPO's epochs."""
        if not self._settings.ppo_epochs:
            return state, {}
        chances = None
        if self._settings.sample_share < 1:
            chances = sampling.chances(advantages.ravel())
            samples = samples._replace(importance=self._learner.backend.place((1 / chances).astype(np.float32)))
        self._loss = self._loss or self._traced_loss(samples)
        minibatches = self._minibatches(chances, self._generator(Purpose.SHUFFLE, state))
        return fit(state, self._loss, samples, minibatches, context)

    def _context(self, state: TrainingState) -> UpdateContext:
        left = 1 - state.step / self._settings.total_timesteps
        rate, clip, entropy = (schedule(left) for schedule in self._schedules)
        masks = self._learner.draw_masks(self._generator(Purpose.DROPOUT, state))
        return UpdateContext(self._ranks, rate, clip, entropy, masks, self._generator(Purpose.LOSS, state))

    def _generator(self, purpose: Purpose, state: TrainingState) -> np.random.Generator:
        return generator(self._settings.seed or 0, purpose, self._ranks.comm.rank, state.updates)

    def _traced_loss(self, samples: Samples) -> PPOLoss:
        steps = self._settings.num_steps if self._settings.is_recurrent else 1
        minibatch = np.zeros((steps, minibatch_size(self._settings, self._ranks.envs) // steps), np.int32)
        loss = PPOLoss(self._learner, samples, minibatch)
        loss.microbatch = largest_microbatch(self._learner, self._ranks, self._gpu_bytes, loss.passes, loss.needs_whole)
        return loss

    def _minibatches(self, chances: np.ndarray | None, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Indices of samples, with a column per sequence: a whole environment's with memory, else a single step."""
        settings, envs = self._settings, self._ranks.envs
        length = settings.num_steps if settings.is_recurrent else 1
        sequences = np.arange(settings.num_steps * envs, dtype=np.int32).reshape(length, -1)
        for _ in range(settings.ppo_epochs):
            if chances is not None:
                count = settings.num_minibatches * minibatch_size(settings, envs)
                sequences = sampling.draw_systematically(chances, count, rng).astype(np.int32)[None]
            yield from np.split(sequences[:, rng.permutation(sequences.shape[1])], settings.num_minibatches, axis=1)

    def _end_update(self, state: TrainingState, metrics: Metrics) -> tuple[TrainingState, Metrics]:
        if self._learner.variables.of_the_method:
            self.method.show(state)  # callbacks may read them too
        state, logged = self.method.call(state, "end_update", dict(metrics))
        logged = returned({} if logged is None else logged, Mapping, "end_update", "a dict of scalars, or None")
        for name in logged:
            check_metric_name(name)
        new = {name: float(value) for name, value in logged.items() if name not in metrics or metrics[name] != value}
        return state, with_logged(metrics, new)

    def _require_finite(self, state: TrainingState, terms: Metrics) -> None:
        broken = [name for name, value in terms.items() if not math.isfinite(value)]
        if broken or not np.asarray(self._is_finite(state.weights)):
            raise TrainingError(
                f"update {state.updates} made {broken[0] if broken else 'the weights'} NaN or infinite, so the run "
                "stops and its last checkpoint stays as it is; a lower --learning-rate may help"
            )
