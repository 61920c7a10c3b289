"""Episodes with all that an agent made of them, and what can be worked out from their replay."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from coinrun.env.engine import Restart
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.rescue import LastChance, last_chance
from coinrun.env.levels.written import level_id
from coinrun.env.options import EnvOptions
from coinrun.evaluation.evaluator import Evaluator
from coinrun.evaluation.players import AgentPlayer, Decision
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.nets.agent import Agent
from coinrun.settings.settings import frame_filter


@dataclasses.dataclass(frozen=True)
class Seat:
    """An agent, and how it sees and is scored."""

    name: str
    agent: Agent
    spec: EvaluationSpec


@dataclasses.dataclass
class Trace:
    seat: Seat
    options: EnvOptions
    level: int
    noise: int
    difficulty: int = 0
    ending: Ending = Ending.NONE
    total: float = 0
    reached_goal: bool = False
    steps: list[tuple[int, np.ndarray, float]] = dataclasses.field(default_factory=list)  # action, logits and value

    @property
    def actions(self) -> list[int]:
        return [step[0] for step in self.steps]

    @property
    def logits(self) -> np.ndarray:
        return np.array([step[1] for step in self.steps])

    @property
    def values(self) -> np.ndarray:
        """In the game's own reward."""
        return np.array([step[2] for step in self.steps]) / self.seat.spec.trained_settings.reward_scale

    @property
    def died(self) -> bool:
        return self.ending in (Ending.MONSTER, Ending.LAVA)

    @functools.cached_property
    def rescue(self) -> LastChance:
        return last_chance(self.options, self.level, self.actions)

    @property
    def rescued_actions(self) -> list[int]:
        return self.actions[: self.rescue.step] + self.rescue.actions

    def path(self, actions: Sequence[int]) -> np.ndarray:
        """The middle of the player at each frame, if these are played."""
        players = np.concatenate(
            [games.players() for games in replay(self.options.undrawn, self.level, self.noise, actions)]
        )
        return np.stack([players["x"], players["y"]], axis=1, dtype=float) + (
            0 if self.options.traits.is_procgen else 0.5
        )

    def moment(self, step: int) -> tuple[np.ndarray, np.ndarray | None]:
        """What the network was given, as a batch of one: the observation, and an LSTM's state."""
        *_, seen = self._observations(max(step + 1 - self.seat.spec.settings.frame_stack, 0), step)
        return seen, self._memories[step] if self.seat.agent.recurrent else None

    @functools.cached_property
    def _memories(self) -> list[np.ndarray | None]:
        """An LSTM's state before each frame. Only an episode that is looked at pays for them."""
        states: list[np.ndarray | None] = [None]
        for seen in self._observations(0, len(self.steps) - 1):
            states.append(self.seat.agent.predict(seen, states[-1])[2])
        return states

    def _observations(self, first: int, last: int) -> Iterator[np.ndarray]:
        stack = frame_filter(self.seat.spec.settings, 1)
        for number, games in enumerate(replay(self.options, self.level, self.noise, self.actions[:last])):
            if number >= first:
                yield stack.push(games.observe(), np.zeros(1, bool)) if stack else games.observe()


def replay(options: EnvOptions, level: int, noise: int, actions: Sequence[int]) -> Iterator[Games]:
    """One game, at its start and after each action. It stays open while the caller holds it."""
    games = Games(options, 1)
    games.restart(level_seeds=[level], noise_seeds=[noise])
    yield games
    for action in np.array(actions, np.int64)[:, None]:
        games.advance(action, None, Restart.NEVER)
        yield games


def play(seat: Seat, options: EnvOptions, episodes: Episodes, at_once: int) -> Iterator[tuple[int, Trace]]:
    """Each episode's index and trace, as it ends."""
    player = AgentPlayer(seat.agent, seat.spec.greedy)
    player.has_fixed_batch = True  # a new size would be compiled anew
    traces: dict[int, Trace] = {}
    decisions: list[Decision] = []

    def note(games: Games, decision: Decision) -> None:
        decisions.append(decision)

    with contextlib.closing(Evaluator(player, options, at_once, seat.spec.settings).turns(episodes, note)) as turns:
        for turn in turns:
            decision = decisions.pop()
            assert decision.logits is not None and decision.values is not None
            rows = zip(turn.actions.tolist(), decision.logits, decision.values.tolist(), strict=True)
            for slot, (index, row) in enumerate(zip(turn.episode.tolist(), rows, strict=True)):
                if index < 0:
                    continue
                if index not in traces:
                    seeds = level_id("level", int(episodes.level_seeds[index])), int(episodes.noise_seeds[index])
                    traces[index] = Trace(seat, options, *seeds, int(turn.games.worlds([slot])["difficulty"][0]))
                traces[index].steps.append(row)
                if ending := turn.outcome.ending[slot]:
                    trace = traces.pop(index)
                    trace.ending, trace.total = Ending(ending), float(turn.outcome.episode_return[slot])
                    trace.reached_goal = bool(turn.games.reached_goal[slot])
                    yield index, trace
