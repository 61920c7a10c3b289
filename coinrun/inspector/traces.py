"""Episodes with all that an agent made of them, and what can be worked out from their replay."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from coinrun.agents.agent import Agent
from coinrun.agents.players import AgentPlayer, Player
from coinrun.cluster.communicator import Communicator
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.rescue import LastChance, last_chance
from coinrun.env.levels.written import level_id
from coinrun.env.options import EnvOptions
from coinrun.evaluation.evaluator import Evaluator, Step
from coinrun.evaluation.scores import Score
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector import pictures
from coinrun.settings.settings import frame_filter


@dataclasses.dataclass(frozen=True)
class InspectedPlayer:
    """An agent or a function, and how it sees and is scored."""

    name: str
    agent: Agent | None
    spec: EvaluationSpec
    _playing: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    @classmethod
    def of(cls, spec: EvaluationSpec) -> "InspectedPlayer":
        if spec.function:
            return cls(spec.function, None, spec)
        agent = spec.open_agent(Communicator())
        return cls(PurePath(agent._checkpoint.source).name.removeprefix("sav_").removesuffix("_0"), agent, spec)

    @contextlib.contextmanager
    def acting(self) -> Iterator[Player]:
        """A function may have a memory of its own, so it plays one batch of episodes at a time."""
        player = AgentPlayer(self.agent, self.spec.greedy) if self.agent else self.spec.open_player(Communicator())
        player.has_fixed_batch = True  # a new size would be compiled anew
        with contextlib.nullcontext() if self.agent else self._playing:
            yield player


@dataclasses.dataclass
class Trace:
    player: InspectedPlayer
    options: EnvOptions
    level: int
    noise: int
    difficulty: int = 0
    ending: Ending = Ending.NONE
    actions: list[int] = dataclasses.field(default_factory=list)
    logits: list[np.ndarray] = dataclasses.field(default_factory=list)
    values: list[float] = dataclasses.field(default_factory=list)  # in the game's own reward; a function may give none

    @property
    def died(self) -> bool:
        return self.ending in (Ending.MONSTER, Ending.LAVA)

    @property
    def actions_to_the_end(self) -> list[int]:
        """In the games of 2018 a monster catches the player before its last move, which is left out."""
        moves_on = self.ending == Ending.MONSTER and not self.options.traits.is_procgen
        return self.actions[:-1] if moves_on else self.actions

    @functools.cached_property
    def rescue(self) -> LastChance:
        return last_chance(self.options, self.level, self.actions)

    @property
    def rescued_actions(self) -> list[int]:
        return self.actions[: self.rescue.step] + self.rescue.actions

    def game_after(self, actions: Sequence[int]) -> Games:
        return pictures.game_after(self.options, self.level, self.noise, actions)

    def path(self, actions: Sequence[int]) -> np.ndarray:
        """The middle of the player at each frame, if these are played."""
        game = Games(self.options.undrawn, 1)
        places = np.concatenate([game.players() for _ in game.replay(self.level, self.noise, actions)])
        to_the_middle = 0 if self.options.traits.is_procgen else 0.5
        return np.stack([places["x"], places["y"]], axis=1, dtype=float) + to_the_middle

    def moment(self, step: int) -> tuple[np.ndarray, dict[str, Any]]:
        """What the network was given, as a batch of one: the observation, and the keywords for its memory."""
        *_, seen = self._observations(max(step + 1 - self.player.spec.settings.frame_stack, 0), step)
        return seen, self._memories[step] if self.player.agent and self.player.agent.recurrent else {}

    @functools.cached_property
    def _memories(self) -> list[dict[str, Any]]:
        """Before each frame. Only an episode that is looked at pays for them."""
        assert self.player.agent
        memories: list[dict[str, Any]] = [{}]
        for seen, action in zip(self._observations(0, len(self.actions) - 1), self.actions, strict=True):
            memories.append({"state": self.player.agent.predict(seen, **memories[-1])[2], "last_actions": [action]})
        return memories

    def _observations(self, first: int, last: int) -> Iterator[np.ndarray]:
        stack, game = frame_filter(self.player.spec.settings, 1), Games(self.options, 1)
        for step in game.replay(self.level, self.noise, self.actions[:last]):
            if step >= first:
                yield stack.push(game.observe(), np.zeros(1, bool)) if stack else game.observe()


def play(
    player: InspectedPlayer, options: EnvOptions, episodes: Episodes, at_once: int, keep: Callable[[int, Trace], None]
) -> Score:
    """`keep` is given each episode's index and trace, as it ends."""
    traces: dict[int, Trace] = {}

    def note(step: Step) -> None:
        _, logits, values = step.decision
        for slot in np.flatnonzero(step.episode >= 0).tolist():
            if (index := step.episode.item(slot)) not in traces:
                seeds = level_id("level", int(episodes.level_seeds[index])), int(episodes.noise_seeds[index])
                traces[index] = Trace(player, options, *seeds, int(step.games.worlds([slot])["difficulty"][0]))
            trace = traces[index]
            trace.actions.append(step.actions.item(slot))
            if logits is not None and values is not None:
                trace.logits.append(logits[slot])
                trace.values.append(values.item(slot) / player.spec.trained_settings.reward_scale)
            if ending := step.outcome.ending[slot]:
                trace.ending = Ending(ending)
                keep(index, traces.pop(index))

    with player.acting() as acting:
        return Evaluator(acting, options, at_once, player.spec.settings).score(episodes, on_step=note)


def traces_of(player: InspectedPlayer, options: EnvOptions, episodes: Episodes) -> list[Trace]:
    traces: dict[int, Trace] = {}
    play(player, options, episodes, len(episodes.level_seeds), traces.__setitem__)
    return [traces[index] for index in sorted(traces)]
