"""The kinds of observation. A new one is a row here, and a file in cpp/render that writes it."""

from typing import NamedTuple


class Observation(NamedTuple):
    subject: str | None = None  # the engine's name for these symbols; a picture has none
    shape: tuple[int, ...] = ()  # a picture's follows from `obs_size`


OBSERVATIONS = {
    "pixels": Observation(),
    "symbolic": Observation("SYMBOLS", (13, 13, 13)),
    "centred": Observation("CENTRED", (8 * 15 * 12 + 6,)),
}
UNDRAWN = "symbolic"  # for games that nobody looks at: it needs no art
