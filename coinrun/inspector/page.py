"""The page as one HTML text, with its styles and modules inside, to serve or to save."""

import base64
import json
import secrets
from collections.abc import Sequence
from pathlib import Path

from coinrun.errors import SettingsError
from coinrun.inspector.episodes import Inspection, Json

MOST_SHARED_STEPS = 5000  # each takes some 50 KB
_FILES = Path(__file__).with_name("static")


def page(stored: Json | None = None) -> str:
    """`stored` holds the answer to each request, for a page that has no server."""
    modules = {
        path.stem: "data:text/javascript;base64," + base64.b64encode(path.read_bytes()).decode()
        for path in sorted(_FILES.glob("*.js"))
    }
    parts = {
        "NONCE": secrets.token_hex(16),
        "STYLE": (_FILES / "page.css").read_text("utf-8"),
        "MODULES": json.dumps({"imports": modules}),
        "STORED": json.dumps(stored).replace("<", "\\u003c"),  # last, so that nothing in it is replaced
    }
    html = (_FILES / "page.html").read_text("utf-8")
    for name, text in parts.items():
        html = html.replace(f"@{name}@", text)
    return html


def shared_page(inspection: Inspection, indices: Sequence[int]) -> str:
    keys, seats = list(map(str, indices)), range(len(inspection.seats))
    if (steps := sum(len(inspection.trace(key, seat).steps) for key in keys for seat in seats)) > MOST_SHARED_STEPS:
        raise SettingsError(
            f"a page holds {MOST_SHARED_STEPS:,} steps, and these have {steps:,}: choose some by --episode"
        )
    summary = inspection.summary()
    summary["about"]["agent"] = inspection.seats[0].name  # its path is nobody else's business
    stored = {"summary/0": summary | {"cards": [card for card in summary["cards"] if card["key"] in keys]}}
    for key in keys:
        stored[f"thumbnail/{key}"] = inspection.thumbnail(key)
        for seat in seats:
            trace = inspection.trace(key, seat)
            stored[f"details/{key}/{seat}"] = inspection.details(key, seat)
            stored[f"chance/{key}/{seat}"] = {"step": trace.last_chance()}
            for step in range(len(trace.steps) + 1):
                stored[f"moment/{key}/{seat}/{step}/value"] = inspection.moment(key, seat, step, "value", side=320)
    return page(stored)
