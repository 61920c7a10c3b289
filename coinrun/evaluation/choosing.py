"""The flags that choose some episodes of an evaluation, to film or to share."""

import argparse

import numpy as np

from coinrun.errors import SettingsError
from coinrun.evaluation.scores import ENDINGS
from coinrun.settings.flags import whole_number

_KINDS = {"failed": [name for name in ENDINGS if name != "coin"], "solved": ["coin"]}
_KINDS |= {name: [name] for name in _KINDS["failed"]}


def add_choice_flags(group: argparse._ActionsContainer) -> None:
    group.add_argument("--only", choices=_KINDS, help="of the evaluation's episodes, those that ended so")
    group.add_argument("--episode", type=whole_number, nargs="+", metavar="K", help="those with these indices, from 0")


def episodes_needed(flags: argparse.Namespace, usual: int) -> int:
    """An episode's index does not depend on how many follow it."""
    count = max([usual, *(index + 1 for index in flags.episode or ())]) if flags.episodes is None else flags.episodes
    if wrong := [index for index in flags.episode or () if not 0 <= index < count]:
        raise SettingsError(f"--episode must be from 0 to {count - 1:,}, not {wrong[0]:,}")
    return count


def chosen(flags: argparse.Namespace, endings: np.ndarray) -> list[int]:
    wanted = [ENDINGS[name] for name in _KINDS.get(flags.only, ENDINGS)]
    indices = [index for index in dict.fromkeys(flags.episode or range(len(endings))) if endings[index] in wanted]
    if not indices:
        raise SettingsError(f"--only {flags.only}: no such episode is among these {len(flags.episode or endings):,}")
    return indices
