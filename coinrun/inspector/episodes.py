"""What the page is told of an evaluation: its episodes as they end, and each one in detail."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from coinrun.agents.players import softmax
from coinrun.env.episodes import Ending
from coinrun.env.levels.generation import level_under
from coinrun.env.levels.written import level_name
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.results import evaluation_of, result_rows
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector import pictures
from coinrun.inspector.sight import COLOURS, sight
from coinrun.inspector.traces import InspectedPlayer, Trace, play, traces_of
from coinrun.settings.settings import FLAGS

Json = dict[str, Any]

_FALL_STEPS = 5  # within which a fall in value counts as one
_MOST_TRIES_KEPT = 256
_SIDE = 448  # of a frame
_PICTURE_OPTIONS = (
    "art",
    "paint_velocity",  # whose flag has another name
    *(key for key, flag in FLAGS.items() if (flag.pixels_only or flag.shapes_weights) and hasattr(EnvOptions, key)),
)


class Inspection:
    """`run` fills it in on one thread while others read it. A trace's key is its index, or t and a number for a try."""

    def __init__(self, spec: EvaluationSpec | None, count: int) -> None:
        self.spec, self.count = spec, count
        self.players: list[InspectedPlayer] = []
        self.failure = ""
        self._traces: dict[tuple[str, int], Trace] = {}
        self._cards: list[Json] = []
        self._score: dict[str, str] = {}
        self._try_numbers = itertools.count()

    def run(self, players: list[InspectedPlayer]) -> np.ndarray:
        """Plays the evaluation, and returns its endings."""
        self.players, spec = players, players[0].spec
        episodes = spec.episodes(self.count)

        def keep(index: int, trace: Trace) -> None:
            self._traces[str(index), 0] = trace
            self._cards.append(card(str(index), trace))

        score = play(players[0], spec.options, episodes, spec.settings.num_eval, keep)
        self._score = result_rows(evaluation_of(spec, episodes, score))
        return score.episodes["ending"]

    def keep_try(self, trace: Trace) -> str:
        number = next(self._try_numbers)
        for player in range(len(self.players)):
            self._traces.pop((f"t{number - _MOST_TRIES_KEPT}", player), None)
        self._traces[f"t{number}", 0] = trace
        return f"t{number}"

    def summary(self, known: int = 0) -> Json:
        """With the cards that follow the first `known`."""
        score = self._score  # before the cards, so that a score comes with all of them
        return {
            "about": self.spec.header() if self.spec else {},
            "agents": [player.name for player in self.players],
            "count": self.count,
            "score": score,
            "failure": self.failure,
            "cards": self._cards[known:],
        }

    def map(self, key: str, player: int = 0, pixels: int = 280) -> Json:
        """With the path. As monsters move, a death by one is shown at that moment, and any other at the start."""
        trace = self.trace(key, player)
        games = trace.game_after(trace.actions_to_the_end if trace.ending == Ending.MONSTER else [])
        return pictures.level_map(games, level_under(trace.options, trace.level), pixels) | {"path": path_of(trace)}

    def details(self, key: str, player: int) -> Json:
        trace = self.trace(key, player)
        return card(key, trace) | {
            "agent": trace.player.name,
            "names": trace.options.action_names,
            "actions": trace.actions,
            "chances": softmax(np.array(trace.logits)).astype(float).round(3).tolist() if trace.logits else [],
            "has_attribution": bool(trace.player.agent),
            "values": np.round(trace.values, 3).tolist(),
            "map": self.map(key, player, 640),
            "colours": {} if trace.options.has_pixels else COLOURS,
            "normalised": bool(trace.player.spec.trained_settings.normalize_reward),
        }

    def moment(self, key: str, player: int, step: int, target: str, side: int = _SIDE) -> Json:
        """The pictures of one frame. The last has no action, so its attribution is of the value."""
        trace = self.trace(key, player)
        if not 0 <= step <= len(trace.actions):
            raise SettingsError(f"the episode has no step {step}")
        output = trace.actions[step] if target == "action" and step < len(trace.actions) else "value"
        return {"picture": pictures.frame(trace.game_after(trace.actions[:step]), side)} | sight(trace, step, output)

    def rescue(self, key: str, player: int) -> Json:
        """The win from the last chance, with its actions and path from the episode's start, or why there is none."""
        trace = self._death(key, player)
        try:
            step, _, gave_up = trace.rescue
        except SettingsError as error:
            return {"refusal": str(error)}
        if step is None:
            return {"gave_up": gave_up}
        actions = trace.rescued_actions
        path = trace.path(actions).round(2).tolist()
        return {"gave_up": gave_up, "step": step, "length": len(actions), "actions": actions, "path": path}

    def rescued(self, key: str, player: int, step: int, side: int = _SIDE) -> Json:
        """One frame of the rescue."""
        trace = self._death(key, player)
        return {"rescue": pictures.frame(trace.game_after(trace.rescued_actions[:step]), side)}

    def _death(self, key: str, player: int) -> Trace:
        if not (trace := self.trace(key, player)).died:
            raise SettingsError("only an episode that ended in death has a rescue")
        return trace

    def trace(self, key: str, player: int = 0) -> Trace:
        """A second agent plays the first one's level when it is asked for."""
        if (key, 0) not in self._traces or not 0 <= player < len(self.players):
            raise SettingsError("there is no such episode, or it is an old attempt that is no longer kept")
        if (key, player) not in self._traces:
            first, own = self._traces[key, 0], self.players[player].spec.options
            options = dataclasses.replace(first.options, **{name: getattr(own, name) for name in _PICTURE_OPTIONS})
            episodes = Episodes(np.array([first.level]), np.array([first.noise]))
            (self._traces[key, player],) = traces_of(self.players[player], options, episodes)
        return self._traces[key, player]


def card(key: str, trace: Trace) -> Json:
    values = np.append(trace.values or [0], [0] * trace.died)
    falls = [(values[:-gap] - values[gap:]).max(initial=0) for gap in range(1, _FALL_STEPS + 1)]
    return {
        "key": key,
        "level": level_name(trace.level),
        "difficulty": trace.difficulty,
        "ending": trace.ending.name.lower(),
        "length": len(trace.actions),
        "fall": round(float(max(falls)), 2) if trace.values else None,
        "range": [round(float(values.min()), 3), round(float(values.max()), 3)],
    }


def path_of(trace: Trace) -> list[list[float]]:
    """At each frame x, y and any value. The last frame has none of its own, and repeats the one before."""
    places = trace.path(trace.actions_to_the_end)
    values = [[*trace.values, trace.values[-1]][: len(places)]] if trace.values else []
    return np.column_stack([places, *values]).round(2).tolist()
