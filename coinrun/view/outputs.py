"""What the commands can write, and the scores that they can draw. It loads quickly, for --help."""

from collections.abc import Sequence
from typing import NamedTuple

from coinrun.errors import SettingsError

FIGURE_FORMATS = ("png", "svg")
VIDEO_FORMATS = ("mp4", "gif")


class Metric(NamedTuple):
    name: str
    title: str
    summary_key: str  # in the JSON of an evaluation
    form: str


METRICS = {
    "solved": Metric("solved", "levels solved", "solved", "{:.1%}"),
    "return": Metric("return", "mean return", "mean_score", "{:.2f}"),
}


def file_format(url: str, formats: Sequence[str]) -> str:
    for name in formats:
        if url.lower().endswith(f".{name}"):
            return name
    raise SettingsError(f"the file's name must end in {' or '.join(f'.{name}' for name in formats)}, not {url!r}")
