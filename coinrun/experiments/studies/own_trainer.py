"""A cell that a user's function trains. Its policy lasts only as long as its process, so it is scored at once."""

import contextlib
import functools
import hashlib
import inspect
import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from coinrun import files
from coinrun.agents.function_player import FunctionPlayer
from coinrun.env.checks import brief
from coinrun.errors import SettingsError, warn
from coinrun.experiments.trainers.run import TrainerRun
from coinrun.files.locking import locked
from coinrun.settings.code_digest import code_digest, own_files
from coinrun.settings.run_ids import file_stem
from coinrun.settings.settings import Settings, env_options, save_folder


class OwnTrainer(NamedTuple):
    """As it was before any cell ran, since training may change its globals."""

    function: Callable[[TrainerRun], Any]
    digest: str
    sources: dict[str, bytes]  # by file
    process: int

    @classmethod
    def of(cls, function: Any) -> "OwnTrainer":
        is_object = not (inspect.isroutine(function) or isinstance(function, type | functools.partial))
        attributes = getattr(function if is_object else getattr(function, "__self__", None), "__dict__", {})
        sources = {file: _hash_of(file) for file in own_files(function)}
        return cls(function, code_digest(function, attributes, with_configs=True), sources, os.getpid())

    def require_unedited(self) -> None:
        """A worker imports those files anew, so it would run other code than `digest` is of."""
        for file in self.sources if os.getpid() != self.process else ():
            if _hash_of(file) != self.sources[file]:
                raise SettingsError(f"{file} was edited after the study began, so this cell was not run: run it again")


def _hash_of(file: str) -> bytes:
    return hashlib.sha256(files.read(file)).digest()


class Trained(NamedTuple):
    player: FunctionPlayer
    steps: int
    metrics: dict[str, np.ndarray]


@contextlib.contextmanager
def claimed(settings: Settings) -> Iterator[None]:
    refusal = f"another job is training the run {settings.run_id!r} in {save_folder(settings)}"
    with locked(files.local_path(save_folder(settings)), refusal, f".sav_{file_stem(settings.run_id)}.lock"):
        yield


def train_with(function: Callable[[TrainerRun], Any], settings: Settings, threads: int) -> Trained:
    """Always from an empty folder: a trainer that went on from its own files would have steps that were not counted."""
    folder = files.local_path(save_folder(settings)) / file_stem(settings.run_id)
    if files.list_names(str(folder)):
        names = (folder.parent / "earlier" / f"{folder.name}_{number}" for number in itertools.count(1))
        files.move(str(folder), aside := str(next(name for name in names if not name.exists())))
        warn(
            f"moved the files of an earlier attempt to {aside}, since your own trainer always starts from an empty "
            "folder"
        )
    files.make_folder(folder)
    run = TrainerRun(settings, folder, threads)
    policy = function(run)
    if not callable(policy):
        raise SettingsError(f"{settings.trainer} must return a function of observations, not {brief(policy)}")
    if unread := run.options.unread:
        raise SettingsError(
            f"{settings.trainer} never read the option {min(unread)!r}, so it had no effect: read it from run.options, "
            "or remove it from --trainer-options"
        )
    if not run.steps:
        warn(
            f"{settings.trainer} took no step in the environments of run.make_envs; steps in other environments are "
            "not counted"
        )
    return Trained(FunctionPlayer(policy, env_options(settings).num_actions), run.steps, run._tally.metrics())


def require_local(settings: Settings) -> None:
    if files.is_remote(save_folder(settings)):
        raise SettingsError(
            "your own trainer is given a local folder, so --save-dir must be local; only --results can be remote"
        )
