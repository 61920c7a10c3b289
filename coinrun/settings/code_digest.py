"""A digest of the source of a user's function or class, of its arguments, and of the helpers and constants it names.

The rest of the file does not count, since that is where a program sets its seeds. Constants count by their values,
which may have come from a command line.
"""

import argparse
import ast
import contextlib
import dataclasses
import dis
import functools
import hashlib
import importlib.util
import inspect
import linecache
import numbers
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_MARK = "s"  # no hexadecimal digit, with which earlier releases' digests of bytecode begin
_CHANGING_METHODS = ("append", "extend", "insert", "add", "update", "setdefault", "pop", "clear")
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def code_digest(code: Any, constants: Mapping[str, Any], with_configs: bool = False) -> str:
    """`with_configs` counts every list, dict, namespace and dataclass that the code reads and does not change.

    That suits a trainer, which is given its seed. Elsewhere such an object may hold the seed, which must not count.
    """
    words = _Reader(_package(getattr(code, "func", code)), with_configs).words([code, dict(constants)])
    return _MARK + hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:7]


def own_files(code: Any) -> set[str]:
    """Those of the user's from which another process could import the code. The main script is not among them."""
    reader = _Reader(_package(getattr(code, "func", code)), with_configs=True)
    list(reader.words(code))
    loaded = (module for name, module in list(sys.modules.items()) if name not in ("__main__", "__mp_main__"))
    files = (getattr(module, "__dict__", {}).get("__file__") for module in loaded if reader.is_own(module))
    return reader.imported | {file for file in files if file and Path(file).is_file()}


def is_known(digest: str | None) -> bool:
    """Whether it can be compared with one that is made now. Otherwise the code may be the same or not."""
    return str(digest).startswith(_MARK)


class _Reader:
    def __init__(self, own_package: str, with_configs: bool) -> None:
        """`own_package` is read even if it is installed. Other libraries count by name."""
        self._own_package, self._with_configs = own_package, with_configs
        self.imported: set[str] = set()  # the files of the user's that its functions import for themselves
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

    def _parts(self, thing: Any) -> Any:
        if isinstance(thing, list | dict):
            return thing.items() if isinstance(thing, dict) else thing
        if self._with_configs and _is_config(thing):
            return thing.items() if isinstance(thing, Mapping) else vars(thing).items()
        if isinstance(thing, functools.partial):
            return thing.func, thing.args, thing.keywords
        if isinstance(thing, property | functools.cached_property | types.MethodType | classmethod):
            return [getattr(thing, name, None) for name in ("fget", "func", "__func__")]
        if isinstance(thing, types.CodeType):
            return thing.co_code, thing.co_consts, thing.co_names
        if isinstance(thing, type) and self.is_own(thing):
            members = [(name, it) for name, it in vars(thing).items() if callable(it) or _is_constant(name, it)]
            return thing.__bases__, members
        if isinstance(thing, types.FunctionType) and self.is_own(thing):
            source, names, changed = _source_and_names(thing.__code__)
            scope = thing.__globals__ | dict(inspect.getclosurevars(thing).nonlocals)
            named = [
                value
                for name in sorted(names)
                for value in self._look_up(name, scope, name.partition(".")[0] in changed)
            ]
            self.imported.update(imported := _imported_files(thing.__code__))
            return (
                source or thing.__code__,
                thing.__defaults__,
                thing.__kwdefaults__,
                named,
                *(ast.unparse(ast.parse(Path(file).read_bytes())) for file in imported),
            )
        if callable(thing) and not isinstance(thing, type) and hasattr(thing, "__wrapped__"):
            return [thing.__wrapped__]
        return [getattr(thing, "__name__", None) or type(thing)]

    def _look_up(self, dotted_name: str, scope: Mapping[str, Any], is_changed: bool) -> Iterator[Any]:
        name, _, rest = dotted_name.partition(".")
        if (value := scope.get(name)) is None:
            return
        if not rest and not isinstance(value, types.ModuleType):
            if self._with_configs and (_is_config(value) or not _is_constant(name, value)):
                yield from [] if is_changed or name.startswith("__") else [(name, value)]
            elif _is_constant(name, value):
                yield name, value
        elif rest and (isinstance(value, argparse.Namespace | types.SimpleNamespace) or self.is_own(value)):
            yield from self._look_up(rest, getattr(value, "__dict__", {}), is_changed)

    def is_own(self, thing: Any) -> bool:
        package = _package(thing)
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        is_library = file.startswith(_LIBRARIES) or package in sys.builtin_module_names
        return package != "coinrun" and (package == self._own_package or not is_library)


