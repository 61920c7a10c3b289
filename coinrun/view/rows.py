"""A header or a result, as rows of a name and a text."""

from collections.abc import Mapping


def show_rows(rows: Mapping[str, str]) -> None:
    from rich.console import Console
    from rich.text import Text

    width = max(map(len, rows))
    lines = (Text.assemble((f"{name:<{width}}  ", "bold cyan"), text) for name, text in rows.items())
    Console(soft_wrap=True).print(Text("\n").join(lines))
