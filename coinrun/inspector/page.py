"""The page as one HTML text, with its styles and modules inside, to serve or to save."""

import base64
import json
import secrets
from pathlib import Path

from coinrun.inspector.episodes import Json

_FILES = Path(__file__).with_name("static")


def page(stored: Json | None = None, port: str = "") -> str:
    """`stored` holds the answer to each request, for a page that has no server."""
    modules = {
        path.stem: "data:text/javascript;base64," + base64.b64encode(path.read_bytes()).decode()
        for path in sorted(_FILES.glob("*.js"))
    }
    parts = {
        "NONCE": secrets.token_hex(16),
        "PORT": port,
        "STYLE": (_FILES / "page.css").read_text("utf-8"),
        "MODULES": json.dumps({"imports": modules}),
        "STORED": json.dumps(stored).replace("<", "\\u003c"),  # last, so that nothing in it is replaced
    }
    html = (_FILES / "page.html").read_text("utf-8")
    for name, text in parts.items():
        html = html.replace(f"@{name}@", text)
    return html
