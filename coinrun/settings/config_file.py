"""Settings as a TOML file, which each run writes so that it can be repeated."""

from collections.abc import Mapping
from typing import Any

from coinrun import files
from coinrun.errors import SettingsError
from coinrun.settings.upgrades import upgraded
from coinrun.settings.user_code import CODE_PARTS

FORMAT = 2  # in 1, samplers had other constants
_PYTHON = "python"  # the table that names what a program passed to `train`


def encode_config(values: Mapping[str, Any], from_python: Mapping[str, str]) -> bytes:
    import tomli_w

    contents = {"format": FORMAT} | {keyword: value for keyword, value in values.items() if value is not None}
    return tomli_w.dumps(contents | ({_PYTHON: from_python} if from_python else {}), multiline_strings=True).encode()


def read_config(url: str) -> tuple[dict[str, Any], dict[str, str]]:
    """The file's keywords, and the names of what only a program can pass."""
    import tomli

    try:
        contents = tomli.loads(files.read(url).decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{url} is not TOML in UTF-8: {error}") from None
    if (version := contents.pop("format", FORMAT)) not in range(1, FORMAT + 1):
        raise SettingsError(f"{url} has format {version!r}, and this release reads up to {FORMAT}")
    from_python = contents.pop(_PYTHON, {})
    values = {keyword.replace("-", "_"): value for keyword, value in contents.items()}
    if len(values) < len(contents):
        raise SettingsError(f"{url} gives a setting twice, once with hyphens and once with underscores")
    if not isinstance(from_python, dict):
        raise SettingsError(f"{url}: {_PYTHON} must be a table")
    tables = {name: list(table) for name, table in values.items() if isinstance(table, dict)}
    tables[_PYTHON] = [key for key in from_python if key not in CODE_PARTS]
    for name, keys in tables.items():
        if keys:
            raise SettingsError(f"{url} has {keys[0]!r} under the table [{name}]: settings go above any table")
    return upgraded(values) if version == 1 else values, from_python
