"""The training loop, and the checkpoints that let it stop and go on exactly."""

import copy
import dataclasses
import functools
import pickle
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coinrun.agents.agent import Agent
from coinrun.agents.loading import method_play
from coinrun.agents.players import AgentPlayer
from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Abandoned, Interruption
from coinrun.errors import CheckpointError, SettingsError, warn
from coinrun.evaluation.evaluator import Evaluator
from coinrun.evaluation.selection import Episodes
from coinrun.nets.network import Network
from coinrun.plugins.curriculum import Attempt, Coach, Curriculum
from coinrun.ppo.episodes import EpisodeLog
from coinrun.ppo.level_replay import LevelReplay, ReplayConstants
from coinrun.ppo.ranks import RankPlan, Ranks
from coinrun.ppo.rollouts import Rollouts
from coinrun.ppo.schedules import Schedules
from coinrun.ppo.state import TrainingState
from coinrun.ppo.update import PPO, Metrics
from coinrun.settings.settings import env_options, save_folder
from coinrun.storage.checkpoint import Checkpoint, encode
from coinrun.storage.folder import RunFolder
from coinrun.training.games import open_games, usual_groups
from coinrun.training.hooks import Hooks, Update
from coinrun.training.recorder import Recorder
from coinrun.training.saving import Saver
from coinrun.training.start import Start
from coinrun.training.stored_state import first_state, progress_of
from coinrun.training.validation import Validation, Validator

_SCORED_AT_ONCE = 512  # levels of a curriculum


class _Snapshot(NamedTuple):
    """The run after its last whole update, which is what a save holds. Taking it fetches nothing from the device."""

    state: TrainingState
    agent: Callable[[], Checkpoint]  # without what resuming needs
    own: dict[str, Any]  # this rank's games, sampler and method
    replay: Any


