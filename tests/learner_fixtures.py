"""Fixtures of the tests that run a network. Importing this opens the back end."""

import numpy as np
import pytest

from coinrun import Settings
from coinrun.nets.backend import open_backend

open_backend(None, "cpu", 1)  # before a test module imports Keras; KERAS_BACKEND=jax runs these tests on JAX


@pytest.fixture(scope="session")
def backend():
    return open_backend(None, "cpu", 1)


@pytest.fixture
def tiny(tmp_path):
    """Settings for a few updates of 32 steps."""

    def make(**changes):
        usual = {"architecture": "nature", "num_envs": 4, "num_steps": 8, "num_minibatches": 2, "ppo_epochs": 1}
        usual |= {"total_timesteps": 64, "seed": 1, "device": "cpu", "save_dir": tmp_path}
        return Settings(**usual | changes)

    return make


@pytest.fixture
def frames():
    return np.random.default_rng(0).integers(256, size=(8, 64, 64, 3), dtype=np.uint8)
