"""The choice of what runs the networks. Keras fixes its back end at first import, so open one before that."""

import importlib.util
import os
import sys
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from coinrun.cluster.frameworks import import_framework, quietly
from coinrun.errors import SettingsError, TrainingError
from coinrun.nets.cuda import why_no_gpu

Tensor = Any
NAMES = ("tensorflow", "jax")
_ALIGNMENT = 64


class Dataflow(NamedTuple):
    """What a traced function computes from what. Each tensor has a key."""

    arguments: list[Hashable]  # flattened
    operations: list[tuple[list[Hashable], dict[Hashable, bool]]]  # in order: inputs, and whether each output has axes
    results: list[Hashable]


class Backend(Protocol):
    name: str
    gpu: str | None  # its model, when one is in use
    resident: bool  # whether it works as on a GPU: all is compiled with XLA, and the device has its own copy of arrays
    is_simulated: bool  # whether it is `resident` only to try that code on a CPU
    allows_tf32: bool
    memory_limit: int | None  # the bytes of the GPU that the framework allows itself, if it says

    def compile(self, function: Callable[..., Any], convolves: bool = True) -> Callable[..., Any]:
        """The function as one graph. It takes tensors or arrays, and may return before its results are ready."""

    def specialise(self, compiled: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """A compiled function for arguments of just these shapes and types, which is quicker to call."""

    def trace(self, function: Callable[..., Any], *arguments: Any) -> Dataflow:
        """Runs the function's Python on stand-ins for these arrays, and computes nothing."""

    def eagerly(self) -> AbstractContextManager[None]:
        """Steps out of a user's compiled function, so that variables can be made."""

    def differentiate(
        self, loss: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
    ) -> tuple[list[Tensor], Any]:
        """The gradient of the first result of `loss`, and its second result."""

    def scan(self, step: Callable[[Tensor, Any], Tensor], state: Tensor, rows: tuple[Tensor, ...]) -> Tensor:
        """The state after each `state = step(state, row)`."""

    def place(self, array: np.ndarray) -> Tensor:
        """The array on the device. Unless `resident`, the tensor may share the memory of an `aligned_empty` array.

        A device may still be reading the array when this returns, so `wait` for the tensor before changing the array.
        """

    def wait(self, tensor: Tensor) -> None:
        """Returns once the tensor is whole on the device."""

    def buffer(self, shape: tuple[int, ...]) -> Tensor:
        """Bytes on the device, to `write` into."""

    def write(self, buffer: Tensor, rows: Tensor, first: int) -> Tensor:
        """Replaces rows of the buffer in place. Only the buffer that is returned may be used afterwards."""


def open_backend(name: str | None, device: str, threads: int) -> Backend:
    name = _choose(name)
    require_installed(name)
    os.environ["KERAS_BACKEND"] = name
    module = import_framework(f"coinrun.nets.on_{name}")
    with quietly():  # CUDA complains on every machine without a GPU
        backend: Backend = module.Backend(device, threads)
    if device == "gpu" and not backend.gpu:
        raise TrainingError(f"--device gpu: {why_no_gpu(name)}")
    return backend


def require_installed(name: str) -> None:
    for package in (name, "keras"):
        if importlib.util.find_spec(package) is None:
            raise TrainingError(f"the {name} back end needs a package that is missing: pip install {package}")


def usual_backend() -> str:
    return _choose(None)


def loaded_backend() -> str | None:
    return sys.modules["keras"].backend.backend() if "keras" in sys.modules else None


def _choose(name: str | None) -> str:
    loaded = loaded_backend()
    preferred = sorted(NAMES, key=lambda name: name != os.environ.get("KERAS_BACKEND"))
    installed = (name for name in preferred if importlib.util.find_spec(name))
    name = name or loaded or next(installed, NAMES[0])
    if name not in NAMES or loaded not in (None, name):
        raise SettingsError(
            f"this process has already loaded Keras on {loaded}; set KERAS_BACKEND to "
            f"{name if name in NAMES else ' or '.join(NAMES)} before importing it"
        )
    return name


def aligned_empty(shape: tuple[int, ...]) -> np.ndarray:
    """Bytes that both back ends can read in place."""
    size = int(np.prod(shape))
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].reshape(shape)


def is_aligned(array: np.ndarray) -> bool:
    return array.flags.c_contiguous and array.ctypes.data % _ALIGNMENT == 0
