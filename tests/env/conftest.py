import json

import numpy as np
import pytest
from PIL import Image

from coinrun.env.art.layouts import OUR_FILES


def write_pack(folder):
    """Art made by arithmetic, so that what is pinned to it outlives any change to our own pack."""
    y, x = np.mgrid[:16, :16]
    for number, name in enumerate(OUR_FILES):
        clear = ((x + y + number) % 5 == 0) & name.startswith(("players", "monsters"))
        rgba = [x * 9 + number * 7, y * 5 + number * 13, x * y // 3 + number * 29, np.where(clear, 40, 255)]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((np.stack(rgba, axis=-1) % 256).astype(np.uint8)).save(folder / name)
    (folder / "pack.json").write_text(json.dumps({"format": 1, "name": "sums", "version": 3}))
    return folder


@pytest.fixture(scope="session")
def plain_art(tmp_path_factory):
    return write_pack(tmp_path_factory.mktemp("art"))


@pytest.fixture
def spare_art(tmp_path):
    """A pack that has not been loaded, for a test to damage."""
    return write_pack(tmp_path / "art")


@pytest.fixture(scope="session")
def busy_actions():
    """Makes actions that lean to the right, so that episodes end in every way."""

    def make(steps, num_envs, seed=0):
        return np.random.default_rng(seed).choice([0, 1, 1, 1, 1, 2, 3, 4, 4, 4, 5, 6], (steps, num_envs))

    return make
