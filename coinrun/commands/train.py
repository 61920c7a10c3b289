"""Train an agent with PPO, in one process or in several under mpiexec."""

import sys
from collections.abc import Sequence

from coinrun.commands.parser import Parser
from coinrun.settings.settings import TRAINING_GROUPS


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser("train", __doc__)
    parser.add_config()
    parser.add_settings(TRAINING_GROUPS, accept_all=True)
    settings, flags = parser.parse(arguments)

    from coinrun.training.hooks import Hooks
    from coinrun.training.launch import launch

    if signal := launch(settings, Hooks(), vars(flags)).signal:
        sys.exit(128 + signal)
