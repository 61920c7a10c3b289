"""Reads a joblib file of plain data and numeric arrays without running anything in it.

A pickle is a program for a stack machine. This module is such a machine with no way to import or call: the four names
that checkpoints use stay inert markers, and arrays are cut straight from the file's bytes.
"""

import io
import math
import pickletools
import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

MAX_DEPTH = 32


class UnreadableError(ValueError):
    """The message completes a sentence that starts with the file's name."""


class _Name(Enum):
    WRAPPER = auto()
    NDARRAY = auto()
    DTYPE = auto()
    SCALAR = auto()


@dataclass
class _Dtype:
    """A box, because the byte order arrives after the pickle has taken a reference to the type."""

    value: np.dtype


_NAMES = {
    "joblib.numpy_pickle.NumpyArrayWrapper": _Name.WRAPPER,
    "numpy.ndarray": _Name.NDARRAY,
    "numpy.dtype": _Name.DTYPE,
    "numpy.core.multiarray.scalar": _Name.SCALAR,
    "numpy._core.multiarray.scalar": _Name.SCALAR,
}
# How joblib's compressors begin: zlib at each level, gzip, bz2, xz, lzma, lz4, and its own oldest format.
_COMPRESSED = (b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"]\0\0", b'\x04"M\x18', b"ZF0x")
_NUMERIC_TYPE = re.compile(r"b1|[iu][1248]|f[248]")
_SCALARS = (str, bytes, int, float, type(None))
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "LONG4", "BINFLOAT"} | {
    opcode for kind in ("BINUNICODE", "BINBYTES") for opcode in (f"SHORT_{kind}", kind, f"{kind}8")
}


def loads(data: bytes) -> tuple[Any, bytes]:
    """The stored value, and the bytes that follow it. NumPy scalars come back as Python's."""
    if data.startswith(_COMPRESSED):
        raise UnreadableError(
            "is compressed, and only uncompressed joblib files are read: "
            "if you trust it, save it again with joblib.dump(joblib.load(path), path)"
        )
    if not data.startswith(b"\x80"):
        raise UnreadableError("is not a checkpoint: " + ("it is no joblib file" if data else "it is empty"))
    machine = _Machine(data)
    try:
        for opcode, argument, _ in pickletools.genops(machine.file):
            machine.execute(opcode.name, argument)
        (value,) = machine.stack
    except UnreadableError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise UnreadableError(f"is damaged or cut short near byte {machine.file.tell()} of {len(data)}") from error
    _check_plain(value, budget=len(data))
    return value, machine.file.read()


class _Machine:
    def __init__(self, data: bytes) -> None:
        self.file = io.BytesIO(data)
        self.stack: list[Any] = []
        self._data = data
        self._outer_stacks: list[list[Any]] = []
        self._memo: dict[int, Any] = {}

    def execute(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        match opcode:
            case _ if opcode in _LITERALS:
                stack.append(argument)
            case _ if opcode in _CONSTANTS:
                stack.append(_CONSTANTS[opcode])
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case "MARK":
                self._outer_stacks.append(stack)
                self.stack = []
            case "EMPTY_LIST":
                stack.append([])
            case "EMPTY_DICT":
                stack.append({})
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._pop_marked() if opcode == "TUPLE" else self._pop(int(opcode[-1]))
                self.stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                items = self._pop(1) if opcode == "APPEND" else self._pop_marked()
                list.extend(self.stack[-1], items)
            case "SETITEM" | "SETITEMS":
                items = self._pop(2) if opcode == "SETITEM" else self._pop_marked()
                if not all(isinstance(key, _SCALARS) for key in items[::2]):  # hashing nested tuples can take for ever
                    raise _unsafe("a dictionary key that is not a plain value")
                dict.update(self.stack[-1], zip(items[::2], items[1::2], strict=True))
            case "GLOBAL":
                stack.append(_look_up(argument.replace(" ", ".")))
            case "STACK_GLOBAL":
                stack.append(_look_up(".".join(self._pop(2))))
            case "REDUCE" | "NEWOBJ":
                stack.append(_construct(*self._pop(2)))
            case "BUILD":
                stack.append(self._build(*self._pop(2)))
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise _unsafe(f"the pickle instruction {opcode}")

    def _pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _pop_marked(self) -> list[Any]:
        items, self.stack = self.stack, self._outer_stacks.pop()
        return items

    def _build(self, target: Any, state: Any) -> Any:
        if target is _Name.WRAPPER:
            return self._read_array(state)
        if not isinstance(target, _Dtype) or state[1] not in ("<", ">", "|", "="):
            raise ValueError("only types and arrays have a state")
        target.value = target.value.newbyteorder(state[1])
        return target

    def _read_array(self, description: dict[str, Any]) -> np.ndarray:
        """joblib puts an array's bytes right after its description; since version 1.2, behind some padding."""
        shape, dtype = description["shape"], description["dtype"].value
        if len(shape) > MAX_DEPTH or not all(type(length) is int and 0 <= length < 2**63 for length in shape):
            raise ValueError("not a shape")
        if description.get("numpy_array_alignment_bytes") is not None:
            self.file.read(self.file.read(1)[0])
        count, start = math.prod(shape), self.file.tell()
        size, left = count * dtype.itemsize, len(self._data) - start
        if size > left:
            raise UnreadableError(f"is damaged or cut short: an array needs {size:,} bytes and {left:,} are left")
        self.file.seek(start + size)
        array = np.frombuffer(self._data, dtype, count, start).reshape(shape, order=description["order"])
        return array.astype(dtype.newbyteorder("="))


def _unsafe(what: str) -> UnreadableError:
    return UnreadableError(f"is refused as unsafe or damaged: it holds {what}, and only plain data is allowed")


def _look_up(name: str) -> _Name:
    if name not in _NAMES:
        raise _unsafe(f"a reference to {name[:80]!r}")
    return _NAMES[name]


def _construct(name: Any, arguments: Any) -> Any:
    match name, arguments:
        case _Name.WRAPPER, ():
            return name
        case _Name.DTYPE, (str(code), *_):
            if not _NUMERIC_TYPE.fullmatch(code):
                raise _unsafe(f"an array of objects or other non-numbers (type {code[:20]!r})")
            return _Dtype(np.dtype(code))
        case _Name.SCALAR, (_Dtype(dtype), bytes(raw)):
            return np.frombuffer(raw, dtype).item()
    raise _unsafe("a call")


def _check_plain(value: Any, budget: int) -> None:
    """Refuse stray markers, and lists that hold themselves or one another so often that no one could walk them."""
    level = [value]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict | list | tuple):
                budget -= len(item)
                if budget < 0:
                    raise _unsafe("more items than bytes")
                below.extend(item.values() if isinstance(item, dict) else item)
            elif not isinstance(item, (*_SCALARS, np.ndarray)):
                raise _unsafe("a class")
        level = below
    if level:
        raise _unsafe(f"values nested more than {MAX_DEPTH} deep")
