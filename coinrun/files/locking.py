"""Keeps a second job out of a local run or dataset."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path

from coinrun import files
from coinrun.errors import StorageError, warn


@contextlib.contextmanager
def locked(folder: Path, refusal: str, file_name: str = ".lock") -> Iterator[None]:
    """The system drops the lock when the process ends, however it ends. A soft lock would outlive a killed job."""
    import filelock

    with contextlib.ExitStack() as held:
        with files.explained("write to", str(folder)):
            files.make_folder(folder)
            try:
                held.enter_context(filelock.FileLock(folder / file_name, blocking=False, fallback_to_soft=False))
            except filelock.Timeout:
                raise StorageError(refusal) from None
            except OSError as error:
                if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):  # as some clusters' mounts say
                    raise
                warn(f"cannot lock {folder} ({error}), so a second job there would not be noticed")
        yield
