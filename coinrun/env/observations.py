"""The kinds of observation. A new one is a row here, and a file in cpp/render that writes it."""

from typing import NamedTuple


class Observation(NamedTuple):
    subject: str | None = None  # the engine's name for these symbols; a picture has none
    shape: tuple[int, ...] = ()  # a picture's follows from `obs_size`


class _Centred(NamedTuple):
    """The layout of cpp/render/centred.cpp: planes of squares, and then some numbers."""

    planes: tuple[str, ...] = ("solid", "crate", "lava", "saw", "leftward", "rightward", "coin", "ladder")
    rows: int = 15
    columns: int = 12
    scalars: int = 6
    on_a_course: tuple[int, int] = (4, 3)  # the player's row and column in a game that runs to the right
    in_the_middle: tuple[int, int] = (7, 5)  # and in the others

    @property
    def squares(self) -> int:
        return self.rows * self.columns


CENTRED = _Centred()
OBSERVATIONS = {
    "pixels": Observation(),
    "symbolic": Observation("SYMBOLS", (13, 13, 13)),
    "centred": Observation("CENTRED", (len(CENTRED.planes) * CENTRED.squares + CENTRED.scalars,)),
}
UNDRAWN = "symbolic"  # for games that nobody looks at: it needs no art
