"""What the 2018 parser let through: shortened flags and loose values. These lists never grow."""

import contextlib
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# keyword -> its short flag and its type
VALUES: dict[str, tuple[str, type]] = {
    "run_id": ("-runid", str),
    "restore_id": ("-resid", str),
    "game_type": ("-gamet", str),
    "architecture": ("-arch", str),
    "use_lstm": ("-lstm", int),
    "num_envs": ("-ne", int),
    "num_levels": ("-nlev", int),
    "set_seed": ("-set-seed", int),
    "num_steps": ("-ns", int),
    "num_minibatches": ("-nmb", int),
    "ppo_epochs": ("-ppoeps", int),
    "entropy_coeff": ("-ent", float),
    "learning_rate": ("-lr", float),
    "gamma": ("-gamma", float),
    "paint_vel_info": ("-pvi", int),
    "use_batch_norm": ("-norm", int),
    "dropout": ("-dropout", float),
    "use_data_augmentation": ("-uda", int),
    "l2_weight": ("-l2", float),
    "epsilon_greedy": ("-eps", float),
    "frame_stack": ("-fs", int),
    "use_black_white": ("-ubw", int),
    "save_interval": ("-si", int),
    "num_eval": ("-num-eval", int),
    "rep": ("-rep", int),
}
# keyword -> its flag
SWITCHES = {
    "test": "--test",
    "train_eval": "--train-eval",
    "test_eval": "--test-eval",
    "high_difficulty": "--highd",
    "is_high_res": "--hres",
}
_SPELLINGS = (
    *(short for short, _ in VALUES.values()),
    *("--" + keyword.replace("_", "-") for keyword in VALUES),
    *SWITCHES.values(),
    "-h",
    "--help",
)


def spelled_out(arguments: Sequence[str]) -> list[str]:
    """The command line, with each prefix that names just one of the 2018 flags written in full.

    Later flags play no part in this, so a new one can never make a prefix ambiguous.
    """
    return [_completed(argument) for argument in arguments]


def _completed(argument: str) -> str:
    prefix, equals, value = argument.partition("=")
    matches = [spelling for spelling in _SPELLINGS if spelling.startswith(prefix)]
    return matches[0] + equals + value if len(matches) == 1 else argument


def tightened(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords with their loose 2018 values made exact. What makes no sense is left for `Settings` to refuse."""
    return {keyword: _exact(keyword, value) for keyword, value in keywords.items()}


def _exact(keyword: str, value: Any) -> Any:
    if keyword in SWITCHES:
        return bool(value) if isinstance(value, np.bool_ | None) else value
    if keyword not in VALUES:
        return value
    if isinstance(value, str | np.bool_):  # argparse gave a default that was text to the flag's type
        _, kind = VALUES[keyword]
        with contextlib.suppress(ValueError):
            value = kind(value)
    if keyword == "num_levels" and isinstance(value, numbers.Real) and value < 0:
        return 0  # unbounded
    return value
