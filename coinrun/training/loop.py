"""The training loop, and the checkpoints that let it stop and go on exactly."""

import dataclasses
import functools
import math
import pickle
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Interruption
from coinrun.env.overrides import overrides
from coinrun.errors import CheckpointError, SettingsError, TrainingError, warn
from coinrun.nets.agent import Agent
from coinrun.nets.network import Network
from coinrun.nets.weights import flat
from coinrun.ppo.coach import Coach
from coinrun.ppo.curriculum import Curriculum
from coinrun.ppo.descent import on_the_host
from coinrun.ppo.hooks import Hooks, Update
from coinrun.ppo.learner import Learner
from coinrun.ppo.method import Method
from coinrun.ppo.rank_plan import Abandoned, RankPlan
from coinrun.ppo.trainer import Kept
from coinrun.ppo.update import PPO, Position
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.settings import minibatch_size, save_folder
from coinrun.settings.user_code import same_name
from coinrun.storage.checkpoint import Checkpoint, encode
from coinrun.storage.folder import RunFolder
from coinrun.training.agents import method_play
from coinrun.training.memory import fit_microbatches
from coinrun.training.recorder import Recorder
from coinrun.training.saving import Saver
from coinrun.training.start import Start
from coinrun.training.validation import Validator

_GROUPS_ON_A_GPU = 2
_MOST_GROUPS = 4  # on a CPU; their Python takes turns


class _Boundary(NamedTuple):
    """The run between two updates. Training replaces its arrays and never changes them, so this costs little."""

    position: Position
    agent: Checkpoint  # without what resuming needs
    optimizer: dict[str, Any]
    replay: Any
    own: dict[str, Any]
    phases: dict[str, Any]  # their optimisers
    kept: Kept


