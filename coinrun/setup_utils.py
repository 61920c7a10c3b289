"""How a 2018 program starts."""

import argparse
from typing import Any

from coinrun.config import Config


def setup_and_load(use_cmd_line_args: bool = True, **keywords: Any) -> argparse.Namespace:
    """Sets `Config` from the keywords, the command line and the checkpoint of `restore_id`, and returns its values."""
    Config.initialize_args(use_cmd_line_args, **keywords)
    restore_file(Config.RESTORE_ID)
    return argparse.Namespace(**Config.get_args_dict())


def restore_file(restore_id: str | None, load_key: str = "default") -> None:
    """Takes a run's levels, observation and network into `Config`. `ppo2.learn` then starts from its weights."""
    if restore_id is not None:
        Config._restore(restore_id, load_key)
