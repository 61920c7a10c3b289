"""What all commands share: the parser for their settings, and how they end on a mistake."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NoReturn

from coinrun.cluster.team import fail
from coinrun.errors import SettingsError
from coinrun.runs import classic_flags
from coinrun.runs.settings import DEFAULTS, FLAGS, Settings

_BROKEN_PIPE_STATUS = 141  # what a shell reports for SIGPIPE


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(
            prog=f"coinrun {command}", description=description, usage="%(prog)s [flags]", allow_abbrev=False
        )
        self._is_classic = False

    def error(self, message: str) -> NoReturn:
        raise SettingsError(message)

    def add_settings(self, shown: Collection[str], accept_all: bool = False) -> None:
        """Adds the flags whose group or keyword is in `shown`.

        With `accept_all` the rest work too, unlisted, and so do the prefixes and loose values of 2018.
        """
        self._is_classic = accept_all
        groups = {name: self.add_argument_group(name) for name in dict.fromkeys(flag.group for flag in FLAGS.values())}
        for keyword, flag in FLAGS.items():
            listed = flag.group in shown or keyword in shown
            if listed or accept_all:
                flag.add_to(groups[flag.group], keyword, DEFAULTS[keyword], listed)

    def parse(self, arguments: Sequence[str] | None) -> tuple[Settings, argparse.Namespace]:
        """The settings that were typed, and the command's own flags."""
        parsed = self.typed(arguments)
        return Settings(**{keyword: value for keyword, value in vars(parsed).items() if keyword in FLAGS}), parsed

    def typed(self, arguments: Sequence[str] | None = None) -> argparse.Namespace:
        """The flags, not yet checked against each other. Of the settings, it holds only those that were typed."""
        if not self._is_classic:
            return self.parse_args(arguments)
        parsed = self.parse_args(classic_flags.spelled_out(sys.argv[1:] if arguments is None else arguments))
        return argparse.Namespace(**classic_flags.tightened(vars(parsed)))


def run(main: Callable[[], object]) -> None:
    """Runs a command so that an error on any rank ends the whole job, with its cause printed once."""
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        fail(SystemExit(_BROKEN_PIPE_STATUS))
    except Exception as error:
        fail(error)
