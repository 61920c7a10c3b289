"""Playing chosen episodes to their ends, shared among the ranks."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from coinrun.cluster.team import Team
from coinrun.env.episodes import Outcome
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes
from coinrun.nets.policy import Player, Policy
from coinrun.runs.settings import Settings

_IDLE = -1

# Called before each step with the games, and the logits, values and actions of the slots that were served.
OnDecision = Callable[[Games, np.ndarray, np.ndarray, np.ndarray], None]


class Turn(NamedTuple):
    """One step of a batch. `frames` were seen before it, and `games` stand just after it."""

    games: Games
    frames: np.ndarray
    outcome: Outcome
    episode: np.ndarray  # what each slot plays, as an index of the chosen episodes; negative if idle
    actions: np.ndarray


def efficient_batch(policy: Policy) -> int:
    return 256 if policy.backend.gpu else 64


@dataclasses.dataclass(frozen=True)
class Evaluator:
    policy: Policy
    settings: Settings
    options: EnvOptions
    num_envs: int
    greedy: bool = False

    def score(
        self,
        episodes: Episodes,
        team: Team,
        on_turn: Callable[[Turn], None] = lambda turn: None,
        abandon: Callable[[], bool] = lambda: False,
    ) -> Score | None:
        """The score over all ranks, or None if one of them abandoned it."""
        own = episodes.share(team.rank, team.size)
        results = np.zeros(len(own.level_seeds), EPISODE)
        with contextlib.closing(self.turns(own)) as turns:
            for turn in turns:
                if abandon():
                    break
                outcome = turn.outcome
                for slot in np.flatnonzero((outcome.ending != 0) & (turn.episode != _IDLE)):
                    fields = (outcome.level_seed, outcome.episode_return, outcome.length, outcome.ending)
                    results[turn.episode[slot]] = tuple(field[slot] for field in fields)
                on_turn(turn)
        everyone = np.zeros(len(episodes.level_seeds), EPISODE)
        for rank, share in enumerate(team.allgather(results)):
            everyone[rank :: team.size] = share
        return Score(everyone) if everyone["ending"].all() else None

    def turns(self, episodes: Episodes, on_decision: OnDecision | None = None) -> Generator[Turn, None, None]:
        """Plays each episode once. It has a generator of its own, so its slot and its neighbours do not matter."""
        count = len(episodes.level_seeds)
        if not count:
            return
        # Batch statistics need a full batch, so there idle slots play on, uncounted.
        num_envs = self.num_envs if self.policy.uses_batch_statistics else min(self.num_envs, count)
        player = Player(self.policy, self.settings, num_envs)
        episode, starts = np.zeros(num_envs, int), np.ones(num_envs, bool)
        level_seeds, noise_seeds = np.zeros((2, num_envs), np.uint32)
        generators: dict[int, np.random.Generator] = {}
        begun = 0
        with contextlib.closing(Games(self.options, num_envs, threads=1)) as games:
            while True:
                for slot in np.flatnonzero(starts).tolist():
                    episode[slot] = begun if begun < count else _IDLE
                    level_seeds[slot], noise_seeds[slot] = (seeds[begun % count] for seeds in episodes)
                    generators[slot] = np.random.default_rng(noise_seeds[slot])
                    begun += 1
                if (episode == _IDLE).all():
                    return
                games.restart(starts, level_seeds, noise_seeds)
                frames = games.observe()
                slots = self._slots_to_serve(episode)
                logits, values, _ = player.decide(frames, starts, slots)
                noise = 0 if self.greedy else [generators[slot].gumbel(size=NUM_ACTIONS) for slot in slots]
                actions = np.zeros(num_envs, np.int32)
                actions[slots] = (logits + noise).argmax(axis=1)
                if on_decision:
                    on_decision(games, logits, values, actions[slots])
                outcome = games.step(actions)
                yield Turn(games, frames, outcome, episode, actions)
                starts = outcome.ending != 0

    def _slots_to_serve(self, episode: np.ndarray) -> np.ndarray:
        """The last long episodes need only a small batch. Each size is compiled anew, so there are few sizes."""
        size, busy = len(episode), np.sum(episode != _IDLE)
        if not self.policy.backend.gpu and not self.policy.uses_batch_statistics:
            while size // 4 >= busy:
                size //= 4
        return np.argsort(episode == _IDLE, kind="stable")[:size]
