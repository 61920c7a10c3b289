"""The TensorFlow back end."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from coinrun.nets.backend import Dataflow, Tensor, is_aligned
from coinrun.settings.settings import GPU_ON_CPU, ON_THE_CPU


class Backend:
    name = "tensorflow"
    memory_limit = None
    eagerly = staticmethod(tf.init_scope)

    def __init__(self, device: str, threads: int) -> None:
        gpus = [] if device in ON_THE_CPU else tf.config.list_physical_devices("GPU")[:1]
        with contextlib.suppress(RuntimeError):  # a program that has already used TensorFlow keeps its own set-up
            tf.config.set_visible_devices(gpus, "GPU")
            for gpu in gpus:
                tf.config.experimental.set_memory_growth(gpu, True)  # ranks may share it
            tf.config.threading.set_intra_op_parallelism_threads(threads)
            tf.config.threading.set_inter_op_parallelism_threads(1)
        self.gpu = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "GPU") if gpus else None
        self._device = "GPU:0" if gpus else "CPU:0"
        self.allows_tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
        self.is_simulated = device == GPU_ON_CPU
        self.resident = bool(self.gpu) or self.is_simulated
        self._write = self.compile(_writing)

    def compile(self, function: Callable[..., Any], convolves: bool = True) -> Callable[..., Any]:
        with_xla = self.resident or not convolves  # on a CPU, XLA convolves several times slower than oneDNN
        return tf.function(functools.partial(self._on_device, function), autograph=False, jit_compile=with_xla)

    def specialise(self, compiled: Any, *arguments: Any) -> Callable[..., Any]:
        return compiled.get_concrete_function(*arguments)  # looking it up anew takes as long as a small network

    def trace(self, function: Callable[..., Any], *arguments: Any) -> Dataflow:
        specs = tf.nest.map_structure(lambda it: None if it is None else tf.TensorSpec(it.shape, it.dtype), arguments)
        graph = tf.function(function, autograph=False).get_concrete_function(*specs).graph
        operations = [
            ([each.name for each in step.inputs], {each.name: each.shape.rank != 0 for each in step.outputs})
            for step in graph.get_operations()
        ]
        return Dataflow([each.name for each in graph.inputs], operations, [each.name for each in graph.outputs])

    def differentiate(
        self, loss: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
    ) -> tuple[list[Tensor], Any]:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            value, extras = loss(weights)
        gradients = tape.gradient(value, weights, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        return [tf.convert_to_tensor(gradient) for gradient in gradients], extras

    def scan(self, step: Callable[[Tensor, Any], Tensor], state: Tensor, rows: tuple[Tensor, ...]) -> Tensor:
        return tf.scan(step, rows, state)  # XLA cannot compile the gradient of Keras's own scan

    def place(self, array: np.ndarray) -> Tensor:
        if not self.resident and array.dtype == np.uint8 and is_aligned(array):
            return tf.experimental.dlpack.from_dlpack(array.__dlpack__())
        with tf.device(self._device):
            return tf.identity(array.copy() if self.is_simulated else array)

    def wait(self, tensor: Tensor) -> None:
        """An eager copy to the device returns only when it is done."""

    def buffer(self, shape: tuple[int, ...]) -> Tensor:
        with tf.device(self._device):
            return tf.Variable(tf.zeros(shape, tf.uint8), trainable=False)

    def write(self, buffer: Tensor, rows: Tensor, first: int) -> Tensor:
        self._write(buffer, rows, np.array(first, np.int32))
        return buffer

    def _on_device(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with tf.device(self._device):
            return function(*arguments)


def _writing(buffer: tf.Variable, rows: Tensor, first: Tensor) -> None:
    """XLA updates a variable in place."""
    from keras import ops

    buffer.assign(ops.slice_update(buffer, tf.stack([first, *[0] * (len(rows.shape) - 1)]), rows))
