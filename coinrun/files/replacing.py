"""What an output may replace: only an earlier output of its own kind, so that a slip in a name loses nothing."""

import hashlib
import re
from collections.abc import Sequence

from coinrun import files
from coinrun.errors import SettingsError, StorageError

FIGURE_FORMATS = ("png", "pdf", "svg")
VIDEO_FORMATS = ("mp4", "gif")
SHEET_MARK = b"Software\0coinrun levels"  # a PNG's text chunk
VIDEO_MARK = b"\0\0\0\x0ffreeCoinRun"  # a box that mp4 players skip; a GIF's stop before it
# What each kind is called, and a pattern that only our own files of that kind hold.
_KINDS = {
    "score": ("a score", rb'\A\s*\{.*"(per_episode|skills)"\s*:'),
    "sheet": ("a sheet of levels", SHEET_MARK),
    "video": ("a video", VIDEO_MARK),
    "html": ("a page", rb"\A<!doctype html>.*<title>CoinRun inspector</title>"),
    "keras": ("a Keras model", rb"\APK.*coinrun\.json"),
    "onnx": ("an ONNX model", rb"\A\x08.*coinrun\.Env\("),
}


def file_format(url: str, formats: Sequence[str]) -> str:
    for name in formats:
        if url.lower().endswith(f".{name}"):
            return name
    raise SettingsError(f"the file's name must end in {' or '.join(f'.{name}' for name in formats)}, not {url!r}")


def require_replaceable(url: str, kind: str) -> None:
    """Fails now, not after the work, if the file holds something else or cannot be written."""
    name, pattern = _KINDS[kind]
    if (held := _held(url)) and not re.search(pattern, held, re.DOTALL):
        raise StorageError(f"{url} is not {name} that CoinRun wrote, so it is left as it is: name another file")
    files.require_writable(url)


class FigureFiles:
    """A figure and its tables. People edit those, so a hidden file lists the digest of each as it was written."""

    def __init__(self, url: str, with_seeds: bool = False) -> None:
        self.format = file_format(url, FIGURE_FORMATS)
        stem = url.rpartition(".")[0]
        folder, slash, name = stem.rpartition("/")
        self.urls = (url, f"{stem}.md", f"{stem}.csv", *[f"{stem}_seeds.csv"] * with_seeds)
        self._list_url = f"{folder}{slash}.{name}.coinrun-digests"

    def require_free(self) -> None:
        ours = _held(self._list_url).split()
        if others := [url for url in self.urls if (held := _held(url)) and _digest(held) not in ours]:
            raise StorageError(
                f"will not replace {', '.join(others)}, which may hold your own work: give another --out, or move "
                f"{'them' if len(others) > 1 else 'it'} away"
            )

    def write(self, *contents: bytes) -> None:
        """In the order of `urls`."""
        self.require_free()
        # The list goes first, so that a job which is killed here leaves no file that seems to be the user's.
        digests = {*_held(self._list_url).split(), *map(_digest, contents)}
        files.write(self._list_url, b"\n".join(sorted(digests)))
        for url, data in zip(self.urls, contents, strict=True):
            files.write(url, data)


def _held(url: str) -> bytes:
    return files.read(url) if files.is_file(url) else b""


def _digest(contents: bytes) -> bytes:
    return hashlib.sha256(contents).hexdigest()[:16].encode()
