"""A file that grows during a run."""

import logging

from coinrun.errors import StorageError
from coinrun.runs import storage


class Journal:
    """Locally, a flush appends what is new. Buckets cannot append, so there it uploads the whole file.

    A remote flush that fails only warns, because the next one makes it up. `store` retries, then raises.
    """

    def __init__(self, url: str, contents: bytes) -> None:
        self.url = url
        self._contents = bytearray(contents)
        self._stored: int | None = None  # how much of the contents the file holds; None if it holds others
        self._in_outage = False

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
        try:
            self.store(retry=False)
        except StorageError as error:
            if not storage.is_remote(self.url):
                raise
            if not self._in_outage:
                logging.getLogger(__name__).warning("warning: %s; the log is kept and will be sent later", error)
        self._in_outage = not self.is_stored

    def store(self, retry: bool = True) -> None:
        if self.is_stored:
            return
        stored, self._stored = self._stored, None  # an append that fails may have written any part
        if stored is None or storage.is_remote(self.url) or not storage.is_file(self.url):
            storage.write(self.url, bytes(self._contents), retry=retry)
        else:
            storage.append_locally(self.url, bytes(self._contents[stored:]))
        self._stored = self.size
