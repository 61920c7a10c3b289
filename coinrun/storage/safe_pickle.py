"""Reads a joblib file of plain data and numeric arrays without running anything in it, or trusting its sizes."""

import io
import math
import pickle
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib.numpy_pickle import NumpyArrayWrapper, NumpyUnpickler

from coinrun.errors import CheckpointError

_MAX_DEPTH = 32
# How joblib's compressors begin: zlib at each level, gzip, bz2, xz, lzma, lz4, and its own oldest format.
_COMPRESSED = (b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"]\0\0", b'\x04"M\x18', b"ZF0x")
_SCALARS = (str, bytes, int, float, type(None))
# Of the others, some allocate whatever they are told to, hash nested values or find classes by themselves.
_PLAIN_OPCODES = """PROTO FRAME STOP MARK NONE NEWTRUE NEWFALSE BININT BININT1 BININT2 LONG1 LONG4 BINFLOAT
    SHORT_BINUNICODE BINUNICODE BINUNICODE8 SHORT_BINBYTES BINBYTES BINBYTES8 EMPTY_TUPLE TUPLE TUPLE1 TUPLE2 TUPLE3
    EMPTY_LIST APPEND APPENDS EMPTY_DICT MEMOIZE BINPUT LONG_BINPUT BINGET LONG_BINGET GLOBAL STACK_GLOBAL REDUCE
    NEWOBJ"""


class _UnsafeError(Exception):
    pass


class _Dtype:
    """Stands in for NumPy's, whose state could turn numbers into pointers."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"b1|[iu][1248]|f[248]", code):
            raise _UnsafeError(f"an array of objects or other non-numbers (type {code[:20]!r})")
        self.value = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


def _scalar(dtype: _Dtype, raw: bytes) -> Any:
    return np.frombuffer(raw, dtype.value).item()


_ALLOWED = {
    "joblib.numpy_pickle.NumpyArrayWrapper": NumpyArrayWrapper,
    "numpy.ndarray": ...,  # only named, never called
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy._core.multiarray.scalar": _scalar,
}


class _Unpickler(NumpyUnpickler):
    def __init__(self, data: bytes) -> None:
        super().__init__("", io.BytesIO(data), ensure_native_byte_order=True)
        self._size = len(data)
        self.dispatch: dict[int, Callable[[Any], None]] = dict.fromkeys(range(256), _Unpickler._refuse)
        for name in _PLAIN_OPCODES.split():
            opcode = getattr(pickle, name)[0]
            self.dispatch[opcode] = NumpyUnpickler.dispatch[opcode]
        self.dispatch[pickle.SETITEM[0]] = _Unpickler._set_item
        self.dispatch[pickle.SETITEMS[0]] = _Unpickler._set_items
        self.dispatch[pickle.BUILD[0]] = _Unpickler._build

    def find_class(self, module: str, name: str) -> Any:
        if (full_name := f"{module}.{name}") not in _ALLOWED:
            raise _UnsafeError(f"a reference to {full_name[:80]!r}")
        return _ALLOWED[full_name]

    def _refuse(self) -> None:
        raise _UnsafeError("an unusual pickle instruction")

    def _set_item(self) -> None:
        _require_plain_keys(self.stack[-3], self.stack[-2:-1])
        self.load_setitem()

    def _set_items(self) -> None:
        _require_plain_keys(self.metastack[-1][-1], self.stack[::2])
        self.load_setitems()

    def _build(self) -> None:
        """joblib allocates an array before it reads its bytes, and reads objects with an unpickler of its own."""
        target, state = self.stack[-2:]
        if isinstance(target, NumpyArrayWrapper) and isinstance(state, dict) and isinstance(state["dtype"], _Dtype):
            shape, dtype = state["shape"], state["dtype"].value
            if len(shape) > _MAX_DEPTH or not all(type(length) is int and 0 <= length <= 2**40 for length in shape):
                raise ValueError("not a shape")
            if math.prod(shape) * dtype.itemsize > self._size - self.file_handle.tell():
                raise EOFError
            layout = {key: state.get(key) for key in ("order", "numpy_array_alignment_bytes")}
            self.stack[-1] = {"subclass": np.ndarray, "shape": shape, "dtype": dtype} | layout
        elif not isinstance(target, _Dtype):
            raise ValueError("only types and arrays have a state")
        self.load_build()


def loads(data: bytes, source: str) -> Any:
    """The stored value, in which NumPy scalars have become Python's."""
    if data.startswith(_COMPRESSED):
        raise CheckpointError(
            f"{source} is compressed, and only uncompressed joblib files are read: "
            "if you trust it, save it again with joblib.dump(joblib.load(path), path)"
        )
    if not data.startswith(pickle.PROTO):
        raise CheckpointError(f"{source} is not a checkpoint: it is {'no joblib file' if data else 'empty'}")
    unpickler = _Unpickler(data)
    try:
        _require_plain(value := unpickler.load(), budget=len(data))
    except _UnsafeError as error:
        raise CheckpointError(
            f"{source} is refused as unsafe or damaged: it holds {error}, and only plain data is allowed"
        ) from None
    except Exception as error:  # as `pickle` warns, damage can raise almost anything
        place = unpickler.file_handle.tell()
        raise CheckpointError(f"{source} is damaged or cut short near byte {place} of {len(data)}") from error
    if unpickler.file_handle.read(1):
        raise CheckpointError(f"{source} is damaged or cut short: it does not end with a checksum")
    return value


def _require_plain_keys(target: Any, keys: list[Any]) -> None:
    if not isinstance(target, dict) or not all(isinstance(key, _SCALARS) for key in keys):
        raise _UnsafeError("a dictionary key that is not a plain value")  # hashing nested tuples can take for ever


def _require_plain(value: Any, budget: int) -> None:
    """Refuses stray classes, and lists that hold themselves or one another so often that no one could walk them."""
    level = [value]
    for _ in range(_MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict | list | tuple):
                budget -= len(item)
                if budget < 0:
                    raise _UnsafeError("more items than bytes")
                below.extend(item.values() if isinstance(item, dict) else item)
            elif not isinstance(item, (*_SCALARS, np.ndarray)):
                raise _UnsafeError("a class")
        level = below
    if level:
        raise _UnsafeError(f"values nested more than {_MAX_DEPTH} deep")
