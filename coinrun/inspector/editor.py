"""What the page's editor asks for. It keeps the level as text, and sends that with each request."""

import dataclasses
import re
from typing import Any

import numpy as np

from coinrun.env.art.looks import COUNTS
from coinrun.env.checks import one_of, whole_number, whole_numbers
from coinrun.env.episodes import Ending
from coinrun.env.levels import grid
from coinrun.env.levels.generation import DEFAULT_BUDGET, level_under, search
from coinrun.env.levels.level import Level
from coinrun.env.levels.soundness import background_looks
from coinrun.env.levels.written import LevelId
from coinrun.env.options import GAMES, EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Episodes
from coinrun.inspector import edits, pictures
from coinrun.inspector.episodes import Inspection, Json, card, path_of
from coinrun.inspector.traces import traces_of
from coinrun.view.keys import action_for

TRIES = 12
_MOST_CELLS = grid.INNER**2


class Editor:
    def __init__(self, inspection: Inspection, options: EnvOptions) -> None:
        self._inspection, self._options = inspection, options

    def open(self, request: Json) -> Json:
        """A level from its text, from an episode's key, blank for a game, or else the first of the set."""
        if "text" in request:
            try:
                level = self._level(request)
            except SettingsError as error:
                return {"mistake": _mistake(str(error), request["text"])}
            return self._shown(level, request.get("rows"))
        if "key" in request:
            trace = self._inspection.trace(str(request["key"]))
            return self._shown(level_under(trace.options, trace.level))
        if "game" in request:
            return self._shown(edits.blank(one_of("the game", request["game"], GAMES)), rows=12)
        return self._shown(level_under(self._options, *self._options.level_set.first(1)))

    def edit(self, request: Json) -> Json:
        level, rows = self._level(request), request.get("rows")
        tool = one_of("the tool", request.get("tool"), [*edits.tools(level.game), "looks", "size", "move coin"])
        if tool == "looks":
            return self._shown(level.with_looks(*whole_numbers("looks", request.get("looks"), 255).tolist()[:3]), rows)
        if tool == "size":
            width, height = (
                whole_number(f"the {side}", request.get(side), 1, grid.INNER) for side in ("width", "height")
            )
            return self._shown(edits.resized(level, width, height), height)
        listed = request.get("cells")
        if not isinstance(listed, list) or not 1 <= len(listed) <= _MOST_CELLS:
            raise SettingsError(f"an edit takes from 1 to {_MOST_CELLS:,} cells")
        cells = list(map(_cell, listed))
        if tool == "move coin":
            return self._shown(edits.with_coin_moved(level, cells[0], cells[-1]), rows)
        level, skipped = edits.stroked(level, tool, cells)
        return self._shown(level, rows) | {"skipped": list(skipped.items())}

    def solve(self, request: Json) -> Json:
        level = LevelId(self._level(request))
        verdict, actions = search(self._rules_for(level.level), level, DEFAULT_BUDGET)
        return {"verdict": verdict.name.lower(), "steps": len(actions)}

    def tries(self, request: Json) -> Json:
        level, players = LevelId(self._level(request)), self._inspection.players
        if not players:
            raise SettingsError("there is no agent to try it")
        if level.level.game != self._options.game:
            return {"refusal": f"The agent plays only the {self._options.game} game"}
        episodes = Episodes(np.full(TRIES, int(level)), np.arange(TRIES))
        traces = traces_of(players[0], self._rules_for(level.level), episodes)
        return {"cards": [card(self._inspection.keep_try(each), each) | {"path": path_of(each)} for each in traces]}

    def play(self, request: Json) -> Json:
        """The frame after one more step, with these keys held."""
        level, held = LevelId(self._level(request)), request.get("held")
        options = self._rules_for(level.level)
        actions = whole_numbers("actions", request.get("actions"), options.num_actions - 1).tolist()
        if len(actions) > options.last_step or not isinstance(held, list):
            raise SettingsError("a game takes a list of keys, and no more actions than it has steps")
        action = action_for(set(map(str, held)), options.action_names)
        games = pictures.game_after(options, level, 0, [*actions, action])
        return {
            "action": action,
            "picture": pictures.frame(games, 448),
            "ending": Ending(games.live["ending"][0]).name.lower(),
        }

    def _level(self, request: Json) -> Level:
        return Level.from_text(request.get("text"))  # type: ignore[arg-type]

    def _rules_for(self, level: Level) -> EnvOptions:
        """With every look allowed, as the editor chooses them."""
        if level.game == self._options.game:
            return dataclasses.replace(self._options, looks=None, levels=None)
        return EnvOptions(game=level.game, time_limit=self._options.time_limit)

    def _shown(self, level: Level, rows: Any = None) -> Json:
        """The page names the rows that it has, so that its map holds still."""
        width, height = pictures.room_shown(level)
        if rows is not None and level.game != "maze":
            height = max(whole_number("rows", rows, 1, grid.INNER), pictures.room_shown(level, sky=0)[1])
        counts = [COUNTS["players"], COUNTS["grounds"], background_looks(level.game)]
        games = pictures.game_after(self._rules_for(level), LevelId(level), 0, [])
        return pictures.level_map(games, level, 900, (width, height)) | {
            "time_limit": games.options.last_step,
            "text": level.to_text(),
            "name": level.name or level.digest,
            "game": level.game,
            "games": GAMES,
            "start": level.spawn,
            "coins": level.coins,
            "looks": list(zip(level.looks, counts, strict=True)) if level.game != "maze" else [],
            "tools": list(edits.tools(level.game)),
            "key": list(edits.character_key(level.game).items()),
        }


def _cell(given: Any) -> edits.Cell:
    if not isinstance(given, list) or len(given) != 2:
        raise SettingsError("a cell is an x and a y")
    return whole_number("x", given[0], 1, grid.INNER), whole_number("y", given[1], 1, grid.INNER)


def _mistake(message: str, text: Any) -> Json:
    """With its line and column, and the cell if it lies in the picture."""
    if not (place := re.match(r"line (\d+), column (\d+):", message)):
        return {"message": message}
    line, column = map(int, place.groups())
    lines = text.rstrip().split("\n")
    indent = min((len(each) - len(each.lstrip()) for each in lines if each.strip()), default=0)
    is_of_a_cell = line <= len(lines) and ":" not in lines[line - 1] and "no coin" not in message
    cell = (column - indent, len(lines) + 1 - line) if is_of_a_cell else None
    return {"message": message, "line": line, "column": column, "cell": cell}
