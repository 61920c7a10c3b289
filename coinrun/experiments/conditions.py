"""A run's condition: all that must agree before two runs count as seeds of one experiment."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from coinrun.env.game_table import GAME_TABLE
from coinrun.env.observations import OBSERVATIONS
from coinrun.settings.settings import (
    DEFAULTS,
    ENVIRONMENT_GROUPS,
    FLAGS,
    LEVEL_SET,
    OUR_TRAINER,
    Settings,
    env_options,
    keywords_in,
    overridden,
    spelling,
)
from coinrun.settings.upgrades import upgraded
from coinrun.settings.user_code import CODE_PARTS
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import recorded_args, recorded_art, shown_art

Condition = dict[str, Any]

_DEFAULT_CONDITION = {keyword: DEFAULTS[keyword] for keyword, flag in FLAGS.items() if flag.in_condition}
DIGESTS = tuple(f"{what}_digest" for what in CODE_PARTS)  # in a checkpoint's provenance
_OBVIOUS_MODULE = r"^(__main__|coinrun(\.\w+)*):"


def planned_condition(settings: Settings) -> Condition:
    """The part that is known before training."""
    return _recorded_condition(recorded_args(settings), recorded_art(shown_art(settings)))


def _recorded_condition(args: Mapping[str, Any], art: Mapping[str, str] | None) -> Condition:
    condition = {keyword: args.get(keyword, default) for keyword, default in _DEFAULT_CONDITION.items()}
    if seeds := condition["levels"]:
        condition["levels"] = listed_levels(seeds)
    return condition | {"art": f"{art['name']} ({art['digest']})" if art else "of 2018"}


def listed_levels(seeds: Sequence[int]) -> str:
    return f"of {len(seeds):,} seeds ({zlib.crc32(repr(list(seeds)).encode()):08x})"


def condition_of(checkpoint: Checkpoint) -> Condition:
    provenance = checkpoint.provenance or {}
    # Older checkpoints do not record the batch, but they had no curriculum to lengthen their first update.
    first_update = int(checkpoint.datapoints[0][0]) if checkpoint.version and checkpoint.datapoints else None
    batch = int(provenance["batch"]) if "batch" in provenance else first_update
    code = {key: provenance[key] for key in (*CODE_PARTS, *DIGESTS, "teaching") if provenance.get(key)}
    return _recorded_condition(checkpoint.args, checkpoint.art) | {"batch": batch} | code


def without_digests(condition: Condition) -> Condition:
    return {key: value for key, value in condition.items() if key not in DIGESTS}


def completed(condition: Condition) -> Condition:
    """A stored condition, with the default of each setting that its release did not have."""
    return _DEFAULT_CONDITION | upgraded(condition)


def kind_of_level(condition: Condition) -> Condition:
    """Two runs that agree in this are tested on the same levels."""
    return {key: value for key, value in condition.items() if key in FLAGS and FLAGS[key].decides == "levels"}


def game_of(condition: Condition) -> Condition:
    """All that matters to a player who does not look."""
    return {key: value for key, value in condition.items() if key in FLAGS and FLAGS[key].decides}


def blind_policy(condition: Condition, test_changes: Condition) -> str:
    """What blind play does under a test, in words."""
    return env_options(Settings(**game_of(overridden(condition, test_changes)))).blind_policy.description


def without_size(condition: Condition) -> Condition:
    return {key: value for key, value in condition.items() if key != "num_levels"}


def differing_keys(conditions: Sequence[Condition]) -> list[str]:
    keys = dict.fromkeys(key for condition in conditions for key in condition)
    return [key for key in keys if any(other.get(key) != conditions[0].get(key) for other in conditions)]


def telling_keys(conditions: Sequence[Condition]) -> list[str]:
    """Those that differ, with digests of code only if nothing else tells some two apart."""
    plain = distinct([without_digests(condition) for condition in conditions])
    return differing_keys(plain if len(plain) == len(distinct(conditions)) else conditions)


def distinct(conditions: Sequence[Condition]) -> list[Condition]:
    return [condition for place, condition in enumerate(conditions) if conditions.index(condition) == place]


def spell_out(condition: Condition, keys: Sequence[str]) -> str:
    """Those keys as they would be typed."""

    def typed(key: str, value: Any) -> str:
        name = spelling(key) if key in FLAGS else key.replace("_digest", " code")
        if key == "sampler":  # a class of ours, or of the program that ran, needs no module
            return f"sampler {re.sub(_OBVIOUS_MODULE, '', value)}" if value else "no custom sampler"
        if value is None or value is False:
            return f"no {name}"
        if key == "levels":  # stored conditions call written levels seeds too
            value = str(value).replace(" seeds", " levels")
        return name if value is True else f"{name} {value}"

    if "level_sampler" in keys and not condition.get("sampler_options"):  # the sampler's name then says it all
        keys = [key for key in keys if key != "sampler_options"]
    return ", ".join(typed(key, condition.get(key)) for key in keys)


def describe_setting(conditions: Sequence[Condition]) -> str:
    """What was played, with every change to the game that the conditions share, as no row's name shows those."""
    in_words = ("game_type", "distribution_mode", "high_difficulty", "observation")
    told = {*in_words, *LEVEL_SET, *differing_keys(conditions)}
    first = conditions[0]
    untold = [key for key in keywords_in(*ENVIRONMENT_GROUPS) if key in _DEFAULT_CONDITION and key not in told]
    shared = spell_out(first, [key for key in untold if first[key] != DEFAULTS[key]])
    trained = dict.fromkeys(map(_describe_training, conditions))
    return "; ".join(trained) + (f"{'; all' if len(trained) > 1 else ','} with {shared}" if shared else "")


def _describe_training(condition: Condition) -> str:
    game, network = condition["game_type"], condition["network"] or condition["architecture"]
    parts = [f"{game} game"]
    if GAME_TABLE[game].is_procgen:
        parts.append(f"{condition['distribution_mode'] or 'hard'} mode")
    elif GAME_TABLE[game].has_difficulties:
        parts.append("high difficulty only" if condition["high_difficulty"] else "all difficulties")
    seen = condition["observation"]
    learner = f"{network} network" if condition["trainer"] == OUR_TRAINER else f"the trainer {condition['trainer']}"
    parts.append(f"{learner} on {f'symbols ({seen})' if OBSERVATIONS[seen].subject else 'pixels'}")
    if condition["restore_id"]:
        parts.append(f"warm start from {condition['restore_id']}")
    return ", ".join(parts)
