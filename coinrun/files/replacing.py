"""The kinds of output. Each replaces only a file of its own kind, so a slip in a name loses nothing."""

import re
from collections.abc import Sequence

from coinrun import files
from coinrun.errors import SettingsError, StorageError

# What each kind is called, and how such a file begins.
_KINDS = {
    "score": ("a score", rb'\s*\{.*"(per_episode|skills)"\s*:'),
    "png": ("a PNG picture", rb"\x89PNG"),
    "gif": ("a GIF", rb"GIF8"),
    "mp4": ("an mp4 video", rb"....ftyp"),
    "html": ("a page of `coinrun inspect`", rb"<!doctype html>.*<title>CoinRun inspector</title>"),
    "keras": ("a Keras model", rb"PK.*model\.weights"),
    "onnx": ("an ONNX model", rb"\x08"),  # the tag of its first field
}


FIGURE_FORMATS = ("png", "pdf", "svg")
VIDEO_FORMATS = ("mp4", "gif")


def file_format(url: str, formats: Sequence[str]) -> str:
    for name in formats:
        if url.lower().endswith(f".{name}"):
            return name
    raise SettingsError(f"the file's name must end in {' or '.join(f'.{name}' for name in formats)}, not {url!r}")


def require_replaceable(url: str, kind: str) -> None:
    """Fails now, not after the work, if the file holds something else or cannot be written."""
    name, beginning = _KINDS[kind]
    if files.is_file(url) and (held := files.read(url)) and not re.match(beginning, held, re.DOTALL):
        raise StorageError(f"{url} exists and is not {name}, so it is left as it is: name another file")
    files.require_writable(url)
