"""Some episodes as one page that needs no server."""

from collections.abc import Iterable

import numpy as np

from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Choice
from coinrun.inspector.episodes import Inspection, Json
from coinrun.inspector.page import page

SHARED_EPISODES = 8
MOST_STEPS = 5000  # each takes some 50 KB
_SIDE = 320  # of a frame
_KINDS = {
    "failed": "failures",
    "solved": "wins",
    "monster": "deaths by a monster",
    "lava": "deaths in lava",
    "time": "time-outs",
}


def shared_page(inspection: Inspection, choice: Choice, endings: np.ndarray) -> tuple[str, str]:
    """The page, and what it holds in words. Named episodes must all fit."""
    keys, kind, are_named = list(map(str, choice.among(endings))), choice.kind, bool(choice.indices)
    if are_named and len(keys) > 1 and (steps := sum(_steps(inspection, key) for key in keys)) > MOST_STEPS:
        raise SettingsError(f"a page holds {MOST_STEPS:,} steps, and these have {steps:,}: name fewer in --episode")
    wanted = keys if are_named else keys[:SHARED_EPISODES]
    held = _those_that_fit(inspection, wanted) or wanted[:1]
    of_its_kind = f"{len(keys):,} {_KINDS[kind]}, among " if kind and not are_named else ""
    holds = f"{len(held):,} of the {of_its_kind}{inspection.count:,} episodes that were played"
    last_step = MOST_STEPS
    if _steps(inspection, held[0]) > MOST_STEPS:
        last_step //= len(inspection.players)
        holds += f", with pictures up to step {last_step:,}"
    if len(held) < len(wanted) or _steps(inspection, held[0]) > MOST_STEPS:
        holds += f", as a page has room for {MOST_STEPS:,} steps"

    stored = {"summary/0": _summary(inspection, held) | {"holds": holds}}
    for key in held:
        stored |= _answers(inspection, key, last_step)
    return page(stored), f"{holds}: {', '.join(held)}"


def _steps(inspection: Inspection, key: str) -> int:
    return sum(len(inspection.trace(key, player).steps) for player in range(len(inspection.players)))


def _those_that_fit(inspection: Inspection, keys: Iterable[str]) -> list[str]:
    held, room = [], MOST_STEPS
    for key in keys:
        if (steps := _steps(inspection, key)) <= room:
            held.append(key)
            room -= steps
    return held


def _summary(inspection: Inspection, keys: list[str]) -> Json:
    summary = inspection.summary()
    summary["about"]["agent"] = inspection.players[0].name  # its path is nobody else's business
    others = [card for card in summary["cards"] if card["key"] not in keys]
    return summary | {
        "cards": [card for card in summary["cards"] if card["key"] in keys],
        "others": [{name: card[name] for name in ("ending", "difficulty")} for card in others],
    }


def _answers(inspection: Inspection, key: str, last_step: int) -> Json:
    """To each request that the page can make of the episode."""
    stored = {f"thumbnail/{key}": inspection.thumbnail(key)}
    for player in range(len(inspection.players)):
        trace = inspection.trace(key, player)
        stored[f"details/{key}/{player}"] = inspection.details(key, player)
        for step in range(min(len(trace.steps), last_step) + 1):
            stored[f"moment/{key}/{player}/{step}/value"] = inspection.moment(key, player, step, "value", _SIDE)
        if trace.died:
            rescue = stored[f"rescue/{key}/{player}"] = inspection.rescue(key, player)
            for step in range(rescue["step"] + 1, rescue["length"] + 1) if "step" in rescue else ():
                stored[f"rescued/{key}/{player}/{step}"] = inspection.rescued(key, player, step, _SIDE)
    return stored
