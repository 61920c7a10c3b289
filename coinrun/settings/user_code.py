"""A user's functions and classes by name. A checkpoint records such names, and none is ever imported from one."""

import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from coinrun.errors import SettingsError

CODE_PARTS = ("network", "loss", "method", "sampler", "trainer")  # what a user may bring to a run


def name_of(thing: Any) -> str:
    """As `module:name`, of a function or class, or of an object's class. A partial's plain arguments follow."""
    if isinstance(thing, functools.partial):
        arguments = [*map(_plain, thing.args), *(f"{key}={_plain(value)}" for key, value in thing.keywords.items())]
        return f"{name_of(thing.func)}({', '.join(arguments)})"
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def same_name(first: str, second: str) -> bool:
    """The module does not count: a script is `__main__` when it is run, and has its own name when it is imported."""
    return first.split(":", 1)[-1] == second.split(":", 1)[-1]


def import_named(flag: str, name: str) -> Any:
    """What the user typed as `module:name`. The current folder is searched, as `python -m` would."""
    module, _, attribute = name.partition(":")
    module = module.removesuffix(".py")
    if not attribute.isidentifier() or not all(part.isidentifier() for part in module.split(".")):
        raise SettingsError(f"{flag} must look like module:name, not {name!r}")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise SettingsError(f"{flag} {name}: {error}") from None
    if not callable(found):
        raise SettingsError(f"{flag} {name} must be a function or a class, not {type(found).__name__}")
    return found


def _plain(value: Any) -> str:
    """Other objects print their address, which differs in every process."""
    return repr(value) if isinstance(value, bool | int | float | str | tuple | list | None) else type(value).__name__
