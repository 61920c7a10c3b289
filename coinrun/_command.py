"""What all commands share: the parser for their settings, and how they end on a mistake."""

import argparse
import atexit
import csv
import functools
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from coinrun.cluster.communicator import fail
from coinrun.env.levels.level_sets import are_numbers, listed_levels, plain_levels
from coinrun.env.levels.written import written_among
from coinrun.errors import CoinRunWarning, SettingsError, naming_what_to_install
from coinrun.settings import classic_flags
from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from coinrun.settings.config_file import read_config
from coinrun.settings.flags import Kept
from coinrun.settings.idle_flags import warn_if_idle
from coinrun.settings.settings import DEFAULTS, FLAGS, Settings, spelling

AGENTS_DEFAULTS = {
    keyword: "the agent's own"
    for keyword, flag in FLAGS.items()
    if flag.kept >= Kept.WITH_THE_AGENT and DEFAULTS[keyword] is not None
}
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
        defaults = DEFAULTS | dict(defaults or {})
        groups = {name: self.add_argument_group(name) for name in dict.fromkeys(flag.group for flag in FLAGS.values())}
        for keyword, flag in FLAGS.items():
            listed = any(name in shown for name in (flag.group, keyword, flag.spelling(keyword)))
            if listed or accept_all:
                flag.add_to(groups[flag.group], keyword, defaults[keyword], listed)

    def add_config(self) -> None:
        self.add_argument(
            "--config", metavar="FILE", help="start from a run's sav_<run>_config.toml; flags win over it"
        )

    def add_pretrained(self) -> None:
        text = f"an agent that comes with CoinRun: {', '.join(PRETRAINED)} (alone: {PRETRAINED[0]})"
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
        if (written := written_among(typed.get("levels"))) and not typed.keys() & {"game_type", "restore_id", "resume"}:
            typed["game_type"] = written[0].level.game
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


def as_words(keywords: Mapping[str, Any]) -> list[str]:
    """The command line that a function's keywords stand for."""
    return [word for keyword, value in keywords.items() for word in _as_words(keyword, value)]


def _as_words(keyword: str, value: Any) -> list[str]:
    flag = spelling(keyword) if keyword in FLAGS else "--" + keyword.replace("_", "-")
    if keyword == "levels" and value is not None:
        levels = plain_levels(listed_levels(value))
        return [flag, *(f"{each}," if isinstance(each, int) else each for each in levels)]  # no folder is named "7,"
    if value is None or isinstance(value, bool):
        is_number = keyword in FLAGS and FLAGS[keyword].kind is not bool and value is not None
        return [f"{flag}={value:d}"] if is_number else [flag] * bool(value)
    if isinstance(value, Mapping):
        return [f"{flag}={name}={_as_text(each)}" for name, each in value.items()]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [f"{flag}={value}"]
    return (
        [f"{flag}={each}" for each in value] if keyword in ("vary", "variant", "test_on") else [flag, *map(str, value)]
    )


def _as_text(values: Any) -> str:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return str(values)
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(values)
    return row.getvalue()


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
