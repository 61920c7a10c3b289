"""Which pictures a level may be dressed in. Looks never change its layout or rewards."""

import dataclasses
import numbers
from collections.abc import Collection
from typing import Any

from coinrun.env.checks import brief, whole_numbers
from coinrun.env.levels.seed_lists import parse_numbers
from coinrun.errors import SettingsError

COUNTS = {"players": 5, "grounds": 6, "backgrounds": 34, "walkers": 9}


@dataclasses.dataclass(frozen=True)
class Looks:
    """The sprites and backgrounds that levels may use, for the environments' option `looks`.

    Looks never change a level's layout or rewards. Each argument is a number, a collection of numbers, or None to allow
    all of them. Saws and flying monsters have only one look.

    Args:
        players: The allowed player sprites, from 0 to 4.
        grounds: The allowed ground textures, from 0 to 5.
        backgrounds: The allowed backgrounds, from 0 to 33.
        walkers: The allowed sprites of walking monsters, from 0 to 8.

    Example:
        import coinrun

        env = coinrun.Env(looks=coinrun.Looks(players=0, backgrounds=range(10)))
        observation, info = env.reset(seed=0)
    """

    players: Collection[int] | int | None = None
    grounds: Collection[int] | int | None = None
    backgrounds: Collection[int] | int | None = None
    walkers: Collection[int] | int | None = None

    def __post_init__(self) -> None:
        for kind, count in COUNTS.items():
            given = getattr(self, kind)
            listed = range(count) if given is None else [given] if isinstance(given, numbers.Integral) else given
            allowed = set(whole_numbers(f"the looks of {kind}", listed, count - 1).tolist())
            if not allowed:
                raise SettingsError(f"the looks of {kind} must hold at least one number")
            object.__setattr__(self, kind, tuple(sorted(allowed)))


def _split(held_out: bool) -> Looks:
    """Every third look is held out. Packs keep like backgrounds together, so both sides get some of each theme."""
    return Looks(**{kind: [n for n in range(count) if (n % 3 == 2) == held_out] for kind, count in COUNTS.items()})


_NAMED = {"all": Looks(), "train": _split(held_out=False), "test": _split(held_out=True)}


def parse_looks(looks: Any) -> Looks:
    if looks is None or isinstance(looks, Looks):
        return looks or _NAMED["all"]
    advice = f"looks must be all, train, test, or a choice of {', '.join(COUNTS)} such as 'players=0,1;backgrounds=0-9'"
    if not isinstance(looks, str):
        raise SettingsError(f"{advice}, not {brief(looks)}")
    if looks.strip() in _NAMED:
        return _NAMED[looks.strip()]
    chosen: dict[str, list[int]] = {}
    for part in looks.strip("; ").split(";"):
        kind, _, listed = (text.strip() for text in part.partition("="))
        if kind not in COUNTS or kind in chosen:
            raise SettingsError(f"{advice}, not {brief(looks)}")
        chosen[kind] = parse_numbers(listed, f"the looks of {kind}")
    return Looks(**chosen)
