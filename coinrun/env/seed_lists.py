"""Reads lists of seeds as people type them and as spreadsheets and scripts export them."""

import csv
import decimal
import re
from pathlib import Path

from coinrun.env.checks import brief
from coinrun.errors import SettingsError

MAX_SEED = 2**32 - 1
MAX_LISTED = 1_000_000
MAX_FILE_BYTES = 32 * 2**20

_DASH = r"(?:[-\u2010-\u2015\u2212]|\.\.)"
_RANGE = re.compile(rf"([0-9]+){_DASH}([0-9]+)")
_SPACED_DASH = re.compile(rf"(?<=[0-9]) ({_DASH}) (?=[0-9])")
_NUMBER = re.compile(r"\+?[0-9]{1,20}(\.[0-9]{0,30})?([eE]\+?[0-9]{1,2})?")
_WORD = re.compile(r"[^\s,;|\[\](){}\"']+")
_GROUPED = r"[0-9]{1,3}(?:[,.'\u2019 \u00a0\u202f][0-9]{3})+"  # 1,234 may be one seed or two
_THOUSANDS = re.compile(rf'"{_GROUPED}"|(?<![0-9.])[1-9][0-9]{{0,2}}(?:[,\'\s]0[0-9]{{2}}|\.[0-9]{{3}})(?![0-9eE])')
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's #N/A or #REF!
_SEED_COLUMN = re.compile(r"(level[ _-]?)?seeds?:?", re.IGNORECASE)
_LEVEL_COLUMN = re.compile(r"levels?([ _-]?ids?)?:?", re.IGNORECASE)

_Lines = list[tuple[int, str]]  # numbered from 1


def parse_numbers(text: str, where: str, room: int = MAX_LISTED) -> list[int]:
    """Reads numbers and inclusive ranges, such as `1, 5, 10-20`."""
    if grouped := _THOUSANDS.search(text):
        number = grouped[0].strip('"')
        raise SettingsError(f"{where}: {brief(number)} may be one seed or several; remove thousands separators")
    numbers: list[int] = []
    for word in _WORD.finditer(_SPACED_DASH.sub(r"\1", " ".join(text.split()))):
        ends = _RANGE.fullmatch(word[0])
        first, last = (_number(end, where) for end in ends.groups()) if ends else [_number(word[0], where)] * 2
        if last < first:
            raise SettingsError(f"{where}: the range {word[0]} runs backwards")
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


def read_seed_file(path: Path) -> list[int]:
    lines = [(number, _COMMENT.sub("", line)) for number, line in enumerate(_read(path).splitlines(), 1)]
    lines = _without_header([(number, line) for number, line in lines if _WORD.search(line)], path)
    _refuse_lookalike_columns(lines, path)
    seeds: list[int] = []
    for number, line in lines:
        seeds += parse_numbers(line, f"{path}, line {number}", MAX_LISTED - len(seeds))
    return seeds


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"the levels in {path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as plain text or CSV in UTF-8") from None
    if len(text) > MAX_FILE_BYTES:
        raise SettingsError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a file of levels")
    return text


def _without_header(lines: _Lines, path: Path) -> _Lines:
    """Drops titles and a header. Of a table, it keeps the column that is named for seeds or levels."""
    for index, (_, line) in enumerate(lines):
        if not re.search(r"[^\W\d_eE]", line):
            break  # the numbers have begun
        delimiter = max(",;\t|", key=line.count)
        names = _cells(line, delimiter, path)
        for pattern in (_SEED_COLUMN, _LEVEL_COLUMN):
            columns = [column for column, name in enumerate(names) if pattern.fullmatch(name)]
            if len(columns) == 1 and len(names) > 1:
                return [_cell(row, columns[0], len(names), delimiter, path) for row in lines[index + 1 :]]
            if len(columns) == 1:
                return lines[index + 1 :]
    if lines and not re.search(r"(?i)\d|\bnan\b|\bn/a\b|#", lines[0][1]):
        if len(lines) > 1 and len(_WORD.findall(lines[1][1])) > 1 and re.search("[,;\t|]", lines[0][1]):
            raise SettingsError(f"{path} has several columns: name the one to use 'seed'")
        return lines[1:]
    return lines


def _cells(line: str, delimiter: str, path: Path) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error as error:
        raise SettingsError(f"{path} cannot be read as a table: {error}") from None


def _cell(row: tuple[int, str], column: int, columns: int, delimiter: str, path: Path) -> tuple[int, str]:
    number, line = row
    cells = _cells(line, delimiter, path)
    if len(cells) <= column or not cells[column] or any(cells[columns:]):
        raise SettingsError(f"{path}, line {number}: expected {columns} columns, with a seed in column {column + 1}")
    return number, f'"{cells[column]}"'


def _refuse_lookalike_columns(lines: _Lines, path: Path) -> None:
    """Refuses what could be a list of seeds, but is likelier to be something else."""
    if len(lines) < 2:
        return
    if all(re.fullmatch(rf"[0-9]+|{_GROUPED}", line.strip()) for _, line in lines):
        for number, line in lines:
            if not line.strip().isdigit():
                raise SettingsError(
                    f"{path}, line {number}: {brief(line.strip())} may be one seed or several; "
                    "remove thousands separators, or put each seed on its own line"
                )
    rows = [_WORD.findall(line) for _, line in lines]
    even = len(rows) > 2 and len(rows[1]) > 1 and all(len(row) == len(rows[1]) for row in rows[1:])
    if even and not re.search(rf"[\[(]|{_DASH}|\d,\s*$", "\n".join(line for _, line in lines), re.MULTILINE):
        raise SettingsError(f"{path} has several columns: name the one to use 'seed', or put each seed on its own line")
