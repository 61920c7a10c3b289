"""Reasons from outside to stop a run: a signal, or the job's time limit."""

import signal
import threading
import time
from types import FrameType
from typing import Any

from typing_extensions import Self


class Interruption:
    """While entered, SIGINT and SIGTERM are only noted, so that the run can save before it ends."""

    def __init__(self, max_minutes: float | None) -> None:
        self.signal: int | None = None
        self._deadline = time.monotonic() + 60 * max_minutes if max_minutes else None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # Python allows no other to handle signals
            self._handlers = {number: signal.signal(number, self._note) for number in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def is_wanted(self) -> bool:
        return self.signal is not None

    def would_overrun(self, seconds: float) -> bool:
        return self._deadline is not None and time.monotonic() + seconds > self._deadline

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.signal = number


class Abandoned(BaseException):
    """The run is to stop. It passes through a user's code, whatever that catches."""
