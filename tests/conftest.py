import os
from pathlib import Path

import pytest

os.environ.pop("COINRUN_ART", None)  # a developer's own choice of art must not reach the tests
if _art := os.environ.pop("COINRUN_PROCGEN_ART", None):
    os.environ["COINRUN_TEST_PROCGEN_ART"] = _art  # pytest's workers inherit the environment as it is by now


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("COINRUN_SHARED")
    if not folder:
        pytest.skip("COINRUN_SHARED is unset: it names the folder with the 2018 art, frames and agents")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def classic_art(shared):
    return shared / "classic-art"


@pytest.fixture(scope="session")
def procgen_art():
    art = os.environ.get("COINRUN_TEST_PROCGEN_ART")
    if not art:
        pytest.skip("COINRUN_PROCGEN_ART is unset: it names Procgen's wheel or its folder of art")
    return Path(art).resolve()
