import os
from pathlib import Path

import pytest

os.environ.pop("COINRUN_ART", None)  # a developer's own choice of art must not reach the tests


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("COINRUN_SHARED")
    if not folder:
        pytest.skip("COINRUN_SHARED is unset: it names the folder with the 2018 art, frames and agents")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def classic_art(shared):
    return shared / "classic-art"
