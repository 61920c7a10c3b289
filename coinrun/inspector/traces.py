"""Episodes with all that an agent made of them, and what can be worked out from their replay."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.rescue import last_chance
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
    # Each step's action, logits, x, y and value.
    steps: list[tuple[int, np.ndarray, float, float, float]] = dataclasses.field(default_factory=list)

    @property
    def actions(self) -> list[int]:
        return [step[0] for step in self.steps]

    @property
    def logits(self) -> np.ndarray:
        return np.array([step[1] for step in self.steps])

    @property
    def path(self) -> np.ndarray:
        """At each step, the middle of the player, and the value in the game's reward."""
        path = np.array([step[2:] for step in self.steps], float)
        path[:, :2] += 0 if self.options.traits.is_procgen else 0.5
        path[:, 2] /= self.seat.spec.trained_settings.reward_scale
        return path

    def replay(self, last: int, options: EnvOptions | None = None) -> Iterator[Games]:
        """The game at each frame up to `last`."""
        return replay(options or self.options, self.level, self.noise, self.actions[:last])

    def moment(self, step: int) -> tuple[np.ndarray, np.ndarray | None]:
        """What the network was given, as a batch of one: the observation, and an LSTM's state."""
        agent, stack = self.seat.agent, frame_filter(self.seat.spec.settings, 1)
        seen, state = np.empty(0), None
        for number, games in enumerate(self.replay(step)):
            if agent.recurrent and number:
                state = agent.predict(seen, state)[2]
            if agent.recurrent or number > step - self.seat.spec.settings.frame_stack:
                seen = stack.push(games.observe(), np.zeros(1, bool)) if stack else games.observe()
        return seen, state

    def last_chance(self) -> int | None:
        """The last step from which the solver finds a win, if the agent died."""
        if self.ending not in (Ending.MONSTER, Ending.LAVA) or self.options.sticky_actions:
            return None
        return last_chance(self.options, self.level, self.actions).step


def replay(options: EnvOptions, level: int, noise: int, actions: Any) -> Iterator[Games]:
    """One game, at its start and after each action. It stays open while the caller holds it."""
    games = Games(options, 1)
    games.restart(level_seeds=[level], noise_seeds=[noise])
    yield games
    for action in actions:
        games.step([action])
        yield games


def play(seat: Seat, options: EnvOptions, episodes: Episodes, at_once: int) -> Iterator[tuple[int, Trace]]:
    """Each episode's index and trace, as it ends."""
    player = AgentPlayer(seat.agent, seat.spec.greedy)
    player.has_fixed_batch = True  # a new size would be compiled anew
    traces: dict[int, Trace] = {}
    before: list[Any] = []

    def note(games: Games, decision: Decision) -> None:
        before[:] = games.players(), decision

    with contextlib.closing(Evaluator(player, options, at_once, seat.spec.settings).turns(episodes, note)) as turns:
        for turn in turns:
            players, decision = before
            rows = zip(
                turn.actions.tolist(),
                decision.logits,
                players["x"].tolist(),
                players["y"].tolist(),
                decision.values.tolist(),
                strict=True,
            )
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
