"""JSON that may have come from anyone."""

import json
from typing import Any

MAX_DEPTH = 32


def parse_json(data: str | bytes) -> Any:
    """As `json.loads`, but every fault is a ValueError, and the result is shallow enough to compare and print."""
    too_deep = ValueError(f"it is nested more than {MAX_DEPTH} deep")
    try:
        value = json.loads(data)
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [item for outer in level if isinstance(outer, dict | list) for item in _items(outer)]
    if level:
        raise too_deep
    return value


def _items(outer: dict[str, Any] | list[Any]) -> Any:
    return outer.values() if isinstance(outer, dict) else outer
