import contextlib
import http.client
import json
from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.slow


def test_the_server_wants_its_token_and_host_and_limits_what_it_accepts(without_agent):
    parts = urlsplit(without_agent)

    def status(path, body=None, host=parts.netloc):
        with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
            headers = {"Host": host, "Content-Type": "application/json"}
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
            return connection.getresponse().status

    own, level = parts.path, {"text": "P.$"}
    assert (parts.hostname, status(own), status(f"{own}level/open", level, "localhost:1")) == (
        "127.0.0.1",
        200,
        200,
    )
    refused = [status("/"), status("/wrong/"), status("/wrong/level/open", level), status(own, host="example.org")]
    assert [*refused, status(f"{own}../page.py"), status(f"{own}level/_level", level)] == [403] * 6
    assert status(f"{own}level/open", {"text": "." * 300_000}) == 413
    bad = [
        [1],
        {"text": 1},
        level | {"tool": "ground", "cells": [[0, 99]]},
        level | {"tool": "coin", "cells": [[]]},
    ]
    assert [status(f"{own}level/edit", each) for each in bad] == [400] * 4