class Training:
    def __init__(
        self,
        start: Start,
        plan: RankPlan,
        comm: Communicator,
        network: Network,
        hooks: Hooks,
        gpu_bytes: int | None,
        interruption: Interruption,
    ) -> None:
        settings, progress, own = start.settings, start.progress or {}, start.own_progress(comm)
        self._settings, self._start, self._comm, self._hooks = settings, start, comm, hooks
        self.network, self._interruption, self._datapoints = network, interruption, start.datapoints
        self._validator = Validator(start, hooks.sampler, comm)
        self._learner, state = first_state(start, network, hooks.method, comm)
        ranks = Ranks(comm, plan, interruption.is_wanted)
        self._ppo = PPO(self._learner, ranks, Schedules.of(settings)._replace(**hooks.schedules), gpu_bytes)

        # Batch norm acts on a rank's whole batch, and a user's sampler expects one caller.
        may_overlap = not self._ppo.network_mixes_samples and hooks.sampler is None
        groups = usual_groups(settings, settings.threads or comm.cores, network.backend.resident) if may_overlap else 1
        groups = len(own["groups"]) if own else settings.env_groups or groups
        seeds = env_options(settings).level_set.seeds if settings.level_sampler == "plr" else None
        self._replay = None if seeds is None else LevelReplay(seeds, ReplayConstants.of(settings, plan.training_envs))
        sampler, on_gpu = self._replay or hooks.sampler, network.backend.resident
        test_levels, requests = self._validator.test_levels, self._learner.method.requests
        games = open_games(settings, ranks, groups, state.updates, on_gpu, sampler, test_levels, requests)
        self._rollouts = Rollouts(self._learner, ranks, [hooks.envs] if hooks.envs else list(games))
        self._episodes = EpisodeLog(settings, ranks, sampler)

        self._saver = Saver(RunFolder(save_folder(settings), settings.run_id), comm)
        if progress:
            state = state.replace(kept=self._saver.kept_files.load(progress.get("kept", [])))
            state = self._resumed(state, progress, own)
        self._last = self._snapshot(state)
        _require_plain(self._last.own)

    @property
    def checkpoint(self) -> Checkpoint:
        return self._last.agent()

    @property
    def agent(self) -> Agent:
        return self._agent_of(self._last.agent)

    def run(self, recorder: Recorder | None) -> None:
        """Trains until the run is finished, paused or interrupted, and saves it. Only the root has a recorder."""
        settings = self._settings
        first_update = saved_at = self._last.state.updates
        longest_update = 0.0
        while (before := self._last.state).step < settings.total_timesteps:
            began = time.monotonic()
            try:
                state, metrics = self._ppo.update(before, self._rollouts, self._episodes)
                state, metrics = self._revise_curriculum(state, metrics)
                metrics["fps"] = (state.step - before.step) / (time.monotonic() - began)
                validation = self._validate_if_due(state)
            except Abandoned:
                break
            metrics |= validation.metrics if validation else {}
            self._datapoints = [*self._datapoints, [state.step, metrics["rew_mean"]]]
            self._last = self._snapshot(state, metrics.get("heldout_return"))
            if recorder:
                recorder.record(before.step, state.step, self._last.agent, metrics, validation)
            stops = [self._call_back(callback, metrics) for callback in self._hooks.callbacks]
            if _is_due(state.updates, settings.save_interval):
                self._save(recorder)
                saved_at = state.updates

            # The first update is slow with compiling, so it stands in only until there is a second.
            elapsed, made = time.monotonic() - began, state.updates - first_update
            longest_update = elapsed if made <= 2 else max(longest_update, elapsed)
            pause = any(stops) or made == settings.stop_after or bool(recorder and recorder.failure)
            if any(self._comm.allgather(pause or self._interruption.would_overrun(longest_update))):
                break
        if self._last.state.updates != saved_at or not (saved_at or self._start.progress):
            self._save(recorder)

    def close(self) -> None:
        self._rollouts.close()

    def _revise_curriculum(self, state: TrainingState, metrics: Metrics) -> tuple[TrainingState, Metrics]:
        """The steps that it plays count towards the run's."""
        if not isinstance(curriculum := self._hooks.sampler, Curriculum):
            return state, metrics
        settings, agent = self._settings, self._agent_of(self._checkpoint_of(state))

        def play(level_seeds: np.ndarray, noise_seeds: np.ndarray, steps: int) -> list[list[Attempt]]:
            has_own_policy = self._ppo.method.has("choose_actions")  # if so, its logits may be no policy at all
            player, stops = AgentPlayer(agent, through_its_method=has_own_policy), self._interruption.is_wanted
            evaluator = Evaluator(player, env_options(settings), _SCORED_AT_ONCE, settings, wants_to_stop=stops)
            return evaluator.attempts(Episodes(level_seeds, noise_seeds), steps, self._comm)

        coach = Coach(settings, state.updates, state.step, self._episodes.attempts, play)
        if state.step < self._settings.total_timesteps:
            curriculum.revise(coach)
        return state.replace(step=state.step + coach._steps), metrics | {"scoring_steps": coach._steps}

    def _validate_if_due(self, state: TrainingState) -> Validation | None:
        interval, is_last = self._settings.eval_interval, state.step >= self._settings.total_timesteps
        if not (_is_due(state.updates, interval) or (interval and is_last)):
            return None
        return self._validator.validate(self._agent_of(self._checkpoint_of(state)), self._interruption.is_wanted)

    def _call_back(self, callback: Callable[[Update], object], metrics: Metrics) -> bool:
        """Whether it says to stop."""
        agent, state = self.agent, self._last.state
        answer = callback(Update(state.updates, state.step, metrics, self._comm.rank, agent))
        if agent._is_edited():
            advice = "update.agent is a copy, so changing it does not affect training: assign weights in a Method"
            if not agent._edit_was_used:
                raise SettingsError(advice)
            warn(advice)
        return _says_stop(answer)

    def _agent_of(self, checkpoint: Callable[[], Checkpoint]) -> Agent:
        play = method_play(self._learner.method, self._learner.variables)
        return Agent(self.network, self._settings, checkpoint, play)

    def _checkpoint_of(self, state: TrainingState, score: float | None = None) -> Callable[[], Checkpoint]:
        """It is made when first asked for, since that brings the weights to the host."""
        labels, datapoints, variables = self._start.labels, self._datapoints, self._learner.variables
        weights, statistics, step = state.weights, state.statistics, state.step  # an agent must not hold the rest

        def checkpoint() -> Checkpoint:
            arrays: dict[str, Any] = variables.stored(weights, statistics)
            return dataclasses.replace(labels, datapoints=datapoints, step=step, validation_score=score, **arrays)

        return functools.cache(checkpoint)

    def _snapshot(self, state: TrainingState, score: float | None = None) -> _Snapshot:
        state, of_method = self._ppo.method.call(state, "get_state")
        own = self._rollouts.get_state() | self._episodes.get_state() | {"method": copy.deepcopy(of_method)}
        return _Snapshot(state, self._checkpoint_of(state, score), own, self._replay and self._replay.get_state())

    def _resumed(self, state: TrainingState, progress: dict[str, Any], own: dict[str, Any] | None) -> TrainingState:
        """On another number of ranks, each takes from the first rank what does not belong to that one's games."""
        saved = own or progress["ranks"][0]
        if self._replay:
            self._replay.set_state(progress["replay"])
        self._rollouts.set_state(saved, with_games=bool(own))
        self._episodes.set_state(saved, with_games=bool(own))
        of_method = copy.deepcopy(saved.get("method"))
        return self._ppo.method.call(state, "set_state", of_method, skip=of_method is None)[0]

    def _save(self, recorder: Recorder | None) -> None:
        state, agent, own, replay = self._last
        is_finished = state.step >= self._settings.total_timesteps
        of_method = np.asarray(state.statistics)[self.network.statistics.size :]
        ranks = self._comm.gather(own | {"method_statistics": of_method})

        def checkpoint() -> Checkpoint:
            progress = None if is_finished else progress_of(state) | {"replay": replay, "ranks": ranks}
            return dataclasses.replace(agent(), progress=progress)

        self._saver.save(checkpoint, () if is_finished else state.kept, recorder)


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
