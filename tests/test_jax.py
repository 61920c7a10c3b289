"""The JAX back end, in processes where TensorFlow cannot be imported."""

import json
import re
import shutil

import joblib
import pytest
from PIL import Image

from tests import commands


@pytest.fixture
def without_tensorflow(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tensorflow'] = None\n")
    return {"PYTHONPATH": f"{tmp_path}:{commands.ROOT}", "KERAS_BACKEND": ""}


def test_the_back_ends_share_checkpoints(tmp_path, without_tensorflow):
    usual = ["--game-type", "maze", "--time-limit", 20, "--total-timesteps", 64]
    assert "tensorflow" in commands.train(tmp_path, *usual, "--stop-after", 1, "--backend", "tensorflow").stdout
    assert "jax" in commands.train(tmp_path, "--resume", **without_tensorflow).stdout

    def episodes(backend):
        flags = ["--restore-id", "tmp", "--save-dir", tmp_path, "--train-eval", "--json", tmp_path / "score.json"]
        commands.run("coinrun.enjoy", *flags, "--backend", backend)
        return json.loads((tmp_path / "score.json").read_text())["per_episode"]

    assert episodes("jax") == episodes("tensorflow")


@pytest.mark.slow
def test_the_learners_tests_and_references_pass_on_jax(without_tensorflow):
    files = [f"tests/ppo/test_{name}.py" for name in ("references", "arithmetic", "rollouts")]
    files += ["tests/nets/test_networks.py", "tests/training/test_extending.py"]
    done = commands.run(
        "pytest", "-q", "-p", "no:cacheprovider", *files, cwd=commands.ROOT, timeout=1500, **without_tensorflow
    )
    assert " passed" in done.stdout


@pytest.mark.slow
def test_the_gpu_script_runs_small_on_a_cpu(tmp_path, without_tensorflow):
    copy = tmp_path / "copy"  # it builds the engine in place, and other tests have ours loaded
    shutil.copytree(
        commands.ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.so", "saved_models", "results")
    )
    variables = without_tensorflow | {"PYTHONPATH": f"{tmp_path}:{copy}"}
    commands.run("benchmarks.gpu", "--small", "--minutes", 0.2, "--groups", 1, 2, cwd=copy, timeout=1500, **variables)
    out = copy / "results" / "gpu"
    assert len(re.findall(r"\| (float32|bfloat16) \| [12] \| [0-9,]+ \|", (out / "table.md").read_text())) == 4
    assert Image.open(out / "curve.png").width > 400
    assert json.loads((out / "score.json").read_text())["step"] == joblib.load(out / "sav_gpu_0")["step"] > 0
