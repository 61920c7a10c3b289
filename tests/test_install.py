"""Installs as users do, each time into a new environment outside the checkout. These need a package index."""

import json
import os
import subprocess
import sys

import pytest

from tests.commands import ROOT, TINY

pytestmark = pytest.mark.slow

STEP_ENVIRONMENTS = """
import gymnasium, coinrun
envs = gymnasium.make_vec("coinrun:coinrun/CoinRun-v0", num_envs=4)
envs.reset(seed=0)
print(envs.step([1, 1, 1, 1])[0].shape, coinrun.make("maze", 2).reset().shape)
"""


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The wheel is built from the sdist, so it also shows that the sdist is whole."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], cwd=folder, check=True)
    return folder


def new_environment(folder, compiler):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    programs = folder / "venv" / "bin"
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "KERAS_BACKEND")}
    variables |= {"PATH": f"{programs}:{os.environ['PATH']}" if compiler else str(programs), "TMPDIR": str(folder)}

    def run(program, *arguments):
        done = subprocess.run(
            [programs / program, *map(str, arguments)], cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_installed_copy_trains_and_plays(source, dist, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    target = {
        "wheel": next(dist.glob("*-py3-none-*.whl")),
        "sdist": next(dist.glob("*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }
    run = new_environment(tmp_path, compiler=source != "wheel")
    run("pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", target[source])

    run("mpiexec", "-np", 2, "python", "-m", "coinrun.train_agent", *TINY, "--total-timesteps", 64, "--time-limit", 20)
    assert "mpi_mean" in run("python", "-m", "coinrun.enjoy", "--restore-id", "tmp", "--test-eval")
    run("coinrun", "enjoy", "--pretrained", "--test-eval", "--episodes", 4, "--json", "score.json")
    assert json.loads((tmp_path / "score.json").read_text())["episodes"] == 4


def test_the_environments_need_only_numpy_gymnasium_and_pillow(dist, tmp_path):
    run = new_environment(tmp_path, compiler=False)
    run("pip", "install", "--constraint", ROOT / "constraints.txt", "numpy", "gymnasium", "pillow")
    run("pip", "install", "--no-deps", *dist.glob("*.whl"))
    assert run("python", "-c", STEP_ENVIRONMENTS) == "(4, 64, 64, 3) (2, 64, 64, 3)\n"
