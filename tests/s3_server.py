"""A real S3 server on loopback, whose contents outlast its outages. Import the `s3` fixture to use it."""

import contextlib
import logging
import os
import socket
import threading
import uuid

import pytest

HOST = "127.0.0.1"


class S3Server:
    """`url` names an empty bucket, and `environment` points clients at it."""

    def __init__(self):
        from moto.server import create_backend_app

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._app = create_backend_app("s3")
        self._answering = threading.Event()
        self._answering.set()
        self.refusal = lambda method, path: None  # may give a status, such as "503 Slow Down", to answer with
        self._port = 0
        self._start()
        bucket = f"runs-{uuid.uuid4().hex}"
        self._app.test_client().put(f"/{bucket}")
        self.url = f"s3://{bucket}"
        endpoint = f"http://{HOST}:{self._port}"
        self.environment = {
            **dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL"], endpoint),
            **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy"),
            **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": HOST,
        }

    @contextlib.contextmanager
    def stopped(self):
        """Connections are refused."""
        self.close()
        try:
            with socket.socket() as holder:  # so that nothing else is given the port meanwhile
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                holder.bind((HOST, self._port))
                yield
        finally:
            self._start()

    @contextlib.contextmanager
    def paused(self):
        """Connections are accepted, and their requests lost."""
        self._answering.clear()
        try:
            yield
        finally:
            self._answering.set()

    def close(self):
        self._server.shutdown()
        self._thread.join()

    def _start(self):
        from werkzeug.serving import make_server

        self._server = make_server(HOST, self._port, self._answer, threaded=True)
        self._port = self._server.port
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True)
        self._thread.start()

    def _answer(self, request, start_response):
        status = self.refusal(request["REQUEST_METHOD"], request["PATH_INFO"])
        if not self._answering.is_set():
            self._answering.wait()
            status = "503 Service Unavailable"
        if status is None:
            return self._app(request, start_response)
        start_response(status, [("Content-Length", "0")])
        return []


@pytest.fixture
def s3(monkeypatch):
    """A server that this process and its children use for s3:// URLs."""
    s3fs = pytest.importorskip("s3fs")
    server = S3Server()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
        monkeypatch.delenv(name)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("fsspec.config.conf", {"s3": {"endpoint_url": server.environment["AWS_ENDPOINT_URL"]}})
    s3fs.S3FileSystem.clear_instance_cache()
    yield server
    server.close()
