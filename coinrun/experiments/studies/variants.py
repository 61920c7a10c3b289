"""The variants of a study, from its --variant and --vary flags."""

import argparse
import contextlib
import csv
import dataclasses
import itertools
import math
import re
import shlex
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from coinrun.errors import SettingsError
from coinrun.experiments.estimates import MAX_VARIANTS
from coinrun.experiments.page import checked_name
from coinrun.settings.flags import whole_number
from coinrun.settings.settings import DEFAULTS, FLAGS, OPTIONS_OF, Settings, spelling

NOT_FOR_A_STUDY = ("num_levels", "levels", "restore_id", "train_eval", "test_eval", "rep")
_OF_THE_WHOLE_STUDY = (
    "run_id",
    "save_dir",
    "log_dir",
    "resume",
    "stop_after",
    "max_minutes",
    "threads",
    "allow_code_change",
    "quiet",
)
_INSTEAD = {"num_levels": "--sizes", "levels": "--sizes", "seed": "--seeds"}
_UNCHANGED = "default"
_SWITCH_VALUES = {"0": False, "false": False, "1": True, "true": True}
_READERS: dict[type, Callable[[str], Any]] = {
    int: whole_number,
    float: float,
    bool: lambda word: _SWITCH_VALUES[word.lower()],
}
_READABLE_LETTERS = 60

ParseFlags = Callable[[list[str]], dict[str, Any]]  # a command line -> the settings that it gives


@dataclasses.dataclass(frozen=True)
class Variant:
    name: str = ""  # as the user gave it
    position: int = 0
    changes: dict[str, Any] = dataclasses.field(default_factory=dict)  # from the settings of the study as a whole

    @property
    def prefix(self) -> str:
        """Of its files. Only its changes count, so it keeps its cells when renamed, moved or spelled another way."""
        if not self.changes:
            return ""
        exact = repr(sorted(self.changes.items()))
        readable = "_".join(re.findall(r"[A-Za-z0-9.]+", exact))[:_READABLE_LETTERS]
        return f"{readable}_{zlib.crc32(exact.encode()):08x}_"


class _Choice(NamedTuple):
    name: str
    values: dict[str, Any]


def read_variants(
    base: Settings, named: Sequence[str], varied: Sequence[str] | Mapping[str, Any], parse: ParseFlags
) -> list[tuple[Variant, Settings]]:
    """Each named variant, crossed with each value of each varied flag. With neither, there is one, with no name."""
    axes = [[_named_choice(text, parse) for text in named]] if named else []
    lists = varied.items() if isinstance(varied, Mapping) else [text.partition("=")[::2] for text in varied]
    axes += [_varied_choices(flag.strip().lstrip("-"), values) for flag, values in lists]
    _check_axes(axes)
    variants = []
    for position, choices in enumerate(itertools.product(*axes)):
        values = {keyword: value for choice in choices for keyword, value in choice.values.items()}
        settings = _varied(base, values) if axes else base
        changes = {key: getattr(settings, key) for key in FLAGS if getattr(settings, key) != getattr(base, key)}
        variants.append((Variant(", ".join(choice.name for choice in choices), position, changes), settings))
    for (one, _), (other, _) in itertools.combinations(variants, 2):
        if one.changes == other.changes:
            raise SettingsError(f"the variants {one.name!r} and {other.name!r} have the same settings")
        if one.name == other.name:
            raise SettingsError(f"two variants are called {one.name!r}")
    return variants


def _varied(base: Settings, values: dict[str, Any]) -> Settings:
    """Constants that the study gives without their method or sampler are meant for each that its variants name."""
    for owner, options in OPTIONS_OF.items():
        if getattr(base, options) and getattr(base, owner) == DEFAULTS[owner]:
            is_named = values.get(owner, DEFAULTS[owner]) != DEFAULTS[owner]
            values = {options: getattr(base, options) if is_named else None} | values
    return base.replace(**values)


def _check_axes(axes: list[list[_Choice]]) -> None:
    if (count := math.prod(map(len, axes))) > MAX_VARIANTS:
        raise SettingsError(f"a figure has room for {MAX_VARIANTS} variants, not {count:,}")
    keywords = [{keyword for choice in axis for keyword in choice.values} for axis in axes]
    for one, other in itertools.combinations(keywords, 2):
        if twice := one & other:
            raise SettingsError(f"{spelling(min(twice))} is varied twice: give all of its values in one place")
    for choice in itertools.chain(*axes):
        checked_name(choice.name)


def named_flags(flag: str, example: str, text: str, parse: ParseFlags) -> tuple[str, dict[str, Any]]:
    """The flags begin at the first = that a hyphen, or nothing, follows. So a name may hold = too."""
    match = re.fullmatch(r"\s*(\S.*?)\s*=\s*(-.*|)", text, re.DOTALL)
    if not match:
        raise SettingsError(f"{flag} takes NAME=FLAGS, such as {example}, not {text!r}")
    name, flags = match.groups()
    try:
        return checked_name(name), parse(shlex.split(flags))
    except ValueError as error:
        raise SettingsError(f"{flag} {name if name.isprintable() else ''}: {error}") from None


def _named_choice(text: str, parse: ParseFlags) -> _Choice:
    choice = _Choice(*named_flags("--variant", "'L2=--l2-weight 1e-4' or 'PPO='", text, parse))
    for keyword in choice.values:
        _require_variable(keyword)
    return choice


def _varied_choices(flag: str, given: Any) -> list[_Choice]:
    """`given` holds the values, or is their text with commas between."""
    if isinstance(given, str):
        try:
            given = [word.strip() for word in next(csv.reader([given], skipinitialspace=True, strict=True))]
        except csv.Error as error:
            raise SettingsError(f"--vary {flag}: {error}; a value with commas goes whole in double quotes") from None
    values = list(given) if isinstance(given, Iterable) else [given]
    if not values or "" in values:
        raise SettingsError(f"--vary {flag} takes FLAG=a,b,... with no empty value, such as l2-weight=0,1e-4")
    keyword = _keyword(flag)
    _require_variable(keyword)
    return [
        _Choice(f"{flag}={each}", {} if each == _UNCHANGED else {keyword: _value(keyword, each)}) for each in values
    ]


def _keyword(name: str) -> str:
    for keyword, flag in FLAGS.items():
        if name in (keyword, spelling(keyword).lstrip("-"), flag.short and flag.short.lstrip("-")):
            return keyword
    raise SettingsError(f"--vary: there is no flag --{name}; `coinrun train --help` lists them")


def _require_variable(keyword: str) -> None:
    if keyword in _INSTEAD:
        raise SettingsError(f"a study varies {spelling(keyword)} through {_INSTEAD[keyword]}")
    if keyword in (*NOT_FOR_A_STUDY, *_OF_THE_WHOLE_STUDY):
        raise SettingsError(f"{spelling(keyword)} cannot differ between the variants of a study")


def _value(keyword: str, value: Any) -> Any:
    flag = FLAGS[keyword]
    if isinstance(value, str):
        if flag.kind is int and len(value) > 1 and value.startswith("0"):
            raise SettingsError(f"commas go between values, so write {spelling(keyword)} without thousands separators")
        with contextlib.suppress(ValueError, KeyError, argparse.ArgumentTypeError):  # the check says what was expected
            value = _READERS.get(flag.kind, str)(value)
    return flag.checked(keyword, value)
