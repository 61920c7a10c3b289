"""The other conditions that a study tests its agents on, from its --test-on flags."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from coinrun.agents.ancestry import ancestry_of_child
from coinrun.env.game_table import GAME_TABLE
from coinrun.errors import SettingsError
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.experiments.conditions import listed_levels
from coinrun.experiments.studies.variants import ParseFlags, Variant, named_flags
from coinrun.settings.idle_flags import check_environment_flags
from coinrun.settings.settings import (
    DEFAULTS,
    ENVIRONMENT_GROUPS,
    FLAGS,
    LEVEL_SET,
    Settings,
    env_options,
    save_folder,
    spelling,
)
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import recorded_args, restored_settings, shown_art

MAX_TESTS = 8
USUAL_TEST = "same distribution"


def read_tests(texts: Sequence[str], variants: Sequence[Settings], parse: ParseFlags) -> list[Variant]:
    """Each is a variant of the settings that an agent is scored under."""
    if len(texts) > MAX_TESTS:
        raise SettingsError(f"a figure has room for {MAX_TESTS} --test-on, not {len(texts)}")
    tests: list[Variant] = []
    for position, text in enumerate(texts):
        name, changes = named_flags("--test-on", "'hard=--highd'", text, parse)
        if name == USUAL_TEST or any(name == other.name for other in tests):
            raise SettingsError(f"two tests are called {name!r}")
        try:
            tests.append(Variant(name, position, _checked(changes, variants)))
        except SettingsError as error:
            raise SettingsError(f"--test-on {name}: {error}") from None
        for other in tests[:-1]:
            if other.changes == tests[-1].changes:
                raise SettingsError(f"the tests {other.name!r} and {name!r} have the same flags")
    return tests


def stored_test(test: Variant) -> Variant:
    """As a cell holds it: a list of levels may be long."""
    if "levels" not in test.changes:
        return test
    return dataclasses.replace(test, changes=test.changes | {"levels": listed_levels(test.changes["levels"])})


def names_levels(changes: Mapping[str, Any]) -> bool:
    return not changes.keys().isdisjoint(LEVEL_SET)


def tested_settings(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Those under which a cell is scored. Levels that a test names replace the whole level set."""
    no_levels = {keyword: DEFAULTS[keyword] for keyword in LEVEL_SET if names_levels(changes)}
    return settings.replace(seed=0, precision="float32", test_distribution="same", **no_levels | dict(changes))


def spec_of_test(settings: Settings, checkpoint: Checkpoint, changes: Mapping[str, Any]) -> EvaluationSpec:
    tested = tested_settings(settings, changes).replace(test_eval=True)
    return EvaluationSpec(tested, checkpoint, names_levels=names_levels(changes))


def untrained(settings: Settings, parent: Checkpoint | None = None) -> Checkpoint:
    """What a run's checkpoint will say of its levels."""
    return Checkpoint(recorded_args(settings), [], ancestry=ancestry_of_child(parent) if parent else [])


def require_testable(settings: Settings, test_changes: Mapping[str, Any]) -> None:
    """Refuses, before any training, a test that names levels which a cell of these settings learns from."""
    parent = find_checkpoint(settings.restore_id, save_folder(settings)) if settings.restore_id else None
    trained = restored_settings(settings, parent) if parent else settings
    spec_of_test(trained, untrained(trained, parent), test_changes).episodes(1)


def _checked(changes: dict[str, Any], variants: Sequence[Settings]) -> dict[str, Any]:
    if not changes:
        raise SettingsError(
            "it has no flags: add some, or leave it out, since the training distribution is always tested"
        )
    for keyword in changes:
        if FLAGS[keyword].group not in ENVIRONMENT_GROUPS or FLAGS[keyword].shapes_weights or keyword == "seed":
            raise SettingsError(
                f"{spelling(keyword)} cannot change at test time: a test takes only flags for levels, looks and rules"
            )
    if names_levels(changes) and not ("levels" in changes or ("start_level" in changes and changes.get("num_levels"))):
        raise SettingsError("name its levels with --levels, or with --start-level and --num-levels")
    for trained in variants:
        tested = tested_settings(trained, changes)
        check_environment_flags(changes, env_options(tested))
        shown_art(tested)
        if len(GAME_TABLE[tested.game_type].actions) != len(GAME_TABLE[trained.game_type].actions):
            raise SettingsError(f"the {tested.game_type} game has other actions than the {trained.game_type} game")
    return {keyword: getattr(tested, keyword) for keyword in changes}
