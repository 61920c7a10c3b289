"""Runs a command in this process, and the kinds of thing that a flag can be said to do to it."""

import contextlib
import dataclasses
import importlib
import io
import shlex
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

import coinrun
from coinrun.env import screen
from coinrun.env.games import Games
from coinrun.experiments.studies.running import Job
from coinrun.view import window
from tests.learner_fixtures import open_backend

# isort: split
from coinrun.nets.network import Network  # which imports Keras, so the back end comes first

_BACKEND = type(open_backend(None, "cpu", 1))
_MODULES = {"inspect": "inspection", "play": "interactive", "train": "train_agent", "random-agent": "random_agent"}


class _FarEnough(BaseException):
    pass


@dataclasses.dataclass
class Outcome:
    folder: Path  # in which it ran
    printed: str = ""
    warnings: str = ""
    refusal: str | None = None
    options: object = None  # of the games that were played first
    levels: list = dataclasses.field(default_factory=list)  # that those began with
    steps: list = dataclasses.field(default_factory=list)  # the actions of each
    network: object = None  # the settings of the one that was built last
    hardware: tuple = (None, None)  # the device and the threads that the back end was given
    shown: np.ndarray | None = None  # in the window
    study: object = None
    cells: list = dataclasses.field(default_factory=list)  # the settings of those that a study would train
    jobs: int | None = None


class _Window:
    """Its user asks for the agent's view, and closes it after two frames."""

    side = 128

    def __init__(self, outcome):
        self._outcome, self.is_open = outcome, True

    def keys(self):
        return window.Keys(held=set(), struck=["f2"])

    def show(self, frame):
        self.is_open = self._outcome.shown is None
        self._outcome.shown = frame[: self.side, : self.side]


def main_of(command):
    return importlib.import_module(f"coinrun.{_MODULES.get(command, command)}").main


def flags_of(command):
    with mock.patch("argparse.ArgumentParser.parse_args", autospec=True, side_effect=_FarEnough) as parse:
        with contextlib.suppress(_FarEnough):
            main_of(command)([])
        actions = parse.call_args.args[0]._actions
    return {action.option_strings[-1] for action in actions if action.option_strings} - {"--help", "--worker"}


def run(command, line, folder, to_the_end):
    """Unless `to_the_end`, it is stopped at the first step of a game, before anything has been learnt or scored."""
    outcome, printed = Outcome(folder), io.StringIO()
    advance, build, start = Games.advance, Network.__init__, _BACKEND.__init__

    def note_step(games, actions, *rest):
        if not outcome.steps:
            outcome.options, outcome.levels = games.options, games.level_seeds.tolist()
        outcome.steps.append(np.asarray(actions).tolist())
        if not to_the_end:
            raise _FarEnough
        return advance(games, actions, *rest)

    def note_network(network, settings, *rest, **keywords):
        outcome.network = settings
        build(network, settings, *rest, **keywords)

    def note_hardware(opened, device, threads):
        outcome.hardware = device, threads
        start(opened, device, threads)

    def note_cells(job, tasks, jobs, *_):
        outcome.study, outcome.cells, outcome.jobs = job.study, [task.settings for task in tasks], jobs
        raise _FarEnough

    with (
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(record=True) as complaints,
        contextlib.redirect_stdout(printed),
        contextlib.suppress(_FarEnough),
    ):
        warnings.simplefilter("always")
        patch.chdir(folder)
        patch.setattr(Games, "advance", note_step)
        patch.setattr(Network, "__init__", note_network)
        patch.setattr(_BACKEND, "__init__", note_hardware)
        patch.setattr(Job, "run", note_cells)
        patch.setattr(window, "Window", lambda *_: contextlib.nullcontext(_Window(outcome)))
        patch.setattr(screen, "_has_display", lambda: True)
        try:
            main_of(command)(shlex.split(line))
        except coinrun.CoinRunError as error:
            outcome.refusal = str(error)
    outcome.printed, outcome.warnings = printed.getvalue(), "\n".join(str(each.message) for each in complaints)
    return outcome


class Case(NamedTuple):
    value: str
    check: Callable  # of the outcome with the flag, and of a function that gives the outcome without it
    beside: str = ""  # other flags, without which it could not show
    to_the_end: bool = False


def gives(value, look, expected, beside="", to_the_end=True):
    """`look(outcome)` is as expected with the flag, and is not without it."""

    def check(flagged, plain):
        assert (found := look(_accepted(flagged))) == expected, found
        assert look(_accepted(plain())) != expected, "so it is without the flag"

    return Case(value, check, beside, to_the_end)


def begins_with(value, look, expected, beside=""):
    return gives(value, look, expected, beside, to_the_end=False)


def changes(value, look, beside="", to_the_end=True):
    """`look(outcome)` differs with the flag, though it is the same whenever the command is repeated."""

    def check(flagged, plain):
        assert look(_accepted(flagged)) != look(_accepted(plain())), "the flag changes nothing"
        assert look(plain()) == look(plain(again=True)), "it differs from run to run"

    return Case(value, check, beside, to_the_end)


def supplies(value, look, expected, refusal, beside=""):
    """Without the flag, the command is refused."""

    def check(flagged, plain):
        assert (found := look(_accepted(flagged))) == expected, found
        assert refusal in (plain().refusal or ""), plain().refusal

    return Case(value, check, beside)


def refused(value, message, beside=""):
    def check(flagged, _):
        assert message in (flagged.refusal or ""), flagged.refusal

    return Case(value, check, beside)


def warned(value, message, beside=""):
    def check(flagged, _):
        assert message in _accepted(flagged).warnings, flagged.warnings

    return Case(value, check, beside)


def _accepted(outcome):
    assert outcome.refusal is None, outcome.refusal
    return outcome
