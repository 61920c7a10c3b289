"""Reads a .level file, or a folder of them."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from coinrun.env.levels.level import Level
from coinrun.env.levels.level_text import MAX_LETTERS
from coinrun.env.levels.soundness import MAX_NAME_LETTERS
from coinrun.env.levels.written import MAX_WRITTEN, LevelId
from coinrun.errors import SettingsError

SUFFIX = ".level"


def holds_levels(path: Path) -> bool:
    """Whether it is a folder with a .level file somewhere in it."""
    try:
        return path.is_dir() and any(_level_files_in(path, set()))
    except OSError:
        return False


def read_level_files(path: Path) -> list[int]:
    """A folder's, with its subfolders', in the order of their paths. A level with no name takes its file's."""
    try:
        if is_level_file(path.name) and not path.is_dir():
            return [LevelId(_read(path))]
        paths = list(itertools.islice(_level_files_in(path, set()), MAX_WRITTEN + 1))
        if not 1 <= len(paths) <= MAX_WRITTEN:
            found = "more" if paths else 0
            raise SettingsError(f"the folder {path} must hold from 1 to {MAX_WRITTEN:,} {SUFFIX} files, not {found}")
        return [LevelId(_read(each)) for each in paths]
    except OSError as error:
        raise SettingsError(f"the levels in {error.filename} cannot be read: {error.strerror}") from None


def is_level_file(name: str) -> bool:
    """Notepad adds .txt."""
    return name.lower().removesuffix(".txt").endswith(SUFFIX)


def _level_files_in(folder: Path, visited: set[str]) -> Iterator[Path]:
    """Hidden folders hold stale copies, as Jupyter's does, and macOS leaves hidden twins on other disks."""
    visited.add(os.path.realpath(folder))  # a link may lead back
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if is_level_file(path.name) and not path.name.startswith("._"):
                yield path
        elif not path.name.startswith(".") and os.path.realpath(path) not in visited:
            yield from _level_files_in(path, visited)


def _read(path: Path) -> Level:
    try:
        with path.open(encoding="utf-8") as file:
            name = path.name[: path.name.lower().rindex(SUFFIX)]
            return Level.from_text(file.read(MAX_LETTERS + 1), name[:MAX_NAME_LETTERS].strip())
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as plain text in UTF-8") from None
    except SettingsError as error:
        raise SettingsError(f"{path}, {error}") from None