@functools.cache  # so that a study's later cells are not disturbed by an edit to the file
def _source_and_names(code: types.CodeType) -> tuple[str | None, set[str], set[str]]:
    """A function without comments and layout, the outer dotted names that it may read, and those that it changes."""
    steps = [step for each in _with_inner(code) for step in dis.get_instructions(each)]
    counters = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    outer = {*code.co_freevars, *(step.argval for step in steps if step.opname == "LOAD_GLOBAL")} - counters
    if (function := _definition(code)) is None:
        members = {name for it in _with_inner(code) for name in it.co_names}
        return None, outer | {f"{owner}.{name}" for owner in outer for name in members}, set()
    if isinstance(function, ast.FunctionDef) and ast.get_docstring(function):
        del function.body[0]
    names = {ast.unparse(node) for node in ast.walk(function) if isinstance(node, ast.Name | ast.Attribute)}
    return ast.unparse(function), {name for name in names if name.partition(".")[0] in outer}, _changed_by(function)


def _changed_by(function: ast.AST) -> set[str]:
    """The name in `log.append(x)`, `log[key] = x` or `log.count += 1`."""
    changed = set()
    for node in ast.walk(function):
        is_member = isinstance(node, ast.Attribute | ast.Subscript)
        if is_member and (isinstance(vars(node)["ctx"], ast.Store) or vars(node).get("attr") in _CHANGING_METHODS):
            changed.add(re.split(r"\W", ast.unparse(node))[0])
    return changed


def _imported_files(code: types.CodeType) -> list[str]:
    """A module of the user's that a function imports for itself counts whole, since it has not been run yet."""
    names = [
        step.argval for it in _with_inner(code) for step in dis.get_instructions(it) if step.opname == "IMPORT_NAME"
    ]
    origins = []
    for name in names:
        with contextlib.suppress(ImportError, ValueError):  # a relative import, or one that is optional
            origin = getattr(importlib.util.find_spec(name), "origin", None) or ""
            if origin.endswith(".py") and not origin.startswith(_LIBRARIES) and name.partition(".")[0] != "coinrun":
                origins.append(origin)
    return origins


def _definition(code: types.CodeType) -> ast.FunctionDef | ast.Lambda | None:
    """From its file or its notebook's cell. None if there is neither, or that is no longer the code that runs."""
    linecache.checkcache(code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        units = [tree, *(ast.Module([statement], []) for statement in tree.body)]  # a notebook compiles each alone
        if not any(code in _with_inner(compile(unit, code.co_filename, "exec", dont_inherit=True)) for unit in units):
            return None
    except SyntaxError:
        return None
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    found = [it for it in functions if [*getattr(it, "decorator_list", ()), it][0].lineno == code.co_firstlineno]
    return found[0] if len(found) == 1 else None


def _with_inner(code: types.CodeType) -> list[types.CodeType]:
    return [code, *(each for it in code.co_consts if isinstance(it, types.CodeType) for each in _with_inner(it))]


def _is_constant(name: str, value: Any) -> bool:
    """A list, dict or array may be a log that grows, so it counts only under a name in capitals."""
    return not name.startswith("__") and (name.isupper() or not isinstance(value, list | dict | set | np.ndarray))


def _is_config(value: Any) -> bool:
    is_record = isinstance(value, argparse.Namespace | types.SimpleNamespace) or dataclasses.is_dataclass(type(value))
    return isinstance(value, Mapping) or (is_record and hasattr(value, "__dict__"))


def _package(thing: Any) -> str:
    module = thing.__name__ if isinstance(thing, types.ModuleType) else getattr(thing, "__module__", None)
    return (module or "").partition(".")[0]
