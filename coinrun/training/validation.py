"""What a run is scored on while it trains: the two scores of --eval-interval, and the levels of --test."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coinrun.agents.agent import Agent
from coinrun.agents.players import AgentPlayer
from coinrun.cluster.communicator import Communicator
from coinrun.env.levels.samplers import LevelPool, LevelSampler, OrderedLevels
from coinrun.errors import SettingsError
from coinrun.evaluation.evaluator import Evaluator, Step
from coinrun.evaluation.splits import Levels, NoSuchLevelsError, TrainingLevels, Wanted, choose_levels
from coinrun.settings.settings import Settings, env_options
from coinrun.training.start import Start

_CLIP_SIDE = 128
_CLIP_FRAMES = 150


class Validation(NamedTuple):
    metrics: dict[str, float]  # without those of held-out levels, if there are none like the training levels
    clip: np.ndarray  # the start of the root's first held-out episode, if there is one


class Validator:
    """Refuses, when it is made, a score that the run asks for and cannot have. Every rank must make each call."""

    def __init__(self, start: Start, sampler: LevelSampler | None, comm: Communicator) -> None:
        settings = self._settings = start.settings
        self._sampler, self._comm, self._recorded = sampler, comm, TrainingLevels.of(start.labels)
        if settings.eval_interval:
            _require_training_levels(*self._training())
        self.test_levels = _levels_of_test_ranks(*self._training()) if settings.test else None

    def validate(self, agent: Agent, wants_to_stop: Callable[[], bool]) -> Validation:
        """While its levels stay, every scoring plays the same episodes, so that curves show only the agent's change."""
        (settings, training), comm = self._training(), self._comm
        chosen = {"train": choose_levels(Wanted.TRAINING, settings, training)}
        with contextlib.suppress(NoSuchLevelsError):
            chosen["heldout"] = choose_levels(Wanted.VALIDATION, settings, training)
        player = AgentPlayer(agent)
        metrics: dict[str, float] = {}
        clip: list[np.ndarray] = []

        def film(step: Step) -> None:
            if comm.is_root and step.episode[0] == 0 and len(clip) < _CLIP_FRAMES:
                clip.append(step.games.render(_CLIP_SIDE, slots=[0])[0])

        for name, levels in chosen.items():
            episodes = levels.episodes(settings.eval_episodes, settings.seed or 0)
            evaluator = Evaluator(player, levels.options, player.efficient_batch, settings, wants_to_stop=wants_to_stop)
            score = evaluator.score(episodes, comm, film if name == "heldout" else None)
            metrics |= {f"{name}_solved": score.solved, f"{name}_return": score.mean_return}
        return Validation(metrics, np.array(clip))

    def _training(self) -> tuple[Settings, TrainingLevels]:
        """A sampler that lists its levels stands for the level set: those that it holds now, on any rank."""
        if not isinstance(self._sampler, LevelPool | OrderedLevels):
            return self._settings, self._recorded
        pools = self._comm.allgather(self._sampler.levels)
        settings = self._settings.replace(levels=tuple(level for pool in pools for level in pool))
        return settings, dataclasses.replace(self._recorded, options=env_options(settings), sampler=None)


def _require_training_levels(settings: Settings, training: TrainingLevels) -> None:
    try:
        choose_levels(Wanted.TRAINING, settings, training)
    except NoSuchLevelsError as error:
        raise SettingsError(
            f"--eval-interval scores training levels, and {error}: "
            "make it a subclass of LevelPool, or call coinrun.evaluate in a callback"
        ) from None


def _levels_of_test_ranks(settings: Settings, training: TrainingLevels) -> Levels:
    """Their curve is called either harder than training or of its distribution, so it has to be one of those."""
    levels = choose_levels(Wanted.TEST, settings, training)
    if levels.options.generator == training.options.generator:
        try:
            choose_levels(Wanted.VALIDATION, settings, training)
        except NoSuchLevelsError as error:
            raise SettingsError(f"--test would play levels of the training distribution, but {error}") from None
    return levels
