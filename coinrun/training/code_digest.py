"""A digest of a user's function or class, with the helpers and constants that it names.

It is of the bytecode, so comments, layout and the rest of the file do not count, and a notebook's code has one too.
"""

import argparse
import dis
import functools
import hashlib
import inspect
import numbers
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_CONTAINERS = (list, dict, set, np.ndarray)


def code_digest(code: Any, constants: Mapping[str, Any]) -> str:
    words = _Reader(_package(getattr(code, "func", code))).words([code, dict(constants)])
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:8]


class _Reader:
    def __init__(self, own_package: str) -> None:
        """`own_package` is read even if it is installed. Other libraries count by name."""
        self._own_package = own_package
        self._seen: dict[int, object] = {}

    def words(self, thing: Any) -> Iterator[str]:
        if isinstance(thing, np.ndarray | np.generic):
            yield repr(thing.tolist()) if thing.dtype != object else "objects"
        elif isinstance(thing, numbers.Number | str | bytes | range | slice | None):
            yield repr(thing)
        elif isinstance(thing, set | frozenset):
            yield from sorted(word for item in thing for word in self.words(item))
        elif isinstance(thing, tuple):
            yield f"{len(thing)} items"
            for item in thing:
                yield from self.words(item)
        elif id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            yield from self.words(tuple(self._parts(thing)))

    def _parts(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, list | dict):
            yield from thing.items() if isinstance(thing, dict) else thing
        elif isinstance(thing, functools.partial):
            yield thing.func, thing.args, thing.keywords
        elif isinstance(thing, property | functools.cached_property | types.MethodType | classmethod):
            yield [getattr(thing, name, None) for name in ("fget", "func", "__func__")]
        elif isinstance(thing, types.CodeType):
            for step in dis.get_instructions(thing):  # without their places in the file
                yield step.opname, step.argval
        elif isinstance(thing, type) and self._is_own(thing):
            members = vars(thing).items()
            yield thing.__bases__, [(name, it) for name, it in members if _is_member(name, it)]
        elif isinstance(thing, types.FunctionType) and self._is_own(thing):
            yield thing.__code__, thing.__defaults__, thing.__kwdefaults__, [*self._named_by(thing)]
        elif callable(thing) and not isinstance(thing, type) and hasattr(thing, "__wrapped__"):
            yield thing.__wrapped__
        else:
            yield getattr(thing, "__name__", None) or type(thing)

    def _named_by(self, function: types.FunctionType) -> Iterator[Any]:
        steps = list(_instructions(function.__code__))
        assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        value = None
        for step in steps:
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval not in assigned:
                value = scope.get(step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and self._has_settings(value):
                value = getattr(value, "__dict__", {}).get(step.argval)
            else:
                value = None
            if not isinstance(value, types.ModuleType | None) and _is_constant(step.argval, value):
                yield value

    def _has_settings(self, thing: Any) -> bool:
        return isinstance(thing, argparse.Namespace | types.SimpleNamespace) or (
            thing is not None and self._is_own(thing)
        )

    def _is_own(self, thing: Any) -> bool:
        package = _package(thing)
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        is_library = file.startswith(_LIBRARIES) or package in sys.builtin_module_names
        return package != "coinrun" and (package == self._own_package or not is_library)


def _is_constant(name: str, value: Any) -> bool:
    """A list, dict or array may be a log that grows, so it counts only under a name in capitals."""
    return not name.startswith("__") and (name.isupper() or not isinstance(value, _CONTAINERS))


def _is_member(name: str, value: Any) -> bool:
    return callable(value) or _is_constant(name, value)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, types.CodeType) else [step]


def _package(thing: Any) -> str:
    module = thing.__name__ if isinstance(thing, types.ModuleType) else getattr(thing, "__module__", None)
    return (module or "").partition(".")[0]
