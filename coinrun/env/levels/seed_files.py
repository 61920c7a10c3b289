"""Reads a UTF-8 file of levels, in one of two forms. Anything else is refused.

A table has a header of several names between commas, semicolons, tabs or bars, and is read as CSV. Its seeds are in
the column `level_seed`, or else in the only one named `seed`, `level` or `level_id`. Each row has one seed or range
there. A `#` starts a comment in that column, or on a line that does not reach it. No row may be a total or a mean.

A list has seeds and ranges between commas, semicolons, spaces or lines. It may have a title, `#` comments and one
pair of brackets. Its lines may not look like columns, be numbered, or hold only a number such as `1,234`.

In either form, a seed's place may be taken by the path of a .level file, or of a folder with a `/` at its end. Paths
start from the file's own folder, and share no line of a list with seeds.
"""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coinrun.env.checks import brief
from coinrun.env.levels.level_files import holds_levels, is_level_file, read_level_files
from coinrun.env.levels.seed_lists import DASH, GROUPED, MAX_LISTED, MAX_SEED, parse_numbers, words
from coinrun.env.levels.written import MAX_WRITTEN
from coinrun.errors import SettingsError

MAX_FILE_BYTES = 32 * 2**20
MAX_LINES = 2 * MAX_LISTED

_DELIMITERS = ",;\t|"
_NAME = re.compile(r"(?P<certain>level[ _-]?seeds?):?|seeds?:?|levels?([ _-]?ids?)?:?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's #N/A or #REF!
_LETTER = re.compile(r"[^\W\d_eE]")  # an e may belong to a number
_VALUE = re.compile(r"\d|#|\bnan\b|\bn/a\b|\w\.[a-z]{2,4}$", re.IGNORECASE)  # or a file's name
_SUMMARY = re.compile(r"(grand |sub)?totals?( ?\(.*\))?:?|(sum|mean|average|avg|median|count):?", re.IGNORECASE)
_NAMES_A_PATH = re.compile(r"""(\.level(\.txt)?|\w[/\\])(?=$|[\s,;|"'\])}])""", re.IGNORECASE)
_ITEM = re.compile(r"\"([^\"]+)\"|'([^']+)'|([^\s,;|\[\]\"']+)")

_Entries = Iterator[tuple[int, str]]  # a line's number, from 1, and its seeds or paths as text


class _Header(NamedTuple):
    number: int
    delimiter: str
    names: list[str]


class _LineError(Exception):
    """Takes the line's number and what is wrong with it."""


def read_seed_file(path: Path) -> list[int]:
    lines = _read_lines(path)
    seeds: list[int] = []
    try:
        header = _find_header(lines)
        _refuse_bare_folders(lines, header, path.parent)
        entries = _table_entries(lines, header) if header and len(header.names) > 1 else _list_entries(lines, header)
        written = 0
        for number, text in entries:
            if _NAMES_A_PATH.search(text):
                levels = _read_paths(number, text, path.parent)
                seeds += levels
                written += len(levels)
                if written > MAX_WRITTEN:
                    raise _LineError(number, f"a level set holds at most {MAX_WRITTEN:,} written levels")
            else:
                seeds += parse_numbers(text, f"{path}, line {number}", MAX_LISTED - len(seeds))
    except _LineError as error:
        number, problem = error.args
        raise SettingsError(f"{path}, line {number}: {problem}") from None
    return seeds


def _read_paths(number: int, text: str, folder: Path) -> list[int]:
    """A line is one path, which may have spaces, or else several items."""

    def path_of(item: str) -> Path:
        return folder / os.path.expanduser(item.replace("\\", "/"))  # noqa: PTH111 (Path's may raise)

    whole = text.strip(",;| \t")
    items = [whole] if os.path.exists(path_of(whole)) else map("".join, _ITEM.findall(text))  # noqa: PTH110
    levels: list[int] = []
    try:
        for item in items:
            if is_level_file(item) or item.endswith(("/", "\\")):
                levels += read_level_files(path_of(item))
            else:
                raise SettingsError(f"there is no {path_of(whole)}; a line with a path holds only paths")
    except SettingsError as error:
        raise _LineError(number, str(error)) from None
    return levels


def _refuse_bare_folders(lines: list[str], header: _Header | None, folder: Path) -> None:
    """Without its `/`, a folder's name would pass for a title or a seed."""
    beside = {path.name for path in folder.glob("*")}
    for number, line in enumerate(lines, 1):
        text = _without_comment(line).strip()
        may_be_a_folder = (text in beside or "/" in text) and not (header and number == header.number)
        if may_be_a_folder and not _NAMES_A_PATH.search(text) and holds_levels(folder / text):
            raise _LineError(number, f"{text} is also a folder of levels: write '{text}/' for that, or else '{text},'")


def _without_comment(line: str) -> str:
    """A # within a file's name starts none."""
    if "#" not in line:
        return line
    text = re.sub(r"(^|\s)#.*", "", line)
    return text if _NAMES_A_PATH.search(text) else _COMMENT.sub("", line)


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"the levels in {path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as plain text or CSV in UTF-8") from None
    if len(text) > MAX_FILE_BYTES or text.count("\n") > MAX_LINES:
        raise SettingsError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB or {MAX_LINES:,} lines")
    return text.split("\n")


