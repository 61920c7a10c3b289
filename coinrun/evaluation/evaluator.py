"""The one loop in which players play episodes, and the scores that it gives over all ranks."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coinrun.agents.players import BlindPlayer, Decision, Player, Situation
from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Abandoned
from coinrun.env.episodes import Ending, Outcome
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes
from coinrun.plugins.curriculum import Attempt
from coinrun.settings.settings import Settings, frame_filter

_IDLE = -1
_BLIND_ENVS = 256
MOST_REPLAYABLE = 100_000  # episodes; the actions of more are not kept

# Called before each step, with the decision for the slots that were served.
OnDecision = Callable[[Games, Decision], None]


class Step(NamedTuple):
    """One step of a batch, after which `games` stand."""

    games: Games
    episode: np.ndarray  # what each slot plays, as an index of the chosen episodes; negative if idle
    decision: Decision  # for the slots that were served, which are all if the player `has_fixed_batch`
    actions: np.ndarray
    outcome: Outcome

    @property
    def ended(self) -> list[int]:
        """The slots whose episode it finished."""
        return np.flatnonzero((self.outcome.ending != 0) & (self.episode != _IDLE)).tolist()


@dataclasses.dataclass(frozen=True)
class Evaluator:
    """Has a player play episodes of the games that `options` describe."""

    player: Player
    options: EnvOptions
    num_envs: int
    settings: Settings | None = None  # for the player's frame stack and greys
    random_share: float = 0.0  # of actions that are uniform ones
    wants_to_stop: Callable[[], bool] = lambda: False  # if a rank does, all of them raise `Abandoned`

    def score(
        self, episodes: Episodes, comm: Communicator | None = None, on_step: Callable[[Step], None] | None = None
    ) -> Score:
        """The score over all ranks, or else of this process alone."""
        comm = comm or Communicator()
        own = episodes.share(comm.rank, comm.size)
        results = np.zeros(len(own.level_seeds), EPISODE)
        actions = [bytearray() for _ in results] if len(episodes.level_seeds) <= MOST_REPLAYABLE else []
        for step in self.steps(own):
            outcome, busy = step.outcome, step.episode != _IDLE
            if actions:
                for index, action in zip(step.episode[busy].tolist(), step.actions[busy].tolist(), strict=True):
                    actions[index].append(int(action))
            fields = (outcome.level_seed, outcome.episode_return, outcome.length, outcome.ending)
            for slot in step.ended:
                results[step.episode[slot]] = (*(field[slot] for field in fields), step.games.reached_goal[slot])
            if on_step:
                on_step(step)
        return Score(
            self._gathered(results, comm), self._gathered(np.fromiter(map(bytes, actions), object), comm).tolist()
        )

    def attempts(self, levels: Episodes, steps: int, comm: Communicator) -> list[list[Attempt]]:
        """Plays each level again and again for so many steps. Returns the episodes that were finished on each."""
        own = levels.share(comm.rank, comm.size)
        attempts: list[list[Attempt]] = [[] for _ in own.level_seeds]
        for first in range(0, len(attempts), self.num_envs):
            batch = own.only(range(len(attempts))[first : first + self.num_envs])
            values = np.zeros(len(batch.level_seeds))  # summed over each slot's episode so far
            for step in itertools.islice(self.steps(batch, repeat=True), steps):
                values += np.divide(step.decision.values, self.settings.reward_scale)  # type: ignore[arg-type, union-attr]
                for slot in step.ended:
                    _, ending, level, length, total = (field[slot].item() for field in step.outcome)
                    attempts[first + slot].append(
                        Attempt(level, ending == Ending.COIN, total, values.item(slot) / length)
                    )
                    values[slot] = 0
        return self._gathered(np.fromiter(attempts, object), comm).tolist()

    def steps(self, episodes: Episodes, on_decision: OnDecision | None = None, repeat: bool = False) -> Iterator[Step]:
        """Plays each episode once. It has a generator of its own, so its slot and its neighbours do not matter.

        With `repeat` there is no end: each has a slot, which starts its level again with other noise.
        """
        count = len(episodes.level_seeds)
        if not count:
            return
        num_envs = self.num_envs if self.player.needs_full_batch else min(self.num_envs, count)
        self.player.reset(num_envs)
        stack = frame_filter(self.settings, num_envs) if self.settings else None
        episode, actions, starts = np.zeros(num_envs, int), np.zeros(num_envs, int), np.ones(num_envs, bool)
        level_seeds, noise_seeds = np.zeros((2, num_envs), np.int64)
        generators: dict[int, np.random.Generator] = {}
        begun = 0
        with contextlib.closing(Games(self.options, num_envs, threads=1)) as games:
            while not self.wants_to_stop():
                for slot in np.flatnonzero(starts).tolist():
                    if repeat and slot in generators:
                        noise_seeds[slot] = generators[slot].integers(2**32)
                        continue
                    episode[slot] = begun if begun < count else _IDLE
                    level_seeds[slot], noise_seeds[slot] = (seeds[begun % count] for seeds in episodes)
                    generators[slot] = np.random.default_rng(noise_seeds[slot])
                    begun += 1
                if (episode == _IDLE).all():
                    return
                games.restart(starts, level_seeds[starts], noise_seeds[starts])
                observations = stack.push(games.observe(), starts) if stack else games.observe()
                slots = self._slots_to_serve(episode)
                rngs = [generators[slot] for slot in slots.tolist()]
                decision = self.player.decide(
                    Situation(observations[slots], starts[slots], actions[slots], slots, rngs)
                )
                actions = np.zeros(num_envs, decision.actions.dtype)
                actions[slots] = decision.actions
                for slot in slots.tolist() if self.random_share else ():
                    if generators[slot].random() < self.random_share:
                        actions[slot] = generators[slot].integers(self.options.num_actions)
                if on_decision:
                    on_decision(games, decision)
                outcome = games.step(actions)
                yield Step(games, episode, decision, actions, outcome)
                starts = outcome.ending != 0
                actions = np.where(starts, 0, actions)

    def _slots_to_serve(self, episode: np.ndarray) -> np.ndarray:
        """The last long episodes need only a small batch. Each size is compiled anew, so there are few sizes."""
        if self.player.has_fixed_batch:
            return np.arange(len(episode))
        size, busy = len(episode), np.sum(episode != _IDLE)
        while size // 4 >= busy:
            size //= 4
        return np.argsort(episode == _IDLE, kind="stable")[:size]

    def _gathered(self, own: np.ndarray, comm: Communicator) -> np.ndarray:
        """Every rank's share, in the order of the episodes."""
        shares, stops = zip(*comm.allgather((own, self.wants_to_stop())), strict=True)
        if any(stops):
            raise Abandoned
        whole = np.empty(sum(map(len, shares)), own.dtype)
        for rank, share in enumerate(shares):
            whole[rank :: comm.size] = share
        return whole


def blind_score(options: EnvOptions, episodes: Episodes) -> Score:
    """The score of a player who never looks."""
    return Evaluator(BlindPlayer(options.blind_policy), options.undrawn, _BLIND_ENVS).score(episodes)
