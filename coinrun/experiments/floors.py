"""Blind play's score in stored cells. It is played again where a game has since got a better blind policy."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

from coinrun.experiments.cells import Cell, Scoring
from coinrun.experiments.conditions import blind_policy, game_of
from coinrun.experiments.scoring import rescore_blind
from coinrun.experiments.testing import stored_test
from coinrun.experiments.variants import Variant
from coinrun.settings.settings import LEVEL_SET, Settings

_UNKNOWN = {"solved": math.nan, "mean_score": math.nan}


def with_current_floors(cell: Cell, tests: Sequence[Variant]) -> Cell:
    """A cell holds only a digest of a test's list of levels, so the floor there is unknown unless `tests` has it."""
    given = {stored_test(test).prefix: test.changes for test in tests}

    def current(scoring: Scoring) -> Scoring:
        policy = blind_policy(cell.condition, scoring.test.changes)
        if scoring.blind_policy == policy:
            return scoring
        changes = given.get(scoring.test.prefix, scoring.test.changes)
        settings = Settings(**game_of(cell.condition) | {keyword: cell.condition[keyword] for keyword in LEVEL_SET})
        is_known = not isinstance(changes.get("levels"), str)
        blind = _blind(settings, tuple(changes.items()), scoring.episodes) if is_known else _UNKNOWN
        return Scoring(scoring.test, scoring.scores | {"blind": blind}, policy)

    return dataclasses.replace(cell, scorings=list(map(current, cell.scorings)))


@functools.cache  # seeds and most variants share their test levels
def _blind(settings: Settings, changes: tuple[tuple[str, Any], ...], episodes: int) -> dict[str, Any]:
    return rescore_blind(settings, dict(changes), episodes)
