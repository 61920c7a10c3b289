"""The JAX back end."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from coinrun.nets.backend import Tensor


class Backend:
    name = "jax"

    def __init__(self, allow_gpu: bool, threads: int) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # ranks may share a GPU
        os.environ.setdefault("NPROC", str(threads))  # XLA sizes its thread pool by this
        self._device = jax.devices(None if allow_gpu else "cpu")[0]
        self.gpu = None if self._device.platform == "cpu" else self._device.device_kind

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function)

    def differentiate(
        self, loss: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
    ) -> tuple[list[Tensor], Any]:
        return jax.grad(loss, has_aux=True)(weights)

    def place(self, array: np.ndarray) -> Tensor:
        return jax.device_put(array, self._device)
