"""Reads a .level file, or a folder of them."""

from pathlib import Path

from coinrun.env.levels.level import Level
from coinrun.env.levels.level_text import MAX_LETTERS
from coinrun.env.levels.soundness import MAX_NAME_LETTERS
from coinrun.env.levels.written import MAX_WRITTEN, LevelId
from coinrun.errors import SettingsError

SUFFIX = ".level"


def holds_levels(path: Path) -> bool:
    return path.is_dir() or _is_level_file(path)


def read_level_files(path: Path) -> list[int]:
    """A folder's in the order of their names. A level with no name of its own takes its file's."""
    try:
        paths = sorted(filter(_is_level_file, path.iterdir())) if path.is_dir() else [path]
        if not 1 <= len(paths) <= MAX_WRITTEN:
            raise SettingsError(
                f"the folder {path} must hold from 1 to {MAX_WRITTEN:,} {SUFFIX} files, not {len(paths):,}"
            )
        return [LevelId(_read(each)) for each in paths]
    except OSError as error:
        raise SettingsError(f"the levels in {error.filename} cannot be read: {error.strerror}") from None


def _is_level_file(path: Path) -> bool:
    """Notepad adds .txt, and macOS leaves hidden twins on other disks."""
    return path.name.lower().removesuffix(".txt").endswith(SUFFIX) and not path.name.startswith("._")


def _read(path: Path) -> Level:
    try:
        with path.open(encoding="utf-8") as file:
            name = path.name[: path.name.lower().rindex(SUFFIX)]
            return Level.from_text(file.read(MAX_LETTERS + 1), name[:MAX_NAME_LETTERS].strip())
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as plain text in UTF-8") from None
    except SettingsError as error:
        raise SettingsError(f"{path}, {error}") from None
