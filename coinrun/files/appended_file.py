"""A file that grows during a run."""

import time

from coinrun import files
from coinrun.errors import StorageError, warn

# In an outage, training waits for each flush. So a flush is soon given up, and the next is put off.
FLUSH_SECONDS, _OUTAGE_PAUSE_SECONDS = 10.0, 120.0


class AppendedFile:
    """Locally, a flush appends what is new. Buckets cannot append, so there it uploads the whole file.

    A remote flush that fails only warns, because a later one makes it up. `store` waits longer, and raises.
    """

    def __init__(self, url: str, contents: bytes) -> None:
        self.url = url
        self._contents = bytearray(contents)
        self._stored: int | None = None  # how much of the contents the file holds; None if it holds others
        self._failed_at: float | None = None

    @property
    def size(self) -> int:
        return len(self._contents)

    @property
    def is_stored(self) -> bool:
        return self._stored == self.size

    def append(self, data: bytes) -> None:
        self._contents += data

    def replace(self, contents: bytes) -> None:
        self._contents = bytearray(contents)
        self._stored = None

    def flush(self) -> None:
        if self._failed_at is not None and time.monotonic() < self._failed_at + _OUTAGE_PAUSE_SECONDS:
            return
        try:
            self.store(FLUSH_SECONDS)
        except StorageError as error:
            if not files.is_remote(self.url):
                raise
            if self._failed_at is None:
                warn(f"{error}; the log is kept and will be sent later")
            self._failed_at = time.monotonic()

    def store(self, seconds: float | None = None) -> None:
        if self.is_stored:
            return
        stored, self._stored = self._stored, None  # an append that fails may have written any part
        if stored is None or files.is_remote(self.url) or not files.is_file(self.url):
            files.write(self.url, bytes(self._contents), seconds)
        else:
            files.append_locally(self.url, bytes(self._contents[stored:]))
        self._stored, self._failed_at = self.size, None
