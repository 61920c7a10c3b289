"""The JAX back end, in processes where TensorFlow cannot be imported."""

import json

import pytest

from tests import commands
from tests.marks import long

CORE = ["ppo/test_references.py", "ppo/test_arithmetic.py", "ppo/test_rollouts.py", "training/test_taking_effect.py"]
FURTHER = ["ppo/test_sampling.py", "nets/test_networks.py", "methods"]
FURTHER += [f"training/test_{name}.py" for name in ("extending", "hooks", "phases")]


@pytest.fixture
def without_tensorflow(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tensorflow'] = None\n")
    return {"PYTHONPATH": f"{tmp_path}:{commands.ROOT}", "KERAS_BACKEND": ""}


@pytest.mark.slow
def test_the_back_ends_share_checkpoints(tmp_path, without_tensorflow):
    usual = ["--game-type", "maze", "--time-limit", 20, "--total-timesteps", 64]
    assert "tensorflow" in commands.train(tmp_path, *usual, "--stop-after", 1, "--backend", "tensorflow").stdout
    assert "jax" in commands.train(tmp_path, "--resume", **without_tensorflow).stdout

    def episodes(backend):
        flags = ["--restore-id", "tmp", "--save-dir", tmp_path, "--train-eval", "--json", tmp_path / "score.json"]
        commands.run("coinrun.enjoy", *flags, "--backend", backend, "--episodes", 20)
        return json.loads((tmp_path / "score.json").read_text())["per_episode"]

    assert episodes("jax") == episodes("tensorflow")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "marked", "named"),
    [
        (CORE, "not slow", "not under_mpi"),
        (["ppo/test_sampling.py", "training/test_gpu_path.py", "training/test_learning.py"], "", "leading or a_term"),
        long(CORE, "slow", "not under_mpi"),
        long(FURTHER, "", "not under_mpi"),
    ],
)
def test_the_learners_tests_and_references_pass_on_jax(without_tensorflow, files, marked, named):
    chosen = [*(f"tests/{name}" for name in files), "-k", named, "-m", marked]
    done = commands.run(
        "pytest", "-q", "-p", "no:cacheprovider", *chosen, cwd=commands.ROOT, timeout=1500, **without_tensorflow
    )
    assert " passed" in done.stdout
