"""Where a rollout's observations lie, by [step, environment]. Each group of environments fills its own columns."""

import threading

import numpy as np

from coinrun.nets.backend import Backend, Tensor, aligned_empty
from coinrun.plugins.rollout import DeviceArray


class HostFrames:
    """On a CPU, the engine draws into the memory that the learner reads."""

    def __init__(self, backend: Backend, shape: tuple[int, ...]) -> None:
        self._backend, self._frames = backend, aligned_empty(shape)

    def target(self, step: int, columns: slice) -> np.ndarray:
        """Where to draw those observations."""
        return self._frames[step, columns]

    def add(self, step: int, columns: slice) -> Tensor:
        """Call it once they are drawn. Returns them for the network."""
        return self._backend.place(self._frames[step, columns])

    def carry_over(self, columns: slice) -> None:
        """The last observations of one rollout are the first of the next."""
        self._frames[0, columns] = self._frames[-1, columns]

    def rows(self) -> Tensor:
        return self._backend.place(self._frames.reshape(-1, *self._frames.shape[2:]))

    def by_step(self) -> np.ndarray:
        return self._frames


class DeviceFrames:
    """On a GPU, the engine draws one step on the host. That is uploaded once, into one buffer for the whole rollout."""

    def __init__(self, backend: Backend, shape: tuple[int, ...]) -> None:
        self._backend, self._shape = backend, shape
        self._drawn, self._buffer = aligned_empty(shape[1:]), backend.buffer((shape[0] * shape[1], *shape[2:]))
        self._uploads: dict[int, Upload] = {}  # each group's latest, by its first column
        self._writing = threading.Lock()

    def target(self, step: int, columns: slice) -> np.ndarray:
        if upload := self._uploads.get(columns.start):
            upload.wait()  # or the engine would draw over frames that the device is still reading
        return self._drawn[columns]

    def add(self, step: int, columns: slice) -> Tensor:
        upload = Upload(self._backend, self._drawn[columns], self._uploads.get(columns.start))
        self._uploads[columns.start] = upload
        self._write(step, columns)
        return upload.tensor

    def carry_over(self, columns: slice) -> None:
        self._write(0, columns)

    def rows(self) -> Tensor:
        return self._buffer

    def by_step(self) -> DeviceArray:
        return DeviceArray(self._buffer, self._shape)

    def _write(self, step: int, columns: slice) -> None:
        frames = self._uploads[columns.start].tensor
        with self._writing:
            self._buffer = self._backend.write(self._buffer, frames, step * self._shape[1] + columns.start)


class Upload:
    """An array on its way to the device, which must not change until `wait` has returned.

    gpu-on-cpu copies it at once, which would hide such a change, so there the rule is checked.
    """

    def __init__(self, backend: Backend, array: np.ndarray, previous: "Upload | None") -> None:
        if previous:
            previous._check()
        self._backend, self._array = backend, array
        self._as_sent = array.copy() if backend.is_simulated else None
        self.tensor = backend.place(array)

    def wait(self) -> None:
        self._backend.wait(self.tensor)
        self._check()
        self._as_sent = None

    def _check(self) -> None:
        if self._as_sent is not None and not np.array_equal(self._as_sent, self._array):
            raise AssertionError("frames were drawn over while a device could still have been reading them")
