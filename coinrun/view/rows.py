"""A header or a result, as rows of a name and a text."""

from collections.abc import Mapping


def show_rows(rows: Mapping[str, str]) -> None:
    width = max(map(len, rows))
    print("\n".join(f"{name:<{width}}  {text}" for name, text in rows.items()), flush=True)
