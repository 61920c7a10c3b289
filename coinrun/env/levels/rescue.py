"""The last step of a lost episode from which it could still have been won."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from coinrun.env.engine import Verdict
from coinrun.env.levels.generation import search
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError

RESCUE_BUDGET = 2_000_000


class LastChance(NamedTuple):
    step: int | None  # None if no win was found from any
    actions: list[int]  # which win after that many of the episode's own
    gave_up: bool  # if not, it is proven that no later step has a win


def last_chance(options: EnvOptions, level: int, played: Sequence[int], budget: int = RESCUE_BUDGET) -> LastChance:
    """A win from one step is a win from all before it, so this strides back from the end and then bisects."""
    if options.sticky_actions:
        raise SettingsError("with sticky actions no list of actions is sure to win, so there is no rescue")
    if options.continue_after_coin:
        raise SettingsError("with continue_after_coin no episode ends in a win, so there is no rescue")
    failures = {len(played): Verdict.NO_WAY}
    won, actions, stride = -1, [], 1
    while (lost := min(step for step in failures if step > won)) > won + 1:
        step = max(lost - stride, 0) if won < 0 else (won + lost) // 2
        stride *= 2
        verdict, found = search(options, level, budget, played[:step])
        if verdict == Verdict.WON:
            shared = len(
                list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(found, played[step:], strict=False)))
            )
            won, actions = step + shared, found[shared:]
        else:
            failures[step] = verdict
    return LastChance(won if won >= 0 else None, actions, failures[lost] == Verdict.GAVE_UP)
