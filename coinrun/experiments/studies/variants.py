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
from typing import Any

from coinrun.errors import SettingsError
from coinrun.experiments.estimates import MAX_VARIANTS
from coinrun.experiments.page import checked_name
from coinrun.settings.constants import parse_options
from coinrun.settings.flags import whole_number
from coinrun.settings.settings import (
    DEFAULTS,
    ENVIRONMENT_GROUPS,
    FLAGS,
    OPTIONS_OF,
    OUR_TRAINER,
    TRAINER_GROUP,
    Settings,
    keywords_in,
    spelling,
)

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
OF_ANY_TRAINER = {
    *keywords_in(*ENVIRONMENT_GROUPS, TRAINER_GROUP, "preset", "total_timesteps", "use_data_augmentation"),
    *("run_id", "save_dir", "resume", "max_minutes", "threads", "allow_code_change", "quiet"),
}
_OWNERS = {"method": "method", "sampler": "level_sampler", "trainer": "trainer"}  # as in --vary trainer.lr=a,b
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


@dataclasses.dataclass(frozen=True, eq=False)
class _Choice:
    name: str
    values: dict[str, Any]
    owner: str | None = None  # the flag whose constants the values are, if they are not settings


def read_variants(
    base: Settings, named: Sequence[str], varied: Sequence[str] | Mapping[str, Any], parse: ParseFlags
) -> list[tuple[Variant, Settings]]:
    """Each named variant, crossed with each value of each varied flag. With neither, there is one, with no name."""
    axes = [[_named_choice(text, parse) for text in named]] if named else []
    lists = varied.items() if isinstance(varied, Mapping) else [text.partition("=")[::2] for text in varied]
    axes += [_varied_choices(flag.strip().lstrip("-"), values, base) for flag, values in lists]
    _check_axes(axes)
    variants: list[tuple[Variant, Settings]] = []
    for combination in dict.fromkeys(_in_effect(base, choices) for choices in itertools.product(*axes)):
        settings = _varied(base, combination) if axes else base
        changes = {key: getattr(settings, key) for key in FLAGS if getattr(settings, key) != getattr(base, key)}
        name = ", ".join(choice.name for choice in combination)
        variants.append((Variant(name, len(variants), changes), settings))
    for owner in {choice.owner for axis in axes for choice in axis if choice.owner}:
        if all(getattr(settings, owner) == DEFAULTS[owner] for _, settings in variants):
            raise SettingsError(f"--vary names a hyperparameter of {spelling(owner)}, so some variant needs that flag")
    for (one, _), (other, _) in itertools.combinations(variants, 2):
        if one.changes == other.changes:
            raise SettingsError(f"the variants {one.name!r} and {other.name!r} have the same settings")
        if one.name == other.name:
            raise SettingsError(f"two variants are called {one.name!r}")
    return variants


def _settings_named(choices: Sequence[_Choice]) -> dict[str, Any]:
    return {keyword: value for choice in choices if not choice.owner for keyword, value in choice.values.items()}


def _in_effect(base: Settings, choices: Sequence[_Choice]) -> tuple[_Choice, ...]:
    """A variant without a method, sampler or trainer is run once, however that one's constants are varied."""
    named = vars(base) | _settings_named(choices)
    return tuple(choice for choice in choices if not choice.owner or named[choice.owner] != DEFAULTS[choice.owner])


def _varied(base: Settings, choices: Sequence[_Choice]) -> Settings:
    values = _settings_named(choices)
    for owner, options in OPTIONS_OF.items():
        # Constants that the study gives without their owner are meant for each that its variants name.
        if getattr(base, options) and getattr(base, owner) == DEFAULTS[owner]:
            is_named = values.get(owner, DEFAULTS[owner]) != DEFAULTS[owner]
            values.setdefault(options, getattr(base, options) if is_named else None)
        elif values.get(options) and values.get(owner, getattr(base, owner)) == getattr(base, owner):
            values[options] = parse_options(getattr(base, options)) | parse_options(values[options], spelling(options))
    settings = base.replace(**values)
    for choice in choices:
        if options := OPTIONS_OF.get(choice.owner or "", ""):
            settings = settings.replace(**{options: parse_options(getattr(settings, options)) | choice.values})
    return settings


def _check_axes(axes: list[list[_Choice]]) -> None:
    if (count := math.prod(map(len, axes))) > MAX_VARIANTS:
        raise SettingsError(f"a figure has room for {MAX_VARIANTS} variants, not {count:,}")
    keywords = [
        {f"{choice.owner}.{name}" if choice.owner else spelling(name) for choice in axis for name in choice.values}
        for axis in axes
    ]
    for one, other in itertools.combinations(keywords, 2):
        if twice := one & other:
            raise SettingsError(f"{min(twice)} is varied twice: give all of its values in one place")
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


def _varied_choices(flag: str, given: Any, base: Settings) -> list[_Choice]:
    """`given` holds the values, or is their text with commas between."""
    if isinstance(given, str):
        try:
            given = [word.strip() for word in next(csv.reader([given], skipinitialspace=True, strict=True))]
        except csv.Error as error:
            raise SettingsError(f"--vary {flag}: {error}; a value with commas goes whole in double quotes") from None
    values = list(given) if isinstance(given, Iterable) else [given]
    if not values or "" in values:
        raise SettingsError(f"--vary {flag} takes FLAG=a,b,... with no empty value, such as l2-weight=0,1e-4")
    keyword, (prefix, dot, constant) = _keyword(flag), flag.rpartition(".")
    if dot and prefix not in _OWNERS:
        raise SettingsError(
            f"--vary takes a flag, or a hyperparameter such as {', '.join(f'{it}.NAME' for it in _OWNERS)}"
        )
    if dot or (base.trainer != OUR_TRAINER and keyword not in {*OF_ANY_TRAINER, *NOT_FOR_A_STUDY}):
        return [_Choice(f"{flag}={each}", _constant(constant, each), _OWNERS[prefix or "trainer"]) for each in values]
    if keyword is None:
        raise SettingsError(
            f"--vary: there is no flag --{flag}; `coinrun train --help` lists them, and "
            f"trainer.{flag} "
            "would name an option of your trainer"
        )
    _require_variable(keyword)
    return [
        _Choice(f"{flag}={each}", {} if each == _UNCHANGED else {keyword: _value(keyword, each)}) for each in values
    ]


def _constant(name: str, value: Any) -> dict[str, Any]:
    if value == _UNCHANGED:
        return {}
    is_text = isinstance(value, str) and "," not in value
    return parse_options(f"{name}={value}", "--vary") if is_text else {name: value}


def _keyword(name: str) -> str | None:
    for keyword, flag in FLAGS.items():
        if name in (keyword, spelling(keyword).lstrip("-"), flag.short and flag.short.lstrip("-")):
            return keyword
    return None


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
