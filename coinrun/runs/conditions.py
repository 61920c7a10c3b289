"""A run's condition: all that must agree before two runs count as seeds of one experiment."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.flags import Kept
from coinrun.runs.settings import DEFAULTS, FLAGS, spelling

Condition = dict[str, Any]

_KEYWORDS = [
    keyword
    for keyword, flag in FLAGS.items()
    if (flag.kept >= Kept.FOR_THE_RUN or keyword in ("network", "precision", "restore_id"))
    and keyword not in ("seed", "num_eval", "eval_episodes", "env_groups")
]


def planned_condition(args: Mapping[str, Any], art: Mapping[str, str] | None) -> Condition:
    """The part that is known before training, from a checkpoint's `args` and `art`."""
    condition = {keyword: args.get(keyword, DEFAULTS[keyword]) for keyword in _KEYWORDS}
    if seeds := condition["levels"]:
        condition["levels"] = f"of {len(seeds):,} seeds ({zlib.crc32(repr(list(seeds)).encode()):08x})"
    return condition | {"art": f"{art['name']} ({art['digest']})" if art else "of 2018"}


def condition_of(checkpoint: Checkpoint) -> Condition:
    # No setting records the number of ranks, but the length of the first update shows it.
    batch = int(checkpoint.datapoints[0][0]) if checkpoint.version and checkpoint.datapoints else None
    return planned_condition(checkpoint.args, checkpoint.art) | {"batch": batch}


def without_size(condition: Condition) -> Condition:
    return {key: value for key, value in condition.items() if key != "num_levels"}


def differing_keys(conditions: Sequence[Condition]) -> list[str]:
    first = conditions[0]
    return [key for key in first if any(other.get(key) != first[key] for other in conditions)]


def spell_out(condition: Condition, keys: Sequence[str]) -> str:
    """Those keys as they would be typed."""

    def typed(key: str, value: Any) -> str:
        name = spelling(key) if key in FLAGS else key
        if value is None or value is False:
            return f"no {name}"
        return name if value is True else f"{name} {value}"

    return ", ".join(typed(key, condition.get(key)) for key in keys)
