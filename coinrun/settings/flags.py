"""How a setting is declared: its help, its limits, and what it means for checkpoints and labels."""

import argparse
import dataclasses
import decimal
import enum
import numbers
import os
from collections.abc import Sequence
from typing import Any, Literal

from coinrun.env.levels.level_sets import listed_levels
from coinrun.errors import SettingsError

_LARGEST_EXPONENT = 30  # keeps "1e999999999" from being expanded into digits


class Kept(enum.IntEnum):
    """How long a setting lasts. Each level includes those before it."""

    FOR_THE_CALL = 0  # never taken from a checkpoint
    UNTIL_CHANGED = 1  # --resume takes it unless it is given again
    FOR_THE_RUN = 2  # --resume refuses another value
    WITH_THE_AGENT = 3  # --restore-id takes it too


@dataclasses.dataclass(frozen=True)
class Flag:
    group: str
    help: str
    kind: type  # bool is a switch, and tuple a list of levels
    kept: Kept = Kept.WITH_THE_AGENT
    short: str | None = None
    long: str | None = None  # where it is not the keyword with hyphens
    limits: tuple[float, float] | None = None
    choices: Sequence[object] | None = None
    unlisted: Sequence[object] = ()  # of the choices, those that work but are no longer offered
    metavar: str | None = None
    bare: object = None  # the value of the flag typed alone, if it may be
    is_folder: bool = False  # a checkpoint may travel, so it neither records nor hands on a folder
    shapes_weights: bool = False  # a restored agent cannot take another value
    notable: bool = False  # headers and the labels of scores name any value but the default
    pixels_only: bool = False  # an agent that sees symbols cannot tell its values apart
    in_effect: str | None = None  # the property of `EnvOptions` that says what it comes to, where the game may decide
    decides: Literal["levels", "rules"] | None = None  # if so, it matters even to a player who does not look
    in_condition: bool | None = None  # whether seeds of one experiment agree in it (default: if fixed for the run)

    def __post_init__(self) -> None:
        if self.is_folder:
            object.__setattr__(self, "kept", Kept.FOR_THE_CALL)
        if self.in_condition is None:
            object.__setattr__(self, "in_condition", self.kept >= Kept.FOR_THE_RUN)

    @property
    def offered(self) -> list[str]:
        return [str(choice) for choice in self.choices or () if choice not in self.unlisted]

    def spelling(self, keyword: str) -> str:
        return self.long or "--" + keyword.replace("_", "-")

    def checked(self, keyword: str, value: Any) -> Any:
        """The value as plain data of this flag's kind."""
        name = self.spelling(keyword)
        if self.kind is tuple:
            return listed_levels(value)
        if self.kind is str:
            if not isinstance(value, str | os.PathLike) or value == "":
                raise SettingsError(f"{name} must be some text, not {value!r}")
            value = os.fspath(value)
        else:
            value = _number(name, self.kind, value)
        if self.choices and value not in self.choices:
            raise SettingsError(f"{name} must be one of {', '.join(self.offered)}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise SettingsError(f"{name} must be from {self.limits[0]:,} to {self.limits[1]:,}, not {value!r}")
        return value

    def add_to(self, group: argparse._ActionsContainer, keyword: str, default: object, shown: bool) -> None:
        """Adds the flag so that it appears in the parsed namespace only when it is typed."""
        names = [name for name in (self.short, self.spelling(keyword)) if name]
        options: dict[str, Any] = {"action": "store_true"}
        text = self.help
        if self.kind is not bool:
            choices = self.choices and "{" + ",".join(self.offered) + "}"
            metavar = self.metavar or choices or {int: "N", float: "X"}[self.kind]
            parsers: dict[type, Any] = {int: whole_number, float: float}
            options = {"type": parsers.get(self.kind, str), "metavar": metavar}
            if self.kind is tuple:
                options["nargs"] = "+"
            if self.bare is not None:
                options |= {"nargs": "?", "const": self.bare}
            text = text if default is None else f"{text.partition(' (default: ')[0]} (default: {default})"
        text = text.replace("%", "%%") if shown else argparse.SUPPRESS
        group.add_argument(*names, dest=keyword, default=argparse.SUPPRESS, help=text, **options)


def whole_number(text: str) -> int:
    """Reads 1000000, 1_000_000 or 1e6."""
    try:
        number = decimal.Decimal(text)
        if number.adjusted() <= _LARGEST_EXPONENT and number == int(number):
            return int(number)
    except (ArithmeticError, ValueError):
        pass
    raise argparse.ArgumentTypeError(f"expected a whole number of at most {_LARGEST_EXPONENT} digits, not {text!r}")


def _number(name: str, kind: type, value: Any) -> Any:
    fits = isinstance(value, numbers.Real)
    if fits and kind is not float:
        fits = value in (0, 1) if kind is bool else value % 1 == 0
    if not fits:
        expected = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise SettingsError(f"{name} must be {expected}, not {value!r}")
    return kind(value)
