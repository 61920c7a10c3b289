"""The real gcsfs, without credentials, against a server on loopback that refuses everything."""

import http.server
import json
import threading

import pytest

from tests import commands

PROGRAM = """
import sys, fsspec
from coinrun.errors import StorageError
from coinrun import files

fsspec.config.conf["gs"] = {"token": "anon", "endpoint_url": sys.argv[1]}
for status in (401, 403):
    url = f"gs://status-{status}/runs/file"
    for operation in (files.is_file, files.read, files.list_names, lambda url: files.write(url, b"data")):
        try:
            operation(url)
        except StorageError as error:
            print(error)
"""


class Refusal(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = 401 if "status-401" in self.path else 403
        body = json.dumps({"error": {"code": status, "message": "Anonymous caller does not have access"}}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


def test_a_refusal_is_reported_at_once_and_without_a_traceback(tmp_path):
    pytest.importorskip("gcsfs")
    (tmp_path / "program.py").write_text(PROGRAM)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        no_metadata = {"NO_GCE_CHECK": "true", "GCSFS_NO_TELEMETRY": "true"}
        no_grpc = {"GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false"}  # its channel has an address of its own
        loopback_only = {"STORAGE_EMULATOR_HOST": endpoint, "no_proxy": "127.0.0.1", **no_metadata, **no_grpc}
        try:
            done = commands.run("program", endpoint, cwd=tmp_path, **loopback_only)
        finally:
            server.shutdown()
    assert done.stdout.count("does not have access") == len(done.stdout.splitlines()) == 8
    assert "Traceback" not in done.stderr
    assert max(map(server.asked.count, server.asked)) < 6, "gcsfs makes six tries at what may pass"
