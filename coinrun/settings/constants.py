"""The constants of a method, a sampler or a trainer as text: `weight=0.1,pad=12`."""

import ast
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from coinrun.errors import SettingsError

PLAIN = (bool, int, float, str)

T = TypeVar("T")


def parse_options(text: str | None, flag: str = "options") -> dict[str, Any]:
    """A value that is no Python number or truth value is text."""
    options: dict[str, Any] = {}
    for pair in filter(str.strip, (text or "").split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        name = name.replace("-", "_")
        if not name.isidentifier() or not value or name in options:
            raise SettingsError(f"{flag} must look like weight=0.1,pad=12, each name once, not {text!r}")
        options[name] = _value(value)
    return options


def spell_options(options: Mapping[str, Any]) -> str | None:
    """The same text for the same constants, however they were typed."""
    texts = {name: str(value).replace(",", ";") for name, value in options.items()}
    return ",".join(f"{name}={texts[name] or repr('')}" for name in sorted(texts)) or None


def exactly_spelled(options: Mapping[str, Any], flag: str) -> str | None:
    """It refuses a value that would come back as another."""
    for name, value in options.items():
        if parse_options(spell_options({name: value}), flag) != {str(name).replace("-", "_"): value}:
            raise SettingsError(f"{flag} can hold only numbers, booleans and text without commas, not {name}={value!r}")
    return spell_options({name.replace("-", "_"): value for name, value in options.items()})


def constructed(kind: Callable[..., T], name: str, flag: str, text: str | None) -> T:
    """An instance, with the constants of `flag` as its constructor's arguments."""
    options, signature = parse_options(text, flag), inspect.signature(kind)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise SettingsError(f"{flag}: {name} {error}; its options are {known}") from None
    for option in options.keys() & signature.parameters.keys():
        parameter, value = signature.parameters[option], options[option]
        if isinstance(parameter.default, int | float) and isinstance(value, str):
            raise SettingsError(f"{flag}: {option} must be a number, not {value!r}")
        if parameter.annotation is int and isinstance(value, float) and value.is_integer():  # as in 1e3
            options[option] = int(value)
    return kind(**options)


def _value(text: str) -> Any:
    try:
        value = ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, bool | int | float) else text
