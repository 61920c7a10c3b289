"""Installs as users do, into environments outside the checkout. The slow tests need a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomli
from packaging.specifiers import SpecifierSet

from tests.commands import ROOT, TINY, run_line
from tests.experiments.test_own_trainer import MINE
from tests.marks import long

PROJECT = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]
LIGHT = tomli.loads((ROOT / "light" / "pyproject.toml").read_text())["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(40)))
CONSTRAINTS = ROOT / "constraints.txt"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The wheel is built from the sdist, so it also shows that the sdist is whole."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], cwd=folder, check=True)
    return folder


def new_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    return folder / "venv" / "bin"


def runner(programs, folder, compiler):
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "KERAS_BACKEND")}
    variables |= {"PATH": f"{programs}:{os.environ['PATH']}" if compiler else str(programs), "TMPDIR": str(folder)}

    def run(program, *arguments):
        done = subprocess.run(
            [programs / program, *map(str, arguments)], cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def reused_environment(tmp_path_factory):
    """It starts empty, and keeps the dependencies of the first install, which are the same for all."""
    return new_environment(tmp_path_factory.mktemp("reused"))


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", *(long(name) for name in ("sdist", "git"))])
def test_an_installed_copy_trains_and_plays(source, dist, reused_environment, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    target = {
        "wheel": next(dist.glob("*-py3-none-*.whl")),
        "sdist": next(dist.glob("*.tar.gz")),
        "git": f"git+{ROOT.as_uri()}",
    }
    run = runner(reused_environment, tmp_path, compiler=source != "wheel")
    run("pip", "uninstall", "--yes", "coinrun")
    run("pip", "install", "--no-compile", "--constraint", CONSTRAINTS, target[source])

    run("mpiexec", "-np", 2, "python", "-m", "coinrun.train_agent", *TINY, "--total-timesteps", 64, "--time-limit", 20)
    assert "mpi_mean" in run("python", "-m", "coinrun.enjoy", "--restore-id", "tmp", "--test-eval")
    run("coinrun", "enjoy", "--pretrained", "--test-eval", "--episodes", 4, "--json", "score.json")
    assert json.loads((tmp_path / "score.json").read_text())["episodes"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("source", ["folder", long("git")])
def test_the_light_distribution_passes_its_own_tests(source, tmp_path):
    target = ROOT / "light" if source == "folder" else f"git+{ROOT.as_uri()}#subdirectory=light"
    run = runner(new_environment(tmp_path), tmp_path, compiler=True)
    run("pip", "install", "--no-compile", "--constraint", CONSTRAINTS, "pytest", target)
    assert " passed" in run("pytest", shutil.copy(ROOT / "light" / "test_light.py", tmp_path))

    run("pip", "install", "--no-compile", "--constraint", CONSTRAINTS, *LIGHT["optional-dependencies"]["study"])
    (tmp_path / "mine.py").write_text(f"{MINE}\npolicy = lambda seen: [1] * len(seen)")
    flags = "--trainer mine:train --sizes 3 0 --seeds 1 --episodes 5 --total-timesteps 100 --time-limit 9 --jobs 2"
    assert "study_seeds.csv" in run("coinrun", "study", *flags.split())
    assert "mpi_mean" in run("coinrun", "enjoy", "--player", "mine:policy", "--test-eval", "--episodes", 5)


def test_the_light_distribution_has_the_full_ones_version_and_bounds():
    assert LIGHT["version"] == PROJECT["version"]
    assert {*LIGHT["dependencies"], *LIGHT["optional-dependencies"]["study"]} < set(PROJECT["dependencies"])


def pins(text):
    return set(re.findall(r"^\S+==\S+", text, re.MULTILINE))


def wheels_chosen(python, platform):
    resolve = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", "--no-config", "--no-header"]
    wanted = ["--extra=jax", "--extra=s3", "--extra=gs", "--constraints", CONSTRAINTS, "--only-binary=:all:"]
    return pins(run_line([*resolve, *wanted, "--python-version", python, "--python-platform", platform]).stdout)


@pytest.mark.slow
def test_on_every_python_everything_is_pinned_and_has_a_wheel():
    targets = [(python, "x86_64-manylinux_2_28") for python in PYTHONS]
    targets += [(PYTHONS[-1], "aarch64-manylinux_2_28"), (PYTHONS[-1], "aarch64-apple-darwin")]
    with ThreadPoolExecutor(4) as pool:  # they only wait for the index
        for chosen in pool.map(lambda target: wheels_chosen(*target), targets):
            assert any(pin.startswith("tensorflow==") for pin in chosen)
            assert chosen - pins(CONSTRAINTS.read_text()) == set()


@pytest.mark.parametrize(("version", "abiflags"), [((3, 9), ""), ((3, 15), ""), ((3, 14), "t"), ((3, 1), "")])
def test_make_refuses_a_python_without_tensorflow_at_once(version, abiflags, tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "cpp").mkdir()
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.version_info, sys.abiflags = {version}, {abiflags!r}")
    done = run_line(["make", "train", f"PYTHON={sys.executable}"], cwd=tmp_path, check=False, PYTHONPATH=str(tmp_path))
    assert done.returncode != 0 and not (tmp_path / ".venv").exists()
    assert f"Python 3.{version[1]}{abiflags}, and TensorFlow is built for {' '.join(PYTHONS)}:" in done.stderr
