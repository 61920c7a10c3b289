"""Some episodes as one page that needs no server."""

import numpy as np

from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Choice
from coinrun.inspector.episodes import Inspection, Json
from coinrun.inspector.page import page

SHARED_EPISODES = 8
MOST_STEPS = 5000  # each takes some 35 KB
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
    keys, players = list(map(str, choice.among(endings))), range(len(inspection.players))
    wanted = keys if choice.indices else keys[:SHARED_EPISODES]
    steps = {key: sum(len(inspection.trace(key, player).actions) for player in players) for key in wanted}
    if choice.indices and len(keys) > 1 and (total := sum(steps.values())) > MOST_STEPS:
        raise SettingsError(f"a page holds {MOST_STEPS:,} steps, and these have {total:,}: name fewer in --episode")
    whole: list[str] = []
    for key in wanted:
        if sum(steps[each] for each in [*whole, key]) <= MOST_STEPS:
            whole.append(key)
    held, last_step = (whole, MOST_STEPS) if whole else (wanted[:1], MOST_STEPS // len(players))

    of_its_kind = f"{len(keys):,} {_KINDS[choice.kind]}, among " if choice.kind else ""
    holds = f"{len(held):,} of the {of_its_kind}{inspection.count:,} episodes that were played"
    if not whole:
        holds += f", with pictures up to step {last_step:,}"
    if whole != wanted:
        holds += f", as a page has room for {MOST_STEPS:,} steps"
    stored = {"summary/0": _summary(inspection, held) | {"holds": holds}}
    for key in held:
        stored |= _answers(inspection, key, last_step)
    return page(stored), f"{holds}: {', '.join(held)}"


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
    stored = {f"thumbnail/{key}": inspection.map(key)}
    for player in range(len(inspection.players)):
        trace = inspection.trace(key, player)
        stored[f"details/{key}/{player}"] = inspection.details(key, player)
        for step in range(min(len(trace.actions), last_step) + 1):
            stored[f"moment/{key}/{player}/{step}/value"] = inspection.moment(key, player, step, "value", _SIDE)
        if trace.died:
            rescue = stored[f"rescue/{key}/{player}"] = inspection.rescue(key, player)
            for step in range(rescue["step"] + 1, rescue["length"] + 1) if "step" in rescue else ():
                stored[f"rescued/{key}/{player}/{step}"] = inspection.rescued(key, player, step, _SIDE)
    return stored
