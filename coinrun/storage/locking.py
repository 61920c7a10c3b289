"""Keeps a second job out of a local run or dataset."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from coinrun.errors import StorageError, warn
from coinrun.storage import files


@contextlib.contextmanager
def locked(folder: Path, refusal: str, file_name: str | None = None) -> Iterator[None]:
    """Locks the folder or, for one job among several there, a file in it, which itself means nothing.

    The system drops the lock when the process ends, however it ends.
    """
    if sys.platform == "win32":  # which cannot open a folder
        file_name = file_name or ".lock"
    with files.explained("write to", str(folder)):
        files.make_folder(folder)
        path, flags = (folder / file_name, os.O_RDWR | os.O_CREAT) if file_name else (folder, os.O_RDONLY)
        descriptor = os.open(path, flags, 0o666)
    try:
        try:
            _lock(descriptor)
        except BlockingIOError:
            raise StorageError(refusal) from None
        except OSError as error:  # some cluster file systems are mounted without locks
            warn(f"cannot lock {folder} ({error}), so a second job there would not be noticed")
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
