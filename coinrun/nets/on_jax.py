"""The JAX back end."""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from coinrun.nets.backend import Dataflow, Tensor
from coinrun.settings.settings import GPU_ON_CPU, ON_THE_CPU

_write = jax.jit(functools.partial(jax.lax.dynamic_update_slice_in_dim, axis=0), donate_argnums=0)


class Backend:
    name = "jax"
    eagerly = staticmethod(jax.ensure_compile_time_eval)
    wait = staticmethod(jax.block_until_ready)

    def __init__(self, device: str, threads: int) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # ranks may share a GPU
        os.environ.setdefault("NPROC", str(threads))  # XLA sizes its thread pool by this
        if device in ON_THE_CPU:
            jax.config.update("jax_platforms", "cpu")  # asking for any device would open all platforms
        self._device = jax.devices("cpu" if device in ON_THE_CPU else None)[0]
        self.gpu = None if self._device.platform == "cpu" else self._device.device_kind
        self.is_simulated = device == GPU_ON_CPU
        self.resident = bool(self.gpu) or self.is_simulated
        self.allows_tf32 = jax.config.values["jax_default_matmul_precision"] not in ("highest", "float32")
        self.memory_limit = (self._device.memory_stats() or {}).get("bytes_limit") if self.gpu else None

    def compile(self, function: Callable[..., Any], convolves: bool = True) -> Callable[..., Any]:
        return jax.jit(function)

    def specialise(self, compiled: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        return compiled

    def trace(self, function: Callable[..., Any], *arguments: Any) -> Dataflow:
        program = jax.make_jaxpr(function)(*arguments).jaxpr
        operations: list[Any] = [
            ([*map(id, step.invars)], {id(each): bool(getattr(each.aval, "shape", ())) for each in step.outvars})
            for step in program.eqns
        ]
        return Dataflow([*map(id, program.invars)], operations, [*map(id, program.outvars)])

    def differentiate(
        self, loss: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
    ) -> tuple[list[Tensor], Any]:
        return jax.grad(loss, has_aux=True)(weights)

    def scan(self, step: Callable[[Tensor, Any], Tensor], state: Tensor, rows: tuple[Tensor, ...]) -> Tensor:
        return jax.lax.scan(lambda state, row: (step(state, row),) * 2, state, rows)[1]

    def place(self, array: np.ndarray) -> Tensor:
        return jax.device_put(array.copy() if self.is_simulated else array, self._device)

    def buffer(self, shape: tuple[int, ...]) -> Tensor:
        return jax.numpy.zeros(shape, np.uint8, device=self._device)

    def write(self, buffer: Tensor, rows: Tensor, first: int) -> Tensor:
        return _write(buffer, rows, first)
