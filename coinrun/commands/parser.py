"""What all commands share: the parser for their settings, and how they end on a mistake."""

import argparse
import atexit
import functools
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NoReturn

from coinrun.cluster.communicator import fail
from coinrun.env.levels.level_sets import are_numbers, listed_levels
from coinrun.errors import CoinRunWarning, SettingsError, naming_what_to_install
from coinrun.settings import classic_flags
from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from coinrun.settings.config_file import read_config
from coinrun.settings.idle_flags import warn_if_idle
from coinrun.settings.settings import DEFAULTS, FLAGS, Settings, keywords_in, with_game_of_levels

_BROKEN_PIPE_STATUS = 141  # what a shell reports for SIGPIPE


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(
            prog=f"coinrun {command}", description=description, usage="%(prog)s [flags]", allow_abbrev=False
        )
        self._is_classic = False

    def error(self, message: str) -> NoReturn:
        raise SettingsError(message)

    def add_settings(
        self, shown: Collection[str], accept_all: bool = False, defaults: Mapping[str, object] | None = None
    ) -> None:
        """Adds the flags whose group, keyword or spelling is in `shown`.

        With `accept_all` the rest work too, unlisted, and so do the prefixes and loose values of 2018.
        `defaults` holds, for the help, those in which this command differs from `Settings`.
        """
        self._is_classic = accept_all
        listed, defaults = keywords_in(*shown), DEFAULTS | dict(defaults or {})
        groups = {name: self.add_argument_group(name) for name in dict.fromkeys(flag.group for flag in FLAGS.values())}
        for keyword, flag in FLAGS.items():
            if keyword in listed or accept_all:
                flag.add_to(groups[flag.group], keyword, defaults[keyword], keyword in listed)

    def add_config(self) -> None:
        self.add_argument(
            "--config",
            metavar="FILE",
            help="read settings from a TOML file, such as a run's sav_<run>_config.toml; flags override it",
        )

    def add_pretrained(self) -> None:
        text = f"use an agent that comes with CoinRun: {', '.join(PRETRAINED)} (without a name: {PRETRAINED[0]})"
        self.add_argument("--pretrained", nargs="?", const=PRETRAINED[0], choices=PRETRAINED, metavar="NAME", help=text)

    def parse(self, arguments: Sequence[str] | None) -> tuple[Settings, argparse.Namespace]:
        """The settings that were typed, and the command's own flags."""
        parsed = self.typed(arguments)
        typed = {keyword: value for keyword, value in vars(parsed).items() if keyword in FLAGS}
        if getattr(parsed, "pretrained", None):
            if "restore_id" in typed:
                raise SettingsError("name one agent: --restore-id RUN, or --pretrained")
            warn_if_idle(typed, ["save_dir"], "with --pretrained")
            typed["restore_id"] = pretrained_path(parsed.pretrained)
        typed = with_game_of_levels(typed)
        if getattr(parsed, "config", None) is None:
            return Settings(**typed), parsed
        _, from_python = read_config(parsed.config)
        if missing := [f"{what} {name}" for what, name in from_python.items() if what not in typed]:
            raise SettingsError(
                f"the run of {parsed.config} was given the {' and the '.join(missing)} from Python: "
                "repeat it with coinrun.train(coinrun.Settings.from_config(FILE), ...)"
            )
        return Settings.from_config(parsed.config, **typed), parsed

    def typed(self, arguments: Sequence[str] | None = None) -> argparse.Namespace:
        """The flags, not yet checked against each other. Of the settings, it holds only those that were typed."""
        if self._is_classic:
            arguments = classic_flags.spelled_out(sys.argv[1:] if arguments is None else arguments)
        parsed = vars(self.parse_args(arguments))
        if words := parsed.get("levels", []) + parsed.pop("listed", []):
            are_seeds = all(map(are_numbers, words))  # which may be a range with spaces
            parsed["levels"] = listed_levels(" ".join(words) if are_seeds else words)
        return argparse.Namespace(**classic_flags.tightened(parsed) if self._is_classic else parsed)


def run(main: Callable[[], object]) -> None:
    """Runs a command so that an error on any rank ends the whole job, with its cause printed once."""
    atexit.register(gc.freeze)  # or Python searches all of TensorFlow for garbage on its way out
    warnings.formatwarning = functools.partial(_format_warning, warnings.formatwarning)
    try:
        with naming_what_to_install():
            main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        fail(SystemExit(_BROKEN_PIPE_STATUS))
    except Exception as error:
        fail(error)


def _format_warning(usual: Callable[..., str], message: Warning | str, category: type[Warning], *place: Any) -> str:
    return f"warning: {message}\n" if issubclass(category, CoinRunWarning) else usual(message, category, *place)


def add_page_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the figure").add_argument
    add(
        "--figure-size",
        type=float,
        nargs=2,
        metavar=("W", "H"),
        help="width and height of the figure, in inches (default: what its panels need)",
    )
    add("--title", metavar="TEXT", help="a title above the figure")
    add(
        "--limits",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="range of the score axis, such as 50 100 for percent solved",
    )
    add(
        "--no-header",
        action="store_true",
        help="leave out the text that says how the figure was made; the table keeps it",
    )
