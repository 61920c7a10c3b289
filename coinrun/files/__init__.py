"""Files in a local folder or behind an fsspec URL. Names are literal: nothing here expands a glob."""

import contextlib
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from coinrun.errors import StorageError

T = TypeVar("T")

TRANSFER_SECONDS = 300.0  # with the client's retries, whose own time-outs do not cover an upload that stalls
_BUCKET_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs"}  # protocol -> the extra that installs its client

# gcsfs logs a traceback for each error that it raises, which Python prints if the logger has no handler.
logging.getLogger("gcsfs").addHandler(logging.NullHandler())


def is_remote(url: str) -> bool:
    return "://" in url and not url.startswith("file://")


def local_path(url: str) -> Path:
    return Path(os.path.expanduser(url.removeprefix("file://")))  # noqa: PTH111 (Path's raises on "~no_such_user")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.removesuffix("/") if folder else ".", *names])


def base_name(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2]


def is_file(url: str) -> bool:
    if is_remote(url):
        return _remotely(
            "read", url, lambda fs, path, **limit: fs.info(path, **limit)["type"] == "file", if_missing=False
        )
    with explained("read", url):
        return local_path(url).is_file()


def list_names(folder: str) -> list[str]:
    """The files and folders directly inside `folder`, sorted; none if it does not exist."""
    if is_remote(folder):

        def inside(fs: Any, path: str, **limit: float) -> list[str]:
            entries = fs.ls(path, detail=False, **limit)
            return [base_name(entry) for entry in entries if entry.strip("/") != path.strip("/")]

        return sorted(_remotely("list", folder, inside, if_missing=list[str]()))
    with explained("list", folder):
        path = local_path(folder)
        return sorted(entry.name for entry in path.iterdir()) if path.is_dir() else []


def read(url: str) -> bytes:
    if is_remote(url):
        return _remotely("read", url, lambda fs, path, **limit: fs.cat_file(path, **limit))
    with explained("read", url):
        return local_path(url).read_bytes()


def write(url: str, data: bytes, seconds: float | None = None) -> None:
    """Replace the file, making its folder if need be. On a disk or in a bucket, it is never seen half written.

    `seconds` is a shorter time limit for a remote file.
    """
    if is_remote(url):

        def upload(fs: Any, path: str, **limit: float) -> None:
            if _protocol(url) not in _BUCKET_EXTRAS:  # there it would create a mistyped bucket
                fs.makedirs(path.rpartition("/")[0], exist_ok=True)
            fs.pipe_file(path, data, **limit)

        _remotely("write", url, upload, seconds=seconds)
        return
    with explained("write", url):
        path = local_path(url)
        make_folder(path.parent)
        partial = path.with_name(f".{path.name}.partial")  # a fixed name, so that killed jobs leave no pile
        try:
            _write_and_sync(partial, "wb", data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        _sync_folder(path.parent)


def require_writable(url: str) -> None:
    """Fail now, not after hours of work, if this file's folder cannot be written. The file is not touched."""
    probe = f"{url}.probe"
    write(probe, b"Can this folder be written?\n")
    remove(probe)


def append_locally(url: str, data: bytes) -> None:
    with explained("write", url):
        _write_and_sync(local_path(url), "ab", data)


def remove(url: str) -> None:
    if is_remote(url):
        _remotely("remove", url, lambda fs, path, **limit: fs.rm_file(path, **limit), if_missing=False)
        return
    with explained("remove", url):
        local_path(url).unlink(missing_ok=True)


def move(source: str, target: str) -> None:
    """Move a file, or all that is in a folder, between any two places. An original goes once its copy is whole."""
    if not is_file(source):
        for name in list_names(source):
            move(join(source, name), join(target, name))
        if not is_remote(source):
            with contextlib.suppress(OSError):  # an empty folder that stays does no harm
                local_path(source).rmdir()
    elif is_remote(source) or is_remote(target):
        write(target, read(source))
        remove(source)
    else:
        with explained(f"move {source} to", target):
            make_folder(local_path(target).parent)
            shutil.move(local_path(source), local_path(target))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise NotADirectoryError(f"{path} is a file, not a folder") from None


@contextlib.contextmanager
def explained(verb: str, url: str) -> Iterator[None]:
    """Turn the system's errors into one that names the file and the cause."""
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        raise _failure(verb, url, error) from error


def _failure(verb: str, url: str, error: Exception) -> StorageError:
    cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
    return StorageError(f"cannot {verb} {url}: {cause}")


def _write_and_sync(path: Path, mode: str, data: bytes) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    with contextlib.suppress(OSError):  # some network file systems cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _protocol(url: str) -> str:
    return url.partition("://")[0]


def _remotely(
    verb: str, url: str, operation: Callable[..., T], *, if_missing: T | None = None, seconds: float | None = None
) -> T:
    """Runs `operation(file system, path, **time limit)`. The client tries again whatever may pass."""
    import fsspec

    try:
        fs, path = fsspec.url_to_fs(url)
        fs.invalidate_cache()  # other jobs write here too
        return operation(fs, path, **({"timeout": seconds or TRANSFER_SECONDS} if fs.async_impl else {}))
    except ImportError as error:
        extra = _BUCKET_EXTRAS.get(_protocol(url))
        advice = f" (pip install 'coinrun[{extra}]')" if extra else ""
        raise StorageError(f"cannot open {url}: {error}{advice}") from error
    except Exception as error:  # each client has exceptions of its own, with no common base
        if isinstance(error, FileNotFoundError) and if_missing is not None:
            return if_missing
        raise _failure(verb, url, error) from error
