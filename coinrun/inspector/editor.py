"""What the page's editor asks for. It keeps the level as text, and sends that with each request."""

import dataclasses
from typing import Any

import numpy as np

from coinrun.env.art.looks import COUNTS
from coinrun.env.checks import one_of, whole_numbers
from coinrun.env.episodes import Ending
from coinrun.env.levels import grid
from coinrun.env.levels.generation import level_under, search
from coinrun.env.levels.level import Level
from coinrun.env.levels.soundness import background_looks, monster_looks
from coinrun.env.levels.written import LevelId
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Episodes
from coinrun.inspector import pictures
from coinrun.inspector.episodes import Inspection, Json, card
from coinrun.inspector.traces import play, replay
from coinrun.view.keys import action_for

TRIES = 12
TRY_STEPS = 300  # so that an agent that is stuck keeps nobody waiting
_SOLVER_BUDGET = 120_000
_MOST_CELLS = grid.INNER**2
_BRUSHES = {"ground": "#", "lava": "~", "crate": "o", "ladder": "H", "fence": "|", "erase": "."}
_LACKING = {
    "standard": {"fence"},
    "platform": {"fence"},
    "procgen": {"ladder"},
    "maze": {"lava", "crate", "ladder", "fence"},
}


class Editor:
    def __init__(self, inspection: Inspection, options: EnvOptions) -> None:
        self._inspection, self._options = inspection, options

    def open(self, request: Json) -> Json:
        """A level from its text, from an episode's key, or else the first of the set."""
        if "text" in request:
            return self._shown(self._level(request))
        if "key" in request:
            trace = self._inspection.trace(str(request["key"]))
            return self._shown(level_under(trace.options, trace.level))
        level_set = self._options.level_set
        return self._shown(level_under(self._options, int((level_set.span or level_set.seeds)[0])))  # type: ignore[index]

    def edit(self, request: Json) -> Json:
        level = self._level(request)
        tool = one_of("the tool", request.get("tool"), [*_tools(level.game), "looks"])
        if tool == "looks":
            return self._shown(level.with_looks(*whole_numbers("looks", request.get("looks"), 255).tolist()[:3]))
        cells = request.get("cells")
        if not isinstance(cells, list) or not 1 <= len(cells) <= _MOST_CELLS:
            raise SettingsError(f"an edit takes from 1 to {_MOST_CELLS:,} cells")
        for cell in cells:
            x, y = np.resize(whole_numbers("a cell", cell, grid.SIDE), 2).tolist()
            level = _edited(level, tool, x, y)
        return self._shown(level)

    def solve(self, request: Json) -> Json:
        level = LevelId(self._level(request))
        return {"steps": len(search(self._rules_for(level.level), level, _SOLVER_BUDGET).actions)}

    def tries(self, request: Json) -> Json:
        level, seats = LevelId(self._level(request)), self._inspection.seats
        if not seats:
            raise SettingsError("there is no agent to try it")
        options = self._rules_for(level.level)
        options = dataclasses.replace(options, time_limit=min(options.last_step, TRY_STEPS))
        episodes = Episodes(np.full(TRIES, int(level)), np.arange(TRIES))
        traces = [trace for _, trace in sorted(play(seats[0], options, episodes, TRIES), key=lambda pair: pair[0])]
        return {
            "cards": [card(self._inspection.keep_try(trace), trace) for trace in traces],
            "limit": options.last_step,
        }

    def play(self, request: Json) -> Json:
        """The frame after one more step, with these keys held."""
        level, held = LevelId(self._level(request)), request.get("held")
        options = self._rules_for(level.level)
        actions = whole_numbers("actions", request.get("actions"), options.num_actions - 1).tolist()
        if len(actions) > options.last_step or not isinstance(held, list):
            raise SettingsError("a game takes a list of keys, and no more actions than it has steps")
        action = action_for(set(map(str, held)), options.action_names)
        *_, games = replay(pictures.for_people(options), level, 0, [*actions, action])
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
        if self._inspection.spec:
            raise SettingsError(
                f"this level is of the {level.game} game, and the agent plays the {self._options.game} game"
            )
        return EnvOptions(game=level.game)

    def _shown(self, level: Level) -> Json:
        size = pictures.extent(level)
        counts = [COUNTS["players"], COUNTS["grounds"], background_looks(level.game)]
        return {
            "text": level.to_text(),
            "name": level.name or level.digest,
            "picture": pictures.level_map(self._rules_for(level), LevelId(level), size, 900),
            "size": size,
            "handles": {"start": level.spawn} | ({"coin": level.coins[0]} if len(level.coins) == 1 else {}),
            "looks": list(zip(level.looks, counts, strict=True)) if level.game != "maze" else [],
            "tools": _tools(level.game),
        }


def _tools(game: str) -> list[str]:
    monsters = [kind for number, kind in enumerate(grid.KINDS[:3]) if monster_looks(game, number)]
    return [tool for tool in (*_BRUSHES, *monsters, "coin", "start") if tool not in _LACKING[game]]


def _edited(level: Level, tool: str, x: int, y: int) -> Level:
    has_monster: Any = (level.monsters[:, :2] == (x, y)).all(axis=1).any()
    if tool == "start":
        return level.with_start(x, y)
    if tool == "coin":
        return level.with_tiles("$", x, y) if level.game == "platform" else level.with_coin(x, y)
    if tool == "erase" and has_monster:
        return level.without_monster(x, y)
    if tool in grid.KINDS[:3] or (tool, level.game) == ("crate", "procgen"):
        return level if has_monster else level.with_monster(tool, x, y)
    return level.with_tiles(_BRUSHES[tool], x, y)
