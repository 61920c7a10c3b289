"""The last step of a lost episode from which it could still have been won."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from coinrun.env.engine import Verdict
from coinrun.env.levels.generation import search
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError

RESCUE_BUDGET = 2_000_000
_GLANCE = 20  # times less, for the first pass


class LastChance(NamedTuple):
    step: int | None  # None if no win was found from any
    actions: list[int]  # which win after that many of the episode's own
    gave_up: bool  # if not, it is proven that no later step has a win


def last_chance(options: EnvOptions, level: int, played: Sequence[int], budget: int = RESCUE_BUDGET) -> LastChance:
    """A win from one step is a win from all before it, so this strides back from the end and then bisects.

    A search that gives up costs its whole budget. So small ones go first, and large ones start from their last win.
    """
    if options.sticky_actions:
        raise SettingsError(
            "a rescue cannot be found with sticky actions, since no list of actions is then sure to win"
        )
    if options.continue_after_coin:
        raise SettingsError("a rescue cannot be found with continue_after_coin, since no episode then ends in a win")
    won, actions, lost = -1, [], len(played)
    for allowed in (max(budget // _GLANCE, 1), budget):
        failed, stride = lost, 1  # `lost` is proven to have no win, and `failed` may only have given up
        while failed > won + 1:
            step = max(failed - stride, 0) if won < 0 else min(won + stride, (won + failed) // 2)
            stride *= 2
            verdict, found = search(options, level, allowed, played[:step])
            if verdict == Verdict.WON:
                pairs = zip(found, played[step:], strict=False)
                shared = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
                won, actions = step + shared, found[shared:]
                failed = failed if failed > won else lost
            else:
                failed, lost = step, step if verdict == Verdict.NO_WAY else lost
    return LastChance(won if won >= 0 else None, actions, gave_up=lost > won + 1)
