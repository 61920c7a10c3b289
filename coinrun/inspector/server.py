"""Serves the page on loopback, under a path that is a secret. No request names a file."""

import hmac
import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from coinrun.errors import CoinRunError, SettingsError
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector.editor import Editor
from coinrun.inspector.episodes import Inspection, Json
from coinrun.inspector.page import page
from coinrun.inspector.traces import InspectedPlayer

_LOOPBACK = "127.0.0.1"
_MOST_REQUEST_BYTES = 2**18
_WRONG_ADDRESS = """<!doctype html><title>CoinRun inspector</title><h1>This address is old or incomplete</h1>
<p>Open the whole address that <code>coinrun inspect</code> last printed. If you were editing a level in this tab,
open it here, and the level will be back.</p>"""
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def serve(inspection: Inspection, editor: Editor, specs: list[EvaluationSpec], port: int, opens_browser: bool) -> None:
    """Until Ctrl-C. The page is there at once, and fills as the agents of `specs` load and play."""
    token = secrets.token_urlsafe(18)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # it would print each request, with the token
    try:
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise SettingsError(f"--port {port} cannot be used: {error.strerror}") from None
    with listening:
        server = make_server(_LOOPBACK, port, _app(inspection, editor, token), threaded=True, fd=listening.fileno())
        address = f"http://{_LOOPBACK}:{listening.getsockname()[1]}/{token}/"
    serving = threading.Thread(target=server.serve_forever, daemon=True)
    serving.start()
    print(f"open {address}\nCtrl-C ends it", flush=True)
    if opens_browser:
        threading.Thread(target=_open_browser, args=[address], daemon=True).start()
    try:
        if specs:
            inspection.run(list(map(InspectedPlayer.of, specs)))
        serving.join()
    except CoinRunError as error:
        inspection.failure = str(error)
        serving.join(timeout=2)  # for the page to ask once more
        raise
    finally:
        server.shutdown()


def _open_browser(address: str) -> None:
    """Without a display, Python would start a text browser in the terminal."""
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(address)


def _app(inspection: Inspection, editor: Editor, token: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=_MOST_REQUEST_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.before_request
    def require_token() -> tuple[str, int] | None:
        given = (flask.request.view_args or {}).pop("token", "")
        return None if hmac.compare_digest(given.encode(), token.encode()) else (_WRONG_ADDRESS, 403)

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(CoinRunError)
    @app.errorhandler(HTTPException)
    def explain(error: Any) -> tuple[Json, int]:
        answer = {"error": getattr(error, "description", str(error)), "cell": getattr(error, "cell", None)}
        return answer, getattr(error, "code", 400)

    def edit(action: str) -> Json:
        request = flask.request.get_json()
        if not isinstance(request, dict):
            flask.abort(400, "expected a JSON object")
        return getattr(editor, action)(request)

    routes: dict[str, Any] = {
        "": lambda: page(port=flask.request.environ["SERVER_PORT"]),
        "summary/<int:known>": inspection.summary,
        "thumbnail/<key>": inspection.map,
        "details/<key>/<int:player>": inspection.details,
        "rescue/<key>/<int:player>": inspection.rescue,
        "rescued/<key>/<int:player>/<int:step>": inspection.rescued,
        "moment/<key>/<int:player>/<int:step>/<any(value, action):target>": inspection.moment,
    }
    for rule, view in routes.items():
        app.add_url_rule(f"/<token>/{rule}", rule or "page", view)
    app.add_url_rule("/<token>/level/<any(open, edit, solve, tries, play):action>", "level", edit, methods=["POST"])
    return app
