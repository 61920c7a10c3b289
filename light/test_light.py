"""What the light distribution promises. These run where only it is installed, on any system."""

import hashlib
import importlib.util
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import coinrun
from coinrun.procgen import ProcgenEnv

pytestmark = pytest.mark.filterwarnings("ignore:these pixels")
PINNED = {
    "CoinRun": "d554225ee5267039",
    "Platforms": "1a92b40134009e75",
    "Maze": "91a35940d80a930d",
    "Procgen": "e976df343d026aed",
}


def run_right(observations):
    return np.ones(len(observations), int)


def command(*words, cwd=None):
    return subprocess.run([sys.executable, "-m", "coinrun", *words], capture_output=True, text=True, cwd=cwd)


def test_there_is_no_framework_here():
    assert not any(map(importlib.util.find_spec, ("tensorflow", "keras", "mpi4py")))


@pytest.mark.parametrize("name", PINNED)
def test_each_game_gives_the_same_frames_on_every_system(name):
    envs, digest = gymnasium.make_vec(f"coinrun/{name}-v0", num_envs=8, threads=2), hashlib.sha256()
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(7, size=(200, 8)):
        digest.update(envs.step(actions)[0].tobytes())
    assert digest.hexdigest()[:16] == PINNED[name]


def test_the_drop_in_picks_procgens_levels():
    assert ProcgenEnv(1, "coinrun", rand_seed=1).step(np.array([7]))[3][0]["level_seed"] == 1028862084


def test_a_function_is_scored_on_a_written_level():
    assert coinrun.evaluate(run_right, levels=[coinrun.Level.from_text("P...$")], episodes=3).solved == 1


def test_the_solver_and_a_function_are_recorded(tmp_path):
    assert (
        "2 solved"
        in command("collect", "--out", "solver", "--player", "solver", "--episodes", "2", cwd=tmp_path).stdout
    )
    dataset = coinrun.record_dataset(tmp_path / "mine", run_right, episodes=2, time_limit=20, format="jafar")
    assert [episode.actions.tolist() for episode in dataset.episodes()] == [[1] * 20] * 2


@pytest.mark.parametrize(
    "line",
    [
        "train",
        "enjoy --pretrained --test-eval",
        "report a",
        "study",
        "export --pretrained --out a.keras",
        "collect --pretrained --out a",
        "collect --player random --out a --mp4",
    ],
)
def test_any_other_command_names_what_to_install(line, tmp_path):
    (said,) = command(*line.split(), cwd=tmp_path).stderr.splitlines()
    assert "pip install" in said


def test_and_so_does_any_other_function():
    with pytest.raises(coinrun.CoinRunError, match="pip install"):
        coinrun.pretrained()
