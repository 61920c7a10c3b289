"""An output replaces only a file of its own kind, so that a slip in its name loses no checkpoint, level or note."""

import re

from coinrun.errors import StorageError
from coinrun.storage import files

# What each kind is called, and how such a file begins.
_KINDS = {
    "score": ("a score", rb'\s*\{.*"(per_episode|skills)"\s*:'),
    "png": ("a PNG picture", rb"\x89PNG"),
    "gif": ("a GIF", rb"GIF8"),
    "mp4": ("an mp4 video", rb"....ftyp"),
    "keras": ("a Keras model", rb"PK.*model\.weights"),
    "onnx": ("an ONNX model", rb"\x08"),  # the tag of its first field
}


def require_replaceable(url: str, kind: str) -> None:
    """Fails now, not after the work, if the file holds something else or cannot be written."""
    name, beginning = _KINDS[kind]
    if files.is_file(url) and (held := files.read(url)) and not re.match(beginning, held, re.DOTALL):
        raise StorageError(f"{url} exists and is not {name}, so it is left as it is: name another file")
    files.require_writable(url)
