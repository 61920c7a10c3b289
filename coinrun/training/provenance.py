"""What made a run: the release, the command, and the names of what a program put into it."""

import functools
import inspect
import re
import shlex
import sys
from pathlib import Path

from coinrun.env.levels.samplers import LevelSampler
from coinrun.errors import CheckpointError, warn
from coinrun.plugins.construction import arguments_of, changed_arguments, other_constant, parameters_of, plain_constants
from coinrun.plugins.curriculum import Curriculum
from coinrun.plugins.method import Method
from coinrun.settings.catalogue import METHODS
from coinrun.settings.code_digest import code_digest, is_known
from coinrun.settings.constants import parse_options
from coinrun.settings.release import release
from coinrun.settings.settings import NO_METHOD, Settings
from coinrun.settings.user_code import import_named, name_of, same_name
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import require_trunk
from coinrun.training.hooks import Hooks

_IMPORTABLE = re.compile(r"(?!__main__:)[\w.]+(:\w+)?")
_ON_CHANGE = "give --allow-code-change to resume it anyway, or another --run-id to start afresh"
_PASSED_AS = {
    "loss": "train(extra_loss=...)",
    "method": "--method or train(method=...)",
    "sampler": "train(sampler=...)",
}


def code_names(settings: Settings, hooks: Hooks) -> dict[str, str]:
    names = {
        "network": settings.network,
        "loss": hooks.extra_loss and name_of(hooks.extra_loss),
        "method": settings.method != NO_METHOD and settings.method,
        "sampler": hooks.sampler is not None and name_of(hooks.sampler),
    }
    return {what: name for what, name in names.items() if isinstance(name, str)}


def provenance(names: dict[str, str]) -> dict[str, str]:
    program = Path(sys.argv[0] if sys.argv else "").name  # its folder is no part of the experiment
    return {"version": release(), "command": shlex.join([program, *sys.argv[1:]])} | names


def python_only(names: dict[str, str]) -> dict[str, str]:
    """Of a run's code, the parts that a flag cannot name."""
    unimportable = [what for what in ("network", "method") if not _IMPORTABLE.fullmatch(names.get(what, NO_METHOD))]
    return {what: names[what] for what in (*unimportable, "loss", "sampler") if what in names}


def require_same_code(checkpoint: Checkpoint, names: dict[str, str]) -> None:
    """A run is resumed with what it began with. A checkpoint cannot import code, so that has to be given again."""
    require_trunk(checkpoint, "network" in names)
    recorded = checkpoint.provenance or {}
    for what, how in _PASSED_AS.items():
        if what in recorded and what not in names and recorded[what] not in METHODS:
            raise CheckpointError(
                f"{checkpoint.source} was trained with the {what} {recorded[what]}; "
                f"a checkpoint cannot import code, so give it again with {how}"
            )
    for what, name in names.items():
        if same_name(recorded.get(what, ""), name):
            continue
        change = f"{checkpoint.source} has the {what} {recorded.get(what, 'none')}, not {name}"
        if what in ("method", "sampler"):  # their saved state would not fit
            raise CheckpointError(
                f"{change}, so --resume cannot continue it; to start a new run from its weights, use --restore-id"
            )
        if recorded:
            warn(f"{change}; the run goes on with the new one")


def resumed_constants(method: Method, checkpoint: Checkpoint, settings: Settings) -> str | None:
    """The `method_options` of a run that is resumed with this object."""
    recorded = checkpoint.args.get("method_options")
    defaults = {name: parameters_of(method)[name].default for name in plain_constants(method)}
    difference = other_constant(method, defaults | parse_options(recorded))
    if difference and not settings.allow_code_change:
        raise CheckpointError(f"{checkpoint.source} has {difference} that train was given: {_ON_CHANGE}")
    return settings.method_options if difference else recorded


def code_digests(settings: Settings, hooks: Hooks) -> dict[str, str]:
    """Of the user's own code, with the constants that `method_options` cannot hold. A back end must be open."""
    network = hooks.make_trunk or (settings.network and import_named("--network", settings.network))
    parts = {"network": network, "loss": hooks.extra_loss, "method": hooks.method, "sampler": hooks.sampler}
    digests = {}
    for what, part in parts.items():
        if part is None or (what == "method" and settings.method in METHODS):
            continue
        constants = {}
        if not (inspect.isroutine(part) or isinstance(part, type | functools.partial)):
            if unkept := [name for name in parameters_of(part) if name not in arguments_of(part)]:
                warn(
                    f"{name_of(part)} does not keep {unkept[0]} as an attribute, so runs that differ in that argument "
                    "cannot be told apart: store it under the same name"
                )
            state = part.get_state() if isinstance(part, LevelSampler) and not isinstance(part, Curriculum) else None
            changing = parse_options(settings.method_options) if what == "method" else state
            constants = {
                k: v for k, v in changed_arguments(part).items() if not (isinstance(changing, dict) and k in changing)
            }
            part = type(part)
        digests[f"{what}_digest"] = code_digest(part, constants)
    return digests


def digests_on_resuming(checkpoint: Checkpoint, digests: dict[str, str], may_change: bool) -> dict[str, str]:
    """A run that went through a change has each version's, joined by +, and so is pooled with neither.

    One whose digest is unknown goes on, and stays unknown, but its next change is noticed.
    """
    found = {}
    for key, digest in digests.items():
        found[key] = recorded = (checkpoint.provenance or {}).get(key, digest)
        if recorded.endswith(digest):
            continue
        if is_known(recorded.rpartition("+")[2]) and not may_change:
            what = key.removesuffix("_digest")
            raise CheckpointError(
                f"the code of the {what} has changed since {checkpoint.source} was saved: {_ON_CHANGE}"
            )
        found[key] += f"+{digest}"
    return found
