"""What the page is told of an evaluation: its episodes as they end, and each one in detail."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from coinrun.env.levels.written import level_name
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.results import evaluation_of, result_rows
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector import pictures
from coinrun.inspector.sight import colour_key, sight
from coinrun.inspector.traces import Seat, Trace, play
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
        self.seats: list[Seat] = []
        self.failure = ""
        self._traces: dict[tuple[str, int], Trace] = {}
        self._cards: list[Json] = []
        self._score: dict[str, str] = {}
        self._try_numbers = itertools.count()

    def run(self, seats: list[Seat]) -> np.ndarray:
        """Plays the evaluation, and returns its endings."""
        self.seats, spec = seats, seats[0].spec
        episodes, results = spec.episodes(self.count), np.zeros(self.count, EPISODE)
        for index, trace in play(seats[0], spec.options, episodes, spec.settings.num_eval):
            self._traces[str(index), 0] = trace
            self._cards.append(card(str(index), trace))
            results[index] = (trace.level, trace.total, len(trace.steps), trace.ending, trace.reached_goal)
        self._score = result_rows(evaluation_of(spec, episodes, Score(results)))
        return results["ending"]

    def keep_try(self, trace: Trace) -> str:
        number = next(self._try_numbers)
        for seat in range(len(self.seats)):
            self._traces.pop((f"t{number - _MOST_TRIES_KEPT}", seat), None)
        self._traces[f"t{number}", 0] = trace
        return f"t{number}"

    def summary(self, known: int = 0) -> Json:
        """With the cards that follow the first `known`."""
        score = self._score  # before the cards, so that a score comes with all of them
        return {
            "about": self.spec.header() if self.spec else {},
            "agents": [seat.name for seat in self.seats],
            "count": self.count,
            "score": score,
            "failure": self.failure,
            "cards": self._cards[known:],
        }

    def thumbnail(self, key: str) -> Json:
        trace = self.trace(key)
        return pictures.level_map(trace.options, trace.level, 280) | {"path": path_of(trace)}

    def details(self, key: str, seat: int) -> Json:
        trace = self.trace(key, seat)
        odds = np.exp(trace.logits - trace.logits.max(axis=1, keepdims=True))
        return card(key, trace) | {
            "agent": trace.seat.name,
            "names": trace.options.action_names,
            "actions": trace.actions,
            "chances": (odds / odds.sum(axis=1, keepdims=True)).astype(float).round(3).tolist(),
            "values": trace.values.round(3).tolist(),
            "map": pictures.level_map(trace.options, trace.level, 640),
            "path": path_of(trace),
            "colours": colour_key(trace.options),
            "normalised": bool(trace.seat.spec.trained_settings.normalize_reward),
        }

    def moment(self, key: str, seat: int, step: int, target: str, side: int = _SIDE) -> Json:
        """The pictures of one frame. The last has no action, so its attribution is of the value."""
        trace = self.trace(key, seat)
        if not 0 <= step <= len(trace.steps):
            raise SettingsError(f"the episode has no step {step}")
        games = pictures.game_after(trace.options, trace.level, trace.noise, trace.actions[:step])
        output = trace.actions[step] if target == "action" and step < len(trace.steps) else "value"
        return {"picture": pictures.frame(games, side)} | sight(trace, step, output)

    def rescue(self, key: str, seat: int) -> Json:
        """The win from the last chance, with its actions and path from the episode's start, or why there is none."""
        trace = self._death(key, seat)
        try:
            step, _, gave_up = trace.rescue
        except SettingsError as error:
            return {"refusal": str(error)}
        if step is None:
            return {"gave_up": gave_up}
        actions = trace.rescued_actions
        path = trace.path(actions).round(2).tolist()
        return {"gave_up": gave_up, "step": step, "length": len(actions), "actions": actions, "path": path}

    def rescued(self, key: str, seat: int, step: int, side: int = _SIDE) -> Json:
        """One frame of the rescue."""
        trace = self._death(key, seat)
        games = pictures.game_after(trace.options, trace.level, trace.noise, trace.rescued_actions[:step])
        return {"rescue": pictures.frame(games, side)}

    def _death(self, key: str, seat: int) -> Trace:
        if not (trace := self.trace(key, seat)).died:
            raise SettingsError("only an episode that ended in death has a rescue")
        return trace

    def trace(self, key: str, seat: int = 0) -> Trace:
        """A second agent plays the first one's level when it is asked for."""
        if (key, 0) not in self._traces or not 0 <= seat < len(self.seats):
            raise SettingsError("there is no such episode, or it is too old a try")
        if (key, seat) not in self._traces:
            first, own = self._traces[key, 0], self.seats[seat].spec.options
            options = dataclasses.replace(first.options, **{name: getattr(own, name) for name in _PICTURE_OPTIONS})
            ((_, trace),) = play(
                self.seats[seat], options, Episodes(np.array([first.level]), np.array([first.noise])), 1
            )
            self._traces[key, seat] = trace
        return self._traces[key, seat]


def card(key: str, trace: Trace) -> Json:
    values = np.append(trace.values, [0] * trace.died)
    falls = [(values[:-gap] - values[gap:]).max(initial=0) for gap in range(1, _FALL_STEPS + 1)]
    return {
        "key": key,
        "level": level_name(trace.level),
        "difficulty": trace.difficulty,
        "ending": trace.ending.name.lower(),
        "length": len(trace.steps),
        "fall": round(float(max(falls)), 2),
        "range": [round(float(values.min()), 3), round(float(values.max()), 3)],
    }


def path_of(trace: Trace) -> list[list[float]]:
    """At each frame x, y and the value. The last frame has none of its own, and repeats the one before."""
    values = trace.values
    return np.column_stack([trace.path(trace.actions), np.append(values, values[-1])]).round(2).tolist()
