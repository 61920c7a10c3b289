"""One rank's part in PPO: play a rollout, then take gradient steps on it together with the other ranks."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.held_out import OutsideSampler
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.nets.weights import flat
from coinrun.ppo import sampling
from coinrun.ppo.curriculum import Attempt, Curriculum
from coinrun.ppo.hooks import Hooks, Schedule
from coinrun.ppo.learner import Learner
from coinrun.ppo.level_replay import LevelReplay, episode_means, episode_scores
from coinrun.ppo.method import Method
from coinrun.ppo.method_rollout import Rollout, checked
from coinrun.ppo.objective import check_metric_name, returned
from coinrun.ppo.phases import Phases
from coinrun.ppo.plain_hooks import PlainHooks
from coinrun.ppo.rank_plan import Abandoned, RankPlan, even_shares, mean_over_ranks
from coinrun.ppo.rewards import Normaliser
from coinrun.ppo.rollout_envs import GameEnvs, RolloutEnvs
from coinrun.ppo.rollouts import Experience, Rollouts
from coinrun.ppo.trainer import Trainer
from coinrun.settings.generators import Purpose, generator, sequence
from coinrun.settings.settings import Settings, minibatch_size, training_options

RECENT_EPISODES = 100
_MOST_ENGINE_THREADS = 4  # a step of a few hundred games is too short to share further

TestGames = tuple[EnvOptions, np.ndarray | None]  # what test ranks play, and the seeds that they keep away from


class Position(NamedTuple):
    updates: int = 0
    step: int = 0


class PPO:
    def __init__(
        self,
        settings: Settings,
        plan: RankPlan,
        comm: Communicator,
        learner: Learner,
        hooks: Hooks,
        start: Position,
        groups: int,
        test_games: TestGames | None,
    ) -> None:
        self.position = start
        self._settings, self._plan, self._comm, self._learner = settings, plan, comm, learner
        self._backend = learner.network.backend
        self._learning_rate = hooks.learning_rate or _schedule(settings.lr_schedule, settings.learning_rate)
        self._clip_range = hooks.clip_range or _schedule(settings.clip_schedule, settings.clip_range)
        self._hooks, self._sampler = PlainHooks(hooks.method or Method(), learner, comm), hooks.sampler
        self.phases = Phases(settings, plan, comm, learner, self._hooks)
        self.trainer = Trainer(settings, comm, self.phases)
        self.on_extras: Callable[[Mapping[str, np.ndarray]], None] = lambda extras: None
        self._trains = comm.rank in plan.trainers
        self._envs = plan.envs[comm.rank]
        levels = training_options(settings).level_set.seeds
        replays = settings.level_sampler == "plr"
        self.replay = LevelReplay(levels) if replays and levels is not None else None
        self._carried_scores = np.zeros(self._envs)
        self._recent = np.zeros((0, 3))  # return, length, solved
        env_groups = [hooks.envs] if hooks.envs else list(self._game_envs(groups, test_games))
        self._rollouts = Rollouts(settings, env_groups, learner)

    def update(self, abandon: Callable[[], bool]) -> dict[str, float] | None:
        """Returns the update's metrics, which are the same on every rank, or None if any rank abandoned it."""
        left = 1 - self.position.step / self._settings.total_timesteps
        rate, scheduled = self._learning_rate(left), (self._clip_range(left), self._entropy_coeff(left))
        self._hooks.call("begin_update", generator(self._settings.seed or 0, Purpose.METHOD, self.position.updates))
        self._learner.redraw_dropout(self._generator(Purpose.DROPOUT))
        self.phases.begin(rate, scheduled[0], self._generator(Purpose.PHASES), abandon)
        try:
            played, rollout = self._process(self._rollouts.collect(self._generator(Purpose.ACTIONS), abandon))
            terms = self._take_steps(played, rate, scheduled, abandon)
            if self._hooks.call("learn", rollout, self.trainer) is not None:
                raise SettingsError("a method's learn must return None: trainer.fit and end_update log")
        except Abandoned:
            return None
        assert played  # or this rank would have abandoned the first step
        self.position = Position(self.position.updates + 1, self.position.step + self._plan.batch)
        if twice := terms.keys() & self.phases.metrics.keys():
            raise SettingsError(f"a method's phase logs {min(twice)!r}, which is already the name of a loss term")
        metrics = self._share_episodes(played) | terms | self.phases.metrics
        return metrics | self._end_update(metrics)

    def get_state(self) -> dict[str, Any]:
        """This rank's own part of a checkpoint."""
        return {
            "groups": self._rollouts.get_state(),
            "recent": self._recent,
            "carried_scores": self._carried_scores,
            "normaliser": self._rollouts.normaliser.get_state(),
            "method": copy.deepcopy(self._hooks.call("get_state")),
            "method_statistics": np.asarray(self._learner.statistics)[self._learner.network.statistics.size :],
            "sampler": copy.deepcopy(self._sampler.get_state()) if self._sampler is not None else None,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self._rollouts.set_state(state["groups"])
        self._recent, self._carried_scores = state["recent"], state["carried_scores"]
        if len(own := state.get("method_statistics", ())):
            learner = self._learner
            learner.set_vectors(np.asarray(learner.weights), flat([np.asarray(learner.statistics)[: -len(own)], own]))
        self.inherit(state)
        if self._settings.normalize_reward:
            self._rollouts.normaliser = Normaliser(**state["normaliser"])

    def inherit(self, state: dict[str, Any]) -> None:
        """Takes what does not belong to a rank's own games, and so outlives a change in the number of ranks."""
        if self._settings.normalize_reward:
            self._rollouts.normaliser = Normaliser(**state["normaliser"] | {"returns": np.zeros(self._envs)})
        self._hooks.call("set_state", copy.deepcopy(state.get("method")), skip=state.get("method") is None)
        if self._sampler is not None and state.get("sampler") is not None:
            self._sampler.set_state(copy.deepcopy(state["sampler"]))

    def close(self) -> None:
        self._rollouts.close()

    def _generator(self, purpose: Purpose) -> np.random.Generator:
        return generator(self._settings.seed or 0, purpose, self._comm.rank, self.position.updates)

    def _entropy_coeff(self, left: float) -> float:
        first, last = self._settings.entropy_coeff, self._settings.final_entropy_coeff
        return first if last is None else last + left * (first - last)

    def _end_update(self, metrics: dict[str, float]) -> dict[str, float]:
        if self._learner.variables.method_has_some:
            self._hooks.show_variables()  # callbacks may read them too
        logged = self._hooks.call("end_update", dict(metrics))
        logged = returned({} if logged is None else logged, Mapping, "end_update", "a dict of scalars, or None")
        for name, value in logged.items():
            check_metric_name(name)
            if metrics.get(name, value) != value:
                raise SettingsError(f"a method's end_update logs {name!r}, which is already the name of a loss term")
        return {name: float(value) for name, value in logged.items()}

    def _game_envs(self, groups: int, test_games: TestGames | None) -> Iterator[RolloutEnvs]:
        settings = self._settings
        cores = settings.threads or self._comm.cores
        threads = min(max(cores // groups, 1), _MOST_ENGINE_THREADS) if self._backend.resident else 1
        options, sampler = training_options(settings), self.replay or self._sampler
        if test_games and not self._trains:
            options, avoided = test_games
            sampler = None if avoided is None else OutsideSampler(avoided)
        for group, envs in enumerate(even_shares(self._envs, min(groups, self._envs))):
            games = Games(options, envs, threads, sampler)
            games.seed(sequence(settings.seed or 0, Purpose.GAMES, self._comm.rank, self.position.updates, group))
            yield GameEnvs(games, settings, settings.epsilon_greedy if self._trains else 0)

    def _minibatches(self, chances: np.ndarray | None, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Indices of samples, with a column per sequence: a whole environment's for an LSTM, else a single step."""
        settings = self._settings
        length = settings.num_steps if settings.use_lstm else 1
        sequences = np.arange(settings.num_steps * self._envs, dtype=np.int32).reshape(length, -1)
        for _ in range(settings.ppo_epochs):
            if chances is not None:
                count = settings.num_minibatches * minibatch_size(settings, self._envs)
                sequences = sampling.draw_systematically(chances, count, rng).astype(np.int32)[None]
            yield from np.split(sequences[:, rng.permutation(sequences.shape[1])], settings.num_minibatches, axis=1)

    def _process(self, played: Experience | None) -> tuple[Experience | None, Rollout | None]:
        if not (self._hooks.has("process") or self._hooks.has("learn")):
            return played, None
        if any(self._comm.allgather(played is None)) or not played:
            raise Abandoned
        rollout = self._rollouts.for_a_method(played)
        if self._hooks.has("process"):
            rollout = checked(self._hooks.call("process", rollout, self.trainer), rollout)
            self.on_extras(rollout.extras)
        return self._rollouts.with_changes(played, rollout)

    def _take_steps(
        self, played: Experience | None, rate: float, scheduled: tuple[float, float], abandon: Callable[[], bool]
    ) -> dict[str, float]:
        """PPO's epochs. Returns the means of the loss terms."""
        learner, terms, rng = self._learner, [], self._generator(Purpose.LOSS)
        samples, chances = played.samples if played and self._trains else None, None
        if played and samples and self._settings.sample_share < 1:
            chances = sampling.chances(played.advantages.ravel())
            samples = samples._replace(importance=self._backend.place((1 / chances).astype(np.float32)))
        for indices in self._minibatches(chances, self._generator(Purpose.SHUFFLE)):
            vector = learner.gradient(samples, indices, scheduled, abandon, rng) if samples else 0
            mean = mean_over_ranks(vector, learner.vector_size, len(self._plan.trainers), self._comm, abandon)
            if mean is None:
                raise Abandoned
            terms.append(learner.apply(mean if mean is vector else self._backend.place(mean), rate))
        means = np.mean([np.asarray(row) for row in terms], axis=0, dtype=float)
        return dict(zip(learner.term_names, means.tolist(), strict=True))

    def _share_episodes(self, rollout: Experience) -> dict[str, float]:
        """Tells the level sampler of every rank's episodes, and returns the means of the recent ones."""
        outcomes = rollout.outcomes
        scored: list[tuple[int, float]] = []
        finished = np.stack([outcomes.episode_return, outcomes.length, outcomes.ending == Ending.COIN], axis=-1)
        self._recent = np.concatenate([self._recent, finished[outcomes.ending != 0]])[-RECENT_EPISODES:]
        if self.replay and self._trains:
            scored, self._carried_scores = episode_scores(outcomes, rollout.advantages, self._carried_scores)
        attempts = self._attempts(rollout) if isinstance(self._sampler, Curriculum) and self._trains else []
        recent, scores, tried = zip(*self._comm.allgather((self._recent, scored, attempts)), strict=True)
        self.attempts = [attempt for of_rank in tried for attempt in of_rank]
        if self.replay:
            self.replay.record(episode for of_rank in scores for episode in of_rank)
        if not self._settings.test:
            return _episode_means("", recent)
        return _episode_means("", recent[::2]) | _episode_means("test_", recent[1::2])

    def _attempts(self, played: Experience) -> list[Attempt]:
        outcomes, values = played.outcomes, played.values / self._settings.reward_scale
        means, self._carried_scores = episode_means(outcomes, values, self._carried_scores)
        ended = outcomes.ending != 0
        rest = zip(
            (outcomes.ending[ended] == Ending.COIN).tolist(), outcomes.episode_return[ended].tolist(), strict=True
        )
        return [
            Attempt(level, solved, total, value) for (level, value), (solved, total) in zip(means, rest, strict=True)
        ]


def _schedule(kind: str, start: float) -> Schedule:
    return (lambda left: left * start) if kind == "linear" else (lambda left: start)


def _episode_means(prefix: str, recent: tuple[np.ndarray, ...]) -> dict[str, float]:
    episodes = np.concatenate(recent)
    means = episodes.mean(axis=0).tolist() if len(episodes) else [np.nan] * 3
    names = ("rew_mean", "ep_len_mean", "solved_mean", "recent_episodes")
    return {prefix + name: value for name, value in zip(names, [*means, len(episodes)], strict=True)}
