"""A level sampler that tries levels on the agent between updates."""

import abc
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coinrun.env.checks import whole_number
from coinrun.env.games import MAX_ENVS
from coinrun.env.levels.generation import level_under
from coinrun.env.levels.held_out import any_seeds
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.levels.written import level_ids
from coinrun.errors import SettingsError
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.settings import Settings, env_options


class Attempt(NamedTuple):
    """One finished episode, as a `Coach` reports it.

    Attributes:
        level_seed: The seed of the level, or the `id` of a written level.
        solved: Whether the agent collected the last coin.
        episode_return: The sum of the game's rewards.
        mean_value: The agent's value estimate, averaged over the episode's steps, with `reward_scale` divided out.
    """

    level_seed: int
    solved: bool
    episode_return: float
    mean_value: float


class Coach:
    """Lets a `Curriculum` see how training is going and try levels on the current agent.

    `Curriculum.revise` receives one after each update. Under MPI, every rank must make the same calls to it.

    Attributes:
        update: The number of updates so far.
        attempts: The training episodes that finished during the last update, on all ranks, as a list of `Attempt`s.
        rng: A NumPy generator that gives the same numbers on every rank.

    Example:
        import coinrun


        class Probing(coinrun.Curriculum):
            def sample(self, rng):
                return self.fresh(rng)

            def revise(self, coach):
                for attempts in coach.play([1, 2], steps=40):
                    print(coach.update, [attempt.solved for attempt in attempts])


        settings = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=512, time_limit=20)
        coinrun.train(settings, sampler=Probing())
    """

    def __init__(
        self,
        _settings: Settings,
        _update: int,
        _step: int,
        _attempts: list[Attempt],
        _play: Callable[..., list[list[Attempt]]],
    ) -> None:
        self._options, self._play, self._steps = env_options(_settings), _play, 0
        self._steps_left = _settings.total_timesteps - _step
        self.update, self.attempts = _update, _attempts
        self.rng = generator(_settings.seed or 0, Purpose.CURRICULUM, _update)
        self._noise_rng = generator(_settings.seed or 0, Purpose.CURRICULUM, _update, 1)

    def level(self, seed: int) -> Level:
        """Returns the `Level` that a seed generates under the run's settings, for example to `mutate` it."""
        return level_under(self._options, seed)._sound()

    def play(self, levels: Sequence[int | Level], steps: int) -> list[list[Attempt]]:
        """Has the current agent play some levels, without learning from them.

        The steps count towards the run's `total_timesteps`. If they would use up the rest of the run, so that no update
        could follow, nothing is played and every list in the result is empty.

        Args:
            levels: The seeds or `Level`s to play.
            steps: The number of steps to spend on each level. The level restarts whenever an episode ends.

        Returns:
            For each level, a list with an `Attempt` for each episode that finished.
        """
        ids, steps = level_ids("levels", levels), whole_number("steps", steps, 1, 10**6)
        if len(ids) > MAX_ENVS:
            raise SettingsError(f"a curriculum can play at most {MAX_ENVS:,} levels at once, not {len(ids):,}")
        if self._steps + len(ids) * steps >= self._steps_left:
            return [[] for _ in ids]
        self._steps += len(ids) * steps
        return self._play(np.array(ids, np.int64), any_seeds(self._noise_rng, len(ids)), steps)


class Curriculum(LevelSampler):
    """A `LevelSampler` that can try levels on the agent between updates.

    Subclass it, override `sample` and `revise`, and pass an instance as `train(sampler=...)`. Under MPI each rank has
    its own copy. `revise` receives the same information on every rank, so the copies stay in step.

    Example:
        import coinrun


        class RetryFailures(coinrun.Curriculum):
            def start(self, settings):
                self.failed = []

            def sample(self, rng):
                return rng.choice(self.failed) if self.failed and rng.random() < 0.5 else self.fresh(rng)

            def revise(self, coach):
                self.failed = [attempt.level_seed for attempt in coach.attempts if not attempt.solved]


        sampler = RetryFailures()  # for coinrun.train(settings, sampler=sampler)
    """

    _level_set = LevelSet()

    def fresh(self, rng: np.random.Generator) -> int:
        """Returns a level seed that `rng` draws uniformly from the run's level set."""
        if (span := self._level_set.span) is not None:
            return int(rng.integers(span.start, span.stop))
        return int(rng.choice(self._level_set.seeds))  # type: ignore[arg-type]

    def start(self, settings: Settings) -> None:
        """Sets the curriculum up. It is called before the first `sample`, and also when a run is resumed.

        Args:
            settings: The run's `Settings`. Raise `SettingsError` if the curriculum cannot work with them.
        """

    @abc.abstractmethod
    def revise(self, coach: Coach) -> None:
        """Updates the curriculum. It is called after every update except the last.

        Args:
            coach: A `Coach`, which has the latest training episodes and can play other levels.
        """
