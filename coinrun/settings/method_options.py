"""A method's constants as text: `weight=0.1,pad=12`."""

import ast
from collections.abc import Mapping
from typing import Any

from coinrun.errors import SettingsError

PLAIN = (bool, int, float, str)


def parse_options(text: str | None) -> dict[str, Any]:
    """A value that is no Python number or truth value is text."""
    options: dict[str, Any] = {}
    for pair in filter(str.strip, (text or "").split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        name = name.replace("-", "_")
        if not name.isidentifier() or not value or name in options:
            raise SettingsError(f"--method-options must look like weight=0.1,pad=12, each name once, not {text!r}")
        options[name] = _value(value)
    return options


def spell_options(options: Mapping[str, Any]) -> str | None:
    """The same text for the same constants, however they were typed."""
    texts = {name: str(value).replace(",", ";") for name, value in options.items()}
    return ",".join(f"{name}={texts[name] or repr('')}" for name in sorted(texts)) or None


def _value(text: str) -> Any:
    try:
        value = ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, bool | int | float) else text
