import dataclasses
import shutil

import numpy as np
import pytest

import coinrun
from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from tests.view.screens import x_server


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("the windows are tested with Xvfb and xdotool")
    with x_server() as name:
        yield name


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """An agent for levels 2 and 7 that always gives right 70%, each other action 5%, and a value of 4.25."""
    folder = tmp_path_factory.mktemp("runner")
    tiny = {"architecture": "nature", "num_envs": 2, "num_steps": 2, "num_minibatches": 1, "total_timesteps": 4}
    coinrun.train(coinrun.Settings(**tiny, levels=[2, 7], device="cpu", save_dir=folder))
    path = str(folder / "sav_tmp_0")
    checkpoint = read_checkpoint(path)
    biases = {(7,): np.log([1, 14, 1, 1, 1, 1, 1]), (1,): [4.25]}
    weights = [np.zeros_like(array) + np.float32(biases.get(array.shape, 0)) for array in checkpoint.weights]
    write_checkpoint(path, dataclasses.replace(checkpoint, weights=weights))
    return path
