"""Keeps a second job out of a local run or dataset."""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from coinrun.errors import StorageError
from coinrun.runs import storage


@contextlib.contextmanager
def locked(file: Path, refusal: str) -> Iterator[None]:
    """The system drops the lock when the process ends, however it ends. The file itself means nothing."""
    import fcntl  # not on Windows, where runs and datasets can still be read

    with storage.explained("write to", str(file.parent)):
        storage.make_folder(file.parent)
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StorageError(refusal) from None
        except OSError as error:  # some cluster file systems are mounted without locks
            logging.getLogger(__name__).warning(
                "warning: cannot lock %s (%s), so a second job there would not be noticed", file.parent, error
            )
        yield
    finally:
        os.close(descriptor)
