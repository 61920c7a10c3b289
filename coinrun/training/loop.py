"""The training loop, and the checkpoints that let it stop and go on exactly."""

import dataclasses
import math
import pickle
import time
from typing import Any, NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Interruption
from coinrun.errors import CheckpointError, SettingsError, TrainingError
from coinrun.nets.agent import Agent
from coinrun.nets.backend import Backend
from coinrun.nets.network import Network
from coinrun.nets.policy import Policy
from coinrun.nets.weights import flat
from coinrun.ppo.hooks import Hooks, Update
from coinrun.ppo.learner import Learner
from coinrun.ppo.rank_plan import RankPlan
from coinrun.ppo.update import PPO, Position
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.user_code import same_name
from coinrun.storage.checkpoint import Checkpoint, encode
from coinrun.training.memory import fit_microbatches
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
        self,
        start: Start,
        plan: RankPlan,
        comm: Communicator,
        network: Network,
        backend: Backend,
        hooks: Hooks,
        gpu_bytes: int | None,
    ) -> None:
        settings = self._settings = start.settings
        self._start, self._comm, self._callbacks = start, comm, hooks.callbacks
        self._learner = learner = Learner(settings, network, backend, hooks.method, hooks.extra_loss)
        steps = settings.num_steps if settings.use_lstm else 1
        learner.prepare(steps, plan.envs[comm.rank] * settings.num_steps // settings.num_minibatches // steps)
        budget = min(filter(None, (gpu_bytes, backend.memory_limit)), default=None)
        fit_microbatches(settings, learner, max(plan.envs), comm, budget, backend.resident)
        progress = start.progress or {}
        learner.start_from(*comm.broadcast(self._first_vectors()), progress.get("adam"))
        self._policy = Policy(network, backend, learner.weights, learner.statistics)

        ranks = progress.get("ranks", ())
        own = ranks[comm.rank] if len(ranks) == comm.size else None
        # Batch norm acts on a rank's whole batch, and a user's sampler expects one caller.
        overlaps = backend.resident and not network.mixes_samples and hooks.sampler is None
        groups = len(own["groups"]) if own else settings.env_groups or (_GROUPS_ON_A_GPU if overlaps else 1)
        position = Position(progress.get("updates", 0), start.step)
        self._ppo = PPO(settings, plan, comm, learner, backend, hooks, position, groups)
        if progress and self._ppo.replay:
            self._ppo.replay.set_state(progress["replay"])
        if own:
            self._ppo.set_state(own)
        elif ranks:
            self._ppo.inherit(ranks[0])
        self._boundary = self._mark_boundary(start.datapoints, None)
        _require_plain(self._boundary.own)

    @property
    def policy(self) -> Policy:
        return self._boundary.policy

    @property
    def agent(self) -> Agent:
        return Agent(self.policy, self._settings, self.checkpoint)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._boundary.agent

    def run(self, recorder: Recorder | None, interruption: Interruption) -> None:
        """Trains until the run is finished, paused or interrupted, and saves it. Only the root has a recorder."""
        settings, comm = self._settings, self._comm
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
            is_last = step >= settings.total_timesteps
            if _is_due(updates, settings.eval_interval) or (settings.eval_interval and is_last):
                validation = validate(self._current_policy(), settings, comm, interruption.is_wanted)
                if validation is None:
                    break
                metrics |= validation.metrics

            datapoints = [*self.checkpoint.datapoints, [step, metrics["rew_mean"]]]
            self._boundary = self._mark_boundary(datapoints, validation)
            if recorder:
                recorder.record(before.step, self.checkpoint, metrics, validation)
            answers = [callback(Update(updates, step, metrics, comm.rank, self.agent)) for callback in self._callbacks]
            if _is_due(updates, settings.save_interval):
                self._save(recorder)
                saved_at = updates
            # The first update is slow with compiling, so it stands in only until there is a second.
            elapsed = time.monotonic() - began
            longest_update = elapsed if updates - first_update <= 2 else max(longest_update, elapsed)
            pause = any(map(_says_stop, answers)) or updates - first_update == settings.stop_after
            pause |= bool(recorder and recorder.failure)
            if any(comm.allgather(pause or interruption.would_overrun(longest_update))):
                break
        if self._boundary.position.updates != saved_at or not (saved_at or self._start.progress):
            self._save(recorder)

    def close(self) -> None:
        self._ppo.close()

    def _first_vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """The network's weights and statistics, each followed by the method's."""
        network, objective, checkpoint = self._learner.network, self._learner.objective, self._start.checkpoint
        rng = generator(self._settings.seed or 0, Purpose.WEIGHTS)
        weights, statistics = network.read(checkpoint) if checkpoint else (network.weights.initial(rng), None)
        if statistics is None:
            statistics = network.statistics.initial(rng)
        own = [variable.numpy() for variable in (*objective.method_weights, *objective.method_statistics)]
        if checkpoint and same_name(checkpoint.args.get("method", ""), self._settings.method):
            if [array.shape for array in checkpoint.method_weights] == [array.shape for array in own]:
                own = checkpoint.method_weights
            elif self._start.resumes:
                raise CheckpointError(
                    f"the method's variables no longer have the shapes of those in {checkpoint.source}"
                )
        trained = len(objective.method_weights)
        return flat([weights, *own[:trained]]), flat([statistics, *own[trained:]])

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
            provenance=self._start.provenance,
            method_weights=learner.method_arrays(),
        )
        replay = ppo.replay.get_state() if ppo.replay else None
        return _Boundary(ppo.position, self._current_policy(), agent, learner.adam, replay, ppo.get_state())

    def _save(self, recorder: Recorder | None) -> None:
        boundary = self._boundary
        ranks = self._comm.gather(boundary.own)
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


def _says_stop(answer: object) -> bool:
    """True, or NumPy's or a back end's. Other results, such as that of a `write`, are not answers."""
    is_truth = isinstance(answer, bool) or "bool" in str(getattr(answer, "dtype", ""))
    return is_truth and np.ndim(answer) == 0 and bool(answer)  # type: ignore[arg-type]


def _require_plain(own: dict[str, Any]) -> None:
    """Found now, rather than at the first save."""
    for name in ("method", "sampler"):
        if own[name] is None:
            continue
        try:
            encode(Checkpoint({}, [np.zeros(1)], progress={name: own[name]}))
        except (CheckpointError, pickle.PicklingError, TypeError, AttributeError) as error:
            raise SettingsError(
                f"a {name}'s get_state must return numbers, text, lists, dicts and numeric NumPy arrays: {error}"
            ) from None
