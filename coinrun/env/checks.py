"""Turns what a caller passed into plain values, or says what was expected and what arrived."""

import numbers
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from coinrun.errors import SettingsError


class UnknownKeywordError(SettingsError, TypeError):
    """Libraries such as TorchRL probe for a keyword, and know its absence by Python's own error and words."""


def known_keywords(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        lacking = f"there is no option {unknown[0]!r} (unexpected keyword argument {unknown[0]!r})"
        raise UnknownKeywordError(f"{lacking}; the options are {', '.join(known)}")


def known_reset_options(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise SettingsError(f"reset has no option {unknown[0]!r}; its options are {', '.join(known)}")


def brief(value: object) -> str:
    """A short form on one line."""
    return " ".join(reprlib.repr(value).split())


def real_number(name: str, value: Any, least: float, most: float) -> float:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not least <= value <= most:
        raise SettingsError(f"{name} must be a number from {least:,} to {most:,}, not {brief(value)}")
    return float(value)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    if not whole or not least <= int(value) <= most:
        raise SettingsError(f"{name} must be a whole number from {least:,} to {most:,}, not {brief(value)}")
    return int(value)


def whole_numbers(name: str, values: Any, most: int, dtype: type = np.int64) -> np.ndarray:
    """A new flat array of numbers from 0 to `most`."""
    flat = getattr(values, "ndim", 1) == 1
    if isinstance(values, str | bytes) or not isinstance(values, Collection) or not flat:
        raise SettingsError(f"{name} must be a list of whole numbers, not {brief(values)}")
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        if not values.size or (values.min() >= 0 and int(values.max()) <= most):
            return values.astype(dtype)
    elif all(type(value) is int and 0 <= value <= most for value in values):
        return np.fromiter(values, dtype)
    return np.array([whole_number(f"each of {name}", value, 0, most) for value in values], dtype)


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise SettingsError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {brief(value)}")
    return value