class Training:
    def __init__(
        self, start: Start, plan: RankPlan, comm: Communicator, network: Network, hooks: Hooks, gpu_bytes: int | None
    ) -> None:
        settings, backend = start.settings, network.backend
        self._settings, self._start, self._comm, self._callbacks = settings, start, comm, hooks.callbacks
        self.network, self._method, self._sampler = network, hooks.method, hooks.sampler
        self._validator = Validator(start, hooks.sampler, comm)
        self._learner = learner = self._first_learner(hooks)
        budget = min(filter(None, (gpu_bytes, backend.memory_limit)), default=None)
        fit = functools.partial(fit_microbatches, settings, learner, max(plan.envs), comm, budget, backend.resident)

        def prepare(extras: Mapping[str, np.ndarray]) -> None:
            if not learner.term_names:
                steps = settings.num_steps if settings.use_lstm else 1
                learner.prepare(steps, minibatch_size(settings, plan.envs[comm.rank]) // steps, extras)
                fit()

        if hooks.method and overrides(hooks.method, Method, "process"):  # its loss may need what that attaches
            learner.objective.network_mixes_samples = bool(network.statistics.size)
            fit()
        else:
            prepare({})
        progress = start.progress or {}
        if progress:
            learner.descent.set_state(progress["adam"])  # the name of any optimiser's state in a checkpoint

        ranks = progress.get("ranks", ())
        own = ranks[comm.rank] if len(ranks) == comm.size else None
        # Batch norm acts on a rank's whole batch, and a user's sampler expects one caller.
        overlaps = not learner.objective.network_mixes_samples and hooks.sampler is None
        groups = _GROUPS_ON_A_GPU if overlaps and backend.resident else 1
        if overlaps and settings.env_groups == 0 and not backend.resident:
            groups = min(settings.threads or comm.cores, _MOST_GROUPS)
        groups = len(own["groups"]) if own else settings.env_groups or groups
        position = Position(progress.get("updates", 0), start.step)
        tested = self._validator.test_levels
        test_games = (tested.options, tested.avoided_seeds) if tested else None
        self._ppo = PPO(settings, plan, comm, learner, hooks, position, groups, test_games)
        self._ppo.on_extras = prepare
        self._ppo.phases.restored = dict(progress.get("phases", {}))
        self._saver = Saver(RunFolder(save_folder(settings), settings.run_id), comm)
        self._ppo.trainer._kept = self._saver.kept_files.load(progress.get("kept", []))
        if progress and self._ppo.replay:
            self._ppo.replay.set_state(progress["replay"])
        if own:
            self._ppo.set_state(own)
        elif ranks:
            self._ppo.inherit(ranks[0])
        self._boundary = self._mark_boundary(self._current_checkpoint(start.datapoints))
        _require_plain(self._boundary.own)

    @property
    def agent(self) -> Agent:
        return self._agent_of(self.checkpoint)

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
            self._require_finite(metrics)
            try:
                metrics |= self._revise_curriculum(interruption.is_wanted)
            except Abandoned:
                break
            updates, step = self._ppo.position
            metrics["fps"] = (step - before.step) / (time.monotonic() - began)
            checkpoint = self._current_checkpoint([*self.checkpoint.datapoints, [step, metrics["rew_mean"]]])
            validation = None
            is_last = step >= settings.total_timesteps
            if _is_due(updates, settings.eval_interval) or (settings.eval_interval and is_last):
                validation = self._validator.validate(self._agent_of(checkpoint), interruption.is_wanted)
                if validation is None:
                    break
                metrics |= validation.metrics
                checkpoint = dataclasses.replace(checkpoint, validation_score=metrics.get("heldout_return"))

            self._boundary = self._mark_boundary(checkpoint)
            if recorder:
                recorder.record(
                    before.step, self.checkpoint, metrics, validation if "heldout_return" in metrics else None
                )
            stops = [self._call_back(callback, metrics) for callback in self._callbacks]
            if _is_due(updates, settings.save_interval):
                self._save(recorder)
                saved_at = updates
            # The first update is slow with compiling, so it stands in only until there is a second.
            elapsed = time.monotonic() - began
            longest_update = elapsed if updates - first_update <= 2 else max(longest_update, elapsed)
            pause = any(stops) or updates - first_update == settings.stop_after
            pause |= bool(recorder and recorder.failure)
            if any(comm.allgather(pause or interruption.would_overrun(longest_update))):
                break
        if self._boundary.position.updates != saved_at or not (saved_at or self._start.progress):
            self._save(recorder)

    def close(self) -> None:
        self._ppo.close()

    def _revise_curriculum(self, abandon: Callable[[], bool]) -> dict[str, float]:
        """The steps that it plays count towards the run's."""
        ppo = self._ppo
        if not isinstance(self._sampler, Curriculum):
            return {}
        agent = self._agent_of(self._current_checkpoint([]))
        coach = Coach(agent, ppo.position.updates, ppo.attempts, self._comm, abandon)
        if ppo.position.step < self._settings.total_timesteps:
            self._sampler.revise(coach)
        ppo.position = ppo.position._replace(step=ppo.position.step + coach._steps)
        return {"scoring_steps": coach._steps}

    def _agent_of(self, checkpoint: Checkpoint) -> Agent:
        play = method_play(self._method, self._learner.variables, self.network)
        return Agent(self.network, self._settings, checkpoint, play)

    def _first_learner(self, hooks: Hooks) -> Learner:
        network, checkpoint = self.network, self._start.checkpoint
        if checkpoint:
            network.assign(*network.read(checkpoint))
        else:
            network.draw_weights(generator(self._settings.seed or 0, Purpose.WEIGHTS))
        learner = Learner(self._settings, network, hooks.method, hooks.extra_loss)
        if checkpoint and self._start.resumes:
            network.assign(*network.read(checkpoint))  # what the method's `build` does, it has done already
        own = learner.method_arrays()
        if checkpoint and same_name(checkpoint.args.get("method", ""), self._settings.method):
            if [array.shape for array in checkpoint.method_weights] == [array.shape for array in own]:
                own = checkpoint.method_weights
            elif self._start.resumes:
                raise CheckpointError(
                    f"the method's variables no longer have the shapes of those in {checkpoint.source}"
                )
        weights, statistics = network.vectors()
        trained = len(learner.variables.weights.shapes) - len(network.weights.shapes)
        learner.set_vectors(
            *self._comm.broadcast((flat([weights, *own[:trained]]), flat([statistics, *own[trained:]])))
        )
        return learner

    def _call_back(self, callback: Callable[[Update], object], metrics: dict[str, float]) -> bool:
        """Whether it says to stop."""
        agent = self.agent
        answer = callback(Update(*self._boundary.position, metrics, self._comm.rank, agent))
        if agent._is_edited():
            advice = "update.agent is a copy, so a callback's change to it is not trained on: assign in a Method"
            if not agent._edit_was_used:
                raise SettingsError(advice)
            warn(advice)
        return _says_stop(answer)

    def _require_finite(self, metrics: dict[str, float]) -> None:
        broken = [name for name in self._learner.term_names if not math.isfinite(metrics[name])]
        if broken or not np.isfinite(np.asarray(self._learner.weights)).all():
            raise TrainingError(
                f"update {self._ppo.position.updates} made {broken[0] if broken else 'the weights'} "
                "NaN or infinite, so the run stops and its last checkpoint stays as it is; "
                "a lower --learning-rate may help"
            )

    def _current_checkpoint(self, datapoints: list[list[float]]) -> Checkpoint:
        learner, start = self._learner, self._start
        arrays: dict[str, Any] = self.network.stored(learner.weights, learner.statistics)
        return Checkpoint(
            args=start.args,
            art=start.art,
            datapoints=datapoints,
            step=self._ppo.position.step,
            provenance=start.provenance,
            ancestry=start.ancestry,
            method_weights=learner.method_arrays(),
            **arrays,
        )

    def _mark_boundary(self, agent: Checkpoint) -> _Boundary:
        ppo = self._ppo
        replay = ppo.replay.get_state() if ppo.replay else None
        return _Boundary(
            ppo.position,
            agent,
            self._learner.descent.state,
            replay,
            ppo.get_state(),
            ppo.phases.get_state(),
            ppo.trainer._kept,
        )

    def _save(self, recorder: Recorder | None) -> None:
        boundary = self._boundary
        ranks = self._comm.gather(boundary.own)
        finished = boundary.position.step >= self._settings.total_timesteps
        progress = {
            "updates": boundary.position.updates,
            "adam": on_the_host(boundary.optimizer),
            "phases": {name: on_the_host(state) for name, state in boundary.phases.items()},
            "replay": boundary.replay,
            "ranks": ranks,
        }
        checkpoint = dataclasses.replace(boundary.agent, progress=None if finished else progress)
        self._saver.save(lambda: checkpoint, () if finished else boundary.kept, recorder)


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
