"""Playing chosen episodes to their ends, shared among the ranks."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.env.episodes import Outcome
from coinrun.env.filters import FrameFilter
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.evaluation.players import BlindPlayer, Decision, Player
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes
from coinrun.settings.settings import Settings, frame_filter

_IDLE = -1
_BLIND_ENVS = 256
MOST_REPLAYABLE = 100_000  # episodes; the actions of more are not kept

# Called before each step, with the decision for the slots that were served.
OnDecision = Callable[[Games, Decision], None]


class Turn(NamedTuple):
    """One step of a batch. `frames` were seen before it, and `games` stand just after it."""

    games: Games
    frames: np.ndarray
    outcome: Outcome
    episode: np.ndarray  # what each slot plays, as an index of the chosen episodes; negative if idle
    actions: np.ndarray


class ActionLog:
    """The actions of each episode, which fix it exactly, whatever the player would do another time."""

    def __init__(self) -> None:
        self._episodes, self._actions = [np.empty(0, np.int32)], [np.empty(0, np.uint8)]

    def add(self, turn: Turn) -> None:
        self._episodes.append(turn.episode.astype(np.int32))
        self._actions.append(turn.actions.astype(np.uint8))

    def by_episode(self, count: int) -> list[bytes]:
        episodes, actions = np.concatenate(self._episodes), np.concatenate(self._actions)
        order = np.argsort(episodes, kind="stable")
        return [part.tobytes() for part in np.split(actions[order], np.searchsorted(episodes[order], range(count)))[1:]]


@dataclasses.dataclass(frozen=True)
class Evaluator:
    """Has a player play episodes of the games that `options` describe."""

    player: Player
    options: EnvOptions
    num_envs: int
    settings: Settings | None = None  # for the player's frame stack and greys
    random_share: float = 0.0  # of actions that are uniform ones

    def score(
        self,
        episodes: Episodes,
        comm: Communicator,
        on_turn: Callable[[Turn], None] = lambda turn: None,
        abandon: Callable[[], bool] = lambda: False,
    ) -> Score | None:
        """The score over all ranks, or None if one of them abandoned it."""
        own = episodes.share(comm.rank, comm.size)
        results = np.zeros(len(own.level_seeds), EPISODE)
        log = ActionLog() if len(episodes.level_seeds) <= MOST_REPLAYABLE else None
        with contextlib.closing(self.turns(own)) as turns:
            for turn in turns:
                if abandon():
                    break
                outcome = turn.outcome
                fields = (outcome.level_seed, outcome.episode_return, outcome.length, outcome.ending)
                for slot in np.flatnonzero((outcome.ending != 0) & (turn.episode != _IDLE)):
                    results[turn.episode[slot]] = (*(field[slot] for field in fields), turn.games.reached_goal[slot])
                if log:
                    log.add(turn)
                on_turn(turn)
        everyone = np.zeros(len(episodes.level_seeds), EPISODE)
        actions: list[bytes] = [b""] * len(everyone) if log else []
        for rank, (share, played) in enumerate(comm.allgather((results, log.by_episode(len(results)) if log else []))):
            everyone[rank :: comm.size], actions[rank :: comm.size] = share, played
        return Score(everyone, actions) if everyone["ending"].all() else None

    def turns(self, episodes: Episodes, on_decision: OnDecision | None = None) -> Generator[Turn, None, None]:
        """Plays each episode once. It has a generator of its own, so its slot and its neighbours do not matter."""
        count = len(episodes.level_seeds)
        if not count:
            return
        num_envs = self.num_envs if self.player.needs_full_batch else min(self.num_envs, count)
        self.player.sit_down(num_envs)
        stack: FrameFilter | None = frame_filter(self.settings, num_envs) if self.settings else None
        episode, starts = np.zeros(num_envs, int), np.ones(num_envs, bool)
        level_seeds, noise_seeds = np.zeros((2, num_envs), np.int64)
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
                observations = stack.push(frames, starts) if stack else frames
                slots = self._slots_to_serve(episode)
                rngs = [generators[slot] for slot in slots.tolist()]
                decision = self.player.decide(observations[slots], starts[slots], slots, rngs)
                actions = np.zeros(num_envs, decision.actions.dtype)
                actions[slots] = decision.actions
                for slot in slots.tolist() if self.random_share else ():
                    if generators[slot].random() < self.random_share:
                        actions[slot] = generators[slot].integers(self.options.num_actions)
                if on_decision:
                    on_decision(games, decision)
                outcome = games.step(actions)
                yield Turn(games, frames, outcome, episode, actions)
                starts = outcome.ending != 0

    def _slots_to_serve(self, episode: np.ndarray) -> np.ndarray:
        """The last long episodes need only a small batch. Each size is compiled anew, so there are few sizes."""
        if self.player.has_fixed_batch:
            return np.arange(len(episode))
        size, busy = len(episode), np.sum(episode != _IDLE)
        while size // 4 >= busy:
            size //= 4
        return np.argsort(episode == _IDLE, kind="stable")[:size]


def blind_score(options: EnvOptions, episodes: Episodes) -> Score:
    """The score of a player who never looks."""
    score = Evaluator(BlindPlayer(options.blind_policy), options.undrawn, _BLIND_ENVS).score(episodes, Communicator())
    assert score
    return score
