"""Runs Keras layers on tensors in place of their variables, which both back ends can compile and differentiate."""

import contextlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import keras

from coinrun.nets.backend import Tensor

_TRACING = threading.RLock()  # groups of environments may trace the same layers at once


class Scope(keras.StatelessScope):
    """Notes what layers do beside giving outputs, so that it can take effect or be refused."""

    def __init__(self, values: Iterable[tuple[keras.Variable, Tensor]], layers: Sequence[keras.Layer]) -> None:
        super().__init__(list(values), collect_losses=True)
        self.penalties: list[Tensor] = []
        self.assigned: dict[int, keras.Variable] = {}
        self.rewritten: dict[int, keras.Variable] = {}  # weights that their own layers assigned
        self.read: set[int] = set()
        self.untracked: dict[int, keras.Variable] = {}  # read, and not among `values`
        self._normalisers = [(layer, layer.mean, layer.variance) for layer in normalisers(layers)]

    def __enter__(self) -> "Scope":
        _TRACING.acquire()
        super().__enter__()
        for layer, _, _ in self._normalisers:
            layer.finalize_state()
        return self

    def __exit__(self, *error: Any) -> None:
        for layer, mean, variance in self._normalisers:
            layer.mean, layer.variance = mean, variance
        super().__exit__(*error)
        _TRACING.release()

    def add_loss(self, loss: Tensor) -> None:
        self.penalties.append(loss)

    def add_update(self, update: tuple[keras.Variable, Tensor]) -> None:
        self.assigned[id(update[0])] = update[0]
        super().add_update(update)

    def get_current_value(self, variable: keras.Variable) -> Tensor:
        self.read.add(id(variable))
        if id(variable) not in self.state_mapping:
            self.untracked[id(variable)] = variable
        return super().get_current_value(variable)

    @contextlib.contextmanager
    def running_layers(self) -> Iterator[None]:
        """Inside it, a weight may be assigned, as by `SpectralNormalization`."""
        before = dict(self.assigned)
        yield
        self.rewritten |= {key: each for key, each in self.assigned.items() if each.trainable and key not in before}
        self.assigned = {key: each for key, each in self.assigned.items() if not each.trainable} | before

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """What is run inside leaves no running averages, changed weights or penalties."""
        values, penalties = dict(vars(self)["state_mapping"]), list(self.penalties)
        with self.running_layers():
            yield
        self.state_mapping, self.penalties = values, penalties


def normalisers(layers: Sequence[keras.Layer]) -> list[keras.layers.Normalization]:
    """These work on copies of their variables, which `finalize_state` renews."""
    nested = (inner for layer in layers for inner in layer._flatten_layers())
    return [layer for layer in nested if isinstance(layer, keras.layers.Normalization) and layer.built]
