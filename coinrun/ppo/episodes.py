"""The episodes that training finishes: their recent means, and what a level sampler is told of them."""

import copy
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending
from coinrun.env.levels.samplers import LevelSampler
from coinrun.plugins.curriculum import Attempt, Curriculum
from coinrun.ppo.level_replay import LevelReplay, episode_means
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.rollouts import Experience
from coinrun.settings.settings import Settings

RECENT_EPISODES = 100


class EpisodeLog:
    def __init__(self, settings: Settings, ranks: Ranks, sampler: LevelSampler | None) -> None:
        self._settings, self._ranks, self._sampler = settings, ranks, sampler
        self._recent = np.zeros((0, 3))  # return, length, solved
        self._carried_scores = np.zeros(ranks.envs)  # sums over the episodes that are under way
        self.attempts: list[Attempt] = []  # of the last update on all ranks, for a curriculum

    def record(self, played: Experience) -> dict[str, float]:
        """Tells the sampler of every rank's episodes, and returns the means of the recent ones."""
        outcomes = played.outcomes
        finished = np.stack([outcomes.episode_return, outcomes.length, outcomes.ending == Ending.COIN], axis=-1)
        finished = finished[outcomes.ending != 0]
        self._recent = np.concatenate([self._recent, finished])[-RECENT_EPISODES:]
        recent, scored = zip(*self._ranks.comm.allgather((self._recent, self._scored(played, finished))), strict=True)
        everyones = [episode for of_rank in scored for episode in of_rank]
        if isinstance(self._sampler, LevelReplay):
            self._sampler.record(everyones)
        else:
            self.attempts = everyones
        if not self._settings.test:
            return _means("", recent)
        return _means("", recent[::2]) | _means("test_", recent[1::2])

    def get_state(self) -> dict[str, Any]:
        is_users = self._sampler is not None and not isinstance(self._sampler, LevelReplay)  # whose state is shared
        sampler = copy.deepcopy(self._sampler.get_state()) if is_users else None  # type: ignore[union-attr]
        return {"recent": self._recent, "carried_scores": self._carried_scores, "sampler": sampler}

    def set_state(self, state: dict[str, Any], with_games: bool) -> None:
        if with_games:
            self._recent, self._carried_scores = state["recent"], state["carried_scores"]
        if self._sampler is not None and state.get("sampler") is not None:
            self._sampler.set_state(copy.deepcopy(state["sampler"]))

    def _scored(self, played: Experience, finished: np.ndarray) -> list[Any]:
        """Each finished episode's level and mean absolute advantage for PLR, or its `Attempt` for a curriculum."""
        if not (self._ranks.trains and isinstance(self._sampler, LevelReplay | Curriculum)):
            return []
        rollout, replays = played.rollout, isinstance(self._sampler, LevelReplay)
        by_step = np.abs(rollout.advantages) if replays else rollout.values[:-1] / self._settings.reward_scale
        means, self._carried_scores = episode_means(played.outcomes, by_step, self._carried_scores)
        if replays:
            return means
        return [
            Attempt(level, bool(solved), total, value)
            for (level, value), (total, _, solved) in zip(means, finished.tolist(), strict=True)
        ]


def _means(prefix: str, recent: tuple[np.ndarray, ...]) -> dict[str, float]:
    episodes = np.concatenate(recent)
    means = episodes.mean(axis=0).tolist() if len(episodes) else [np.nan] * 3
    names = ("rew_mean", "ep_len_mean", "solved_mean", "recent_episodes")
    return {prefix + name: value for name, value in zip(names, [*means, len(episodes)], strict=True)}
