"""Reads seeds and ranges as people type them."""

import decimal
import re

from coinrun.env.checks import brief
from coinrun.errors import SettingsError

MAX_SEED = 2**32 - 1
MAX_LISTED = 1_000_000

DASH = r"(?:[-\u2010-\u2015\u2212]|\.\.)"
_RANGE = re.compile(rf"([0-9]+){DASH}([0-9]+)")
_SPACED_DASH = re.compile(rf"(?<=[0-9]) ({DASH}) (?=[0-9])")
_NUMBER = re.compile(r"\+?[0-9]{1,20}(\.[0-9]{0,30})?([eE]\+?[0-9]{1,2})?")
_WORD = re.compile(r"[^\s,;|\[\](){}\"']+")
GROUPED = r"[0-9]{1,3}(?:[,.'\u2019 \u00a0\u202f][0-9]{3})+"  # 1,234 may be one seed or two
_NUMBERED = re.compile(r"[\])}]\s*[0-9]|^\s*[0-9]+\.\s+[0-9]+\s*$")  # 1) 100, [1] 100 or 1. 100
_THOUSANDS = re.compile(rf'"{GROUPED}"|(?<![0-9.])[1-9][0-9]{{0,2}}(?:[,\'\s]0[0-9]{{2}}|\.[0-9]{{3}})(?![0-9eE])')


def words(text: str) -> list[str]:
    """What stands between the separators: each should be a number or a range."""
    return _WORD.findall(_SPACED_DASH.sub(r"\1", " ".join(text.split())))


def parse_numbers(text: str, where: str, room: int = MAX_LISTED) -> list[int]:
    """Reads numbers and inclusive ranges, such as `1, 5, 10-20`."""
    if grouped := _THOUSANDS.search(text):
        number = grouped[0].strip('"')
        raise SettingsError(f"{where}: {brief(number)} may be one seed or several; remove thousands separators")
    if _NUMBERED.search(text):
        raise SettingsError(f"{where}: the list seems to be numbered; leave only the seeds")
    numbers: list[int] = []
    for word in words(text):
        ends = _RANGE.fullmatch(word)
        first, last = (_number(end, where) for end in ends.groups()) if ends else [_number(word, where)] * 2
        if last < first:
            raise SettingsError(f"{where}: the range {word} runs backwards")
        if len(numbers) + last - first >= room:
            raise SettingsError(f"{where}: at most {MAX_LISTED:,} seeds can be listed; use num_levels for more")
        numbers.extend(range(first, last + 1))
    return numbers


def _number(word: str, where: str) -> int:
    number = decimal.Decimal(word) if _NUMBER.fullmatch(word) else None
    if number is None or number > MAX_SEED or number % 1:
        raise SettingsError(f"{where}: {brief(word)} is not a whole number from 0 to {MAX_SEED:,}, or a range of them")
    if int(number.as_tuple().exponent) > 0:
        raise SettingsError(f"{where}: {word} may have been rounded; write it in plain digits")
    return int(number)