def _find_header(lines: list[str]) -> _Header | None:
    """The first line, above any line of numbers, that has a cell named for seeds or levels."""
    for number, line in enumerate(lines, 1):
        text = _COMMENT.sub("", line)
        if (words(text) and not _LETTER.search(text)) or _NAMES_A_PATH.search(_without_comment(line)):
            break
        for delimiter in _DELIMITERS:
            is_comment = not text.strip() and not line.startswith("#" + delimiter)  # a column may be named #
            names = [] if is_comment else _names(number, line, delimiter)
            if any(_NAME.fullmatch(name) for name in names):
                return _Header(number, delimiter, names)
    return None


def _names(number: int, line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise _LineError(number, str(error)) from None
    return [_COMMENT.sub("", cell).strip() for cell in cells]


def _table_entries(lines: list[str], header: _Header) -> _Entries:
    column, width = _seed_column(header), len(header.names)
    for number, cells in _rows(lines, header):
        is_comment = _COMMENT.match(cells[0]) and not 0 < column < len(cells)  # else a # is just text in another column
        if is_comment:
            continue
        seed = _without_comment(cells[column]).strip() if column < len(cells) else ""
        if column > 0 and _SUMMARY.fullmatch(cells[0]):
            raise _LineError(number, f"the row {cells[0]!r} may sum up the others: remove it, or rename it")
        if not seed or any(cells[width:]):
            raise _LineError(number, f"expected {width} columns, with a seed in column {column + 1}")
        if len(words(seed)) != 1 and not _NAMES_A_PATH.search(seed):
            raise _LineError(number, f"expected one seed or range with no thousands separators, not {brief(seed)}")
        yield number, seed


def _seed_column(header: _Header) -> int:
    matches = {column: match for column, name in enumerate(header.names) if (match := _NAME.fullmatch(name))}
    columns = [column for column, match in matches.items() if match["certain"]] or list(matches)
    if len(columns) > 1:
        names = " and ".join(repr(header.names[column]) for column in columns[:2])
        raise _LineError(header.number, f"two columns could be meant, {names}: name only the right one 'level_seed'")
    return columns[0]


def _rows(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that hold anything. It is strict, or an unclosed quote would swallow the rest."""
    reader = csv.reader(lines[header.number :], delimiter=header.delimiter, skipinitialspace=True, strict=True)
    number = header.number + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
            number = header.number + reader.line_num + 1
    except csv.Error as error:
        raise _LineError(number, f"the row is not valid CSV ({error})") from None


def _list_entries(lines: list[str], header: _Header | None) -> _Entries:
    texts = ((number, _without_comment(line).strip()) for number, line in enumerate(lines, 1))
    entries = [(number, text) for number, text in texts if words(text)]
    if header:
        body = [(number, text) for number, text in entries if number > header.number]
    else:
        has_title = entries and not _VALUE.search(entries[0][1]) and not _NAMES_A_PATH.search(entries[0][1])
        body = entries[1:] if has_title else entries
    numbers = [(number, text) for number, text in body if not _NAMES_A_PATH.search(text)]
    _refuse_numbering(numbers)
    openings = [number for number, text in numbers for _ in re.finditer(r"[\[({]", text)]
    if len(openings) > 1:
        raise _LineError(openings[1], "a second list begins here, and only one flat list can be read")
    if numbers and not openings:
        _refuse_grouped_numbers(numbers, is_alone=len(entries) == 1)
        _refuse_columns(numbers, above=lines[: body[0][0] - 1])
    yield from body


def _refuse_numbering(body: list[tuple[int, str]]) -> None:
    """`1 - 100` is a range, unless `2 - 200` follows."""
    counts = [re.fullmatch(rf"([0-9]{{1,9}})\s+{DASH}\s+[0-9]+", text) for _, text in body]
    if len(body) > 1 and any(
        [count and int(count[1]) for count in counts] == [*range(i, len(body) + i)] for i in (0, 1)
    ):
        raise _LineError(body[0][0], "the list seems to be numbered: leave only the seeds, or write ranges as 1-100")


def _refuse_grouped_numbers(body: list[tuple[int, str]], is_alone: bool) -> None:
    for number, text in body:
        text = text.strip(';|"')
        if not re.fullmatch(GROUPED, text):
            continue
        is_plain_list = is_alone and text[:3].isdigit()  # such as 100,200,300
        if not is_plain_list and len(text) <= len(f"{MAX_SEED:,}"):
            raise _LineError(
                number,
                f"{brief(text)} may be one seed or several; "
                "remove thousands separators, or put each seed on its own line",
            )


def _refuse_columns(body: list[tuple[int, str]], above: list[str]) -> None:
    """Lines that are all as wide as each other, or as a heading of several names, are likelier a table than a list."""
    if any(re.search(rf"{DASH}|,$", text) for _, text in body):
        return
    widths = [len(words(text)) for _, text in body]
    heading = next((line.strip() for line in reversed(above) if line.strip()), "")
    names = words(_COMMENT.sub("", heading.lstrip("#")).lower())  # np.savetxt writes its header as a comment
    has_delimiter = re.search(f"[{_DELIMITERS}]", _COMMENT.sub("", heading))
    names_seeds = len(names) == widths[0] and not {"seed", "level", "level_seed"}.isdisjoint(names)
    is_even = len(widths) > 2 and len(set(widths[1:])) == 1
    if widths[-1] > 1 and (has_delimiter or names_seeds or is_even):
        raise _LineError(
            body[0][0], "there seem to be several columns: head the right one 'seed', or put each seed on its own line"
        )
