"""The training loop, and the checkpoints that let it stop and go on exactly."""

import dataclasses
import math
import time
from typing import Any, NamedTuple

import numpy as np

from coinrun.cluster.interruption import Interruption
from coinrun.cluster.team import Team
from coinrun.errors import TrainingError
from coinrun.nets.agent import Agent
from coinrun.nets.backend import Backend
from coinrun.nets.network import Network
from coinrun.nets.policy import Policy
from coinrun.ppo.hooks import Extensions, Update
from coinrun.ppo.learner import Learner
from coinrun.ppo.update import PPO, Position
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.generators import Purpose, generator
from coinrun.training.plan import Plan, require_memory
from coinrun.training.recorder import Recorder
from coinrun.training.start import Start
from coinrun.training.validation import Validation, validate

_GROUPS_ON_A_GPU = 2


class _Boundary(NamedTuple):
    """The run between two updates. Training replaces its arrays and never changes them, so this costs little."""

    position: Position
    policy: Policy
    agent: Checkpoint  # without what resuming needs
    adam: dict[str, Any]
    replay: Any
    own: dict[str, Any]


class Training:
    def __init__(
        self, start: Start, plan: Plan, team: Team, network: Network, backend: Backend, extensions: Extensions
    ) -> None:
        settings = self._settings = start.settings
        self._start, self._team, self._callbacks = start, team, extensions.callbacks
        self._learner = Learner(settings, network, backend, extensions.extra_loss)
        if not backend.gpu:
            piece = self._learner.piece_size(max(plan.envs) * settings.num_steps // settings.num_minibatches)
            require_memory(team.local_size * piece * network.activations * 4, "a minibatch", "raise --num-minibatches")
        progress = start.progress or {}
        weights, statistics = self._first_weights(network)
        self._learner.start_from(weights, statistics, progress.get("adam"))
        self._policy = Policy(network, backend, self._learner.weights, self._learner.statistics)

        own = progress["ranks"][team.rank] if len(progress.get("ranks", ())) == team.size else None
        overlaps = backend.gpu and not network.statistics.parts  # batch norm acts on a rank's whole batch
        groups = len(own["groups"]) if own else settings.env_groups or (_GROUPS_ON_A_GPU if overlaps else 1)
        position = Position(progress.get("updates", 0), start.step)
        self._ppo = PPO(settings, plan, team, self._learner, backend, extensions, position, groups)
        if progress and self._ppo.replay:
            self._ppo.replay.set_state(progress["replay"])
        if own:
            self._ppo.set_state(own)
        self._boundary = self._mark_boundary(start.datapoints, None)

    @property
    def agent(self) -> Agent:
        return Agent(self._boundary.policy, self._settings)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._boundary.agent

    def run(self, recorder: Recorder | None, interruption: Interruption) -> None:
        """Trains until the run is finished, paused or interrupted, and saves it. Only the root has a recorder."""
        settings, team = self._settings, self._team
        first_update = saved_at = self._boundary.position.updates
        longest_update = 0.0
        while self._boundary.position.step < settings.total_timesteps:
            before, began = self._boundary.position, time.monotonic()
            metrics = self._ppo.update(interruption.is_wanted)
            if metrics is None:
                break
            updates, step = self._ppo.position
            self._require_finite(metrics)
            metrics["fps"] = (step - before.step) / (time.monotonic() - began)
            validation = None
            if _is_due(updates, settings.eval_interval) or (
                settings.eval_interval and step >= settings.total_timesteps
            ):
                validation = validate(self._current_policy(), settings, team, interruption.is_wanted)
                if validation is None:
                    break
                metrics |= validation.metrics

            self._boundary = self._mark_boundary([*self.checkpoint.datapoints, [step, metrics["rew_mean"]]], validation)
            if recorder:
                recorder.record(before.step, self.checkpoint, metrics, validation)
            answers = [callback(Update(updates, step, metrics, team.rank, self.agent)) for callback in self._callbacks]
            if _is_due(updates, settings.save_interval):
                self._save(recorder)
                saved_at = updates
            # The first update is slow with compiling, so it stands in only until there is a second.
            elapsed = time.monotonic() - began
            longest_update = elapsed if updates - first_update <= 2 else max(longest_update, elapsed)
            pause = any(answer is True for answer in answers) or updates - first_update == settings.stop_after
            pause |= bool(recorder and recorder.failure)
            if any(team.allgather(pause or interruption.would_overrun(longest_update))):
                break
        if self._boundary.position.updates != saved_at or not (saved_at or self._start.progress):
            self._save(recorder)

    def close(self) -> None:
        self._ppo.close()

    def _first_weights(self, network: Network) -> list[np.ndarray]:
        rng = generator(self._settings.seed or 0, Purpose.WEIGHTS)
        weights, statistics = (
            network.read(self._start.checkpoint) if self._start.checkpoint else (network.weights.initial(rng), None)
        )
        return self._team.broadcast([weights, network.statistics.initial(rng) if statistics is None else statistics])

    def _current_policy(self) -> Policy:
        return self._policy.with_weights(self._learner.weights, self._learner.statistics)

    def _require_finite(self, metrics: dict[str, float]) -> None:
        broken = [name for name in self._learner.term_names if not math.isfinite(metrics[name])]
        if broken or not np.isfinite(np.asarray(self._learner.weights)).all():
            raise TrainingError(
                f"update {self._ppo.position.updates} made {broken[0] if broken else 'the weights'} "
                "NaN or infinite, so the run stops and its last checkpoint stays as it is; "
                "a lower --learning-rate may help"
            )

    def _mark_boundary(self, datapoints: list[list[float]], validation: Validation | None) -> _Boundary:
        learner, ppo = self._learner, self._ppo
        agent = Checkpoint(
            args=self._start.args,
            art=self._start.art,
            weights=learner.network.weights.split(np.asarray(learner.weights)),
            statistics=learner.network.statistics.split(np.asarray(learner.statistics)),
            datapoints=datapoints,
            step=ppo.position.step,
            validation_score=validation.metrics["heldout_return"] if validation else None,
        )
        replay = ppo.replay.get_state() if ppo.replay else None
        return _Boundary(ppo.position, self._current_policy(), agent, learner.adam, replay, ppo.get_state())

    def _save(self, recorder: Recorder | None) -> None:
        boundary = self._boundary
        ranks = self._team.gather(boundary.own)
        progress = {
            "updates": boundary.position.updates,
            "adam": {"count": boundary.adam["count"], "moments": list(map(np.asarray, boundary.adam["moments"]))},
            "replay": boundary.replay,
            "ranks": ranks,
        }
        finished = boundary.position.step >= self._settings.total_timesteps
        if recorder:
            recorder.save(dataclasses.replace(boundary.agent, progress=None if finished else progress))


def _is_due(updates: int, interval: int) -> bool:
    return bool(interval) and updates % interval == 0
