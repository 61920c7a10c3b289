"""The kinds of file that the commands can write. It loads quickly, for --help."""

from collections.abc import Sequence

from coinrun.errors import SettingsError

FIGURE_FORMATS = ("png", "pdf", "svg")
VIDEO_FORMATS = ("mp4", "gif")


def file_format(url: str, formats: Sequence[str]) -> str:
    for name in formats:
        if url.lower().endswith(f".{name}"):
            return name
    raise SettingsError(f"the file's name must end in {' or '.join(f'.{name}' for name in formats)}, not {url!r}")
