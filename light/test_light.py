"""What the light distribution promises. These run where only it is installed, on any system."""

import hashlib
import importlib.metadata
import importlib.util
import inspect
import re
import subprocess
import sys
from pathlib import Path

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
    return subprocess.run(
        [sys.executable, "-m", "coinrun", *words], capture_output=True, text=True, cwd=cwd, timeout=120
    )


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


def test_the_release_is_known():
    assert command("--version").stdout.split() == ["coinrun", importlib.metadata.version("coinrun-light")]


def test_a_config_file_is_read(tmp_path):
    (tmp_path / "a.toml").write_text("gamma = 0.5")
    assert coinrun.Settings.from_config(tmp_path / "a.toml").gamma == 0.5


WORKING_COMMANDS = [
    "levels 3 --text texts",
    "random-agent --max-steps 2",
    "collect --player random --out a --episodes 2 --states --branches 1 --time-limit 5",
]
OTHER_COMMANDS = [
    "play",
    "train",
    "enjoy --pretrained",
    "enjoy --pretrained --test-eval",
    "enjoy --pretrained --video a.gif",
    "inspect --no-browser",
    "inspect --pretrained --out a.html",
    "report a",
    "study",
    "export --pretrained --out a.keras",
    "collect --pretrained --out a",
    "collect --player random --out a --mp4",
    "collect --player random --out a --format tfrecord",
    "collect --player random --out a --format jasmine",
    "levels --out memory://a.png",
]


def test_every_command_is_tried_and_has_its_help():
    listed = set(re.findall(r"^  (\S+)", command().stdout, re.MULTILINE))
    assert listed == {line.split()[0] for line in WORKING_COMMANDS + OTHER_COMMANDS}
    for name in listed:
        assert command(name, "--help").stdout.startswith(f"usage: coinrun {name}")


@pytest.mark.parametrize("line", WORKING_COMMANDS)
def test_a_command_without_a_network_works(line, tmp_path):
    done = command(*line.split(), cwd=tmp_path)
    assert done.stdout and (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("line", OTHER_COMMANDS)
def test_any_other_command_names_what_to_install(line, tmp_path):
    done = command(*line.split(), cwd=tmp_path)
    (said,) = done.stderr.splitlines()
    assert done.returncode == 1 and "pip install" in said


def play_a_step(env, actions):
    env.reset()
    return env.step(actions)


def classic_env():
    coinrun.init_args_and_threads()
    return coinrun.make("standard", 1)


def recorded():
    coinrun.record_dataset("data", "random", episodes=1, time_limit=2)
    return "data"


WORKING_NAMES = {
    "Ending": lambda: coinrun.Ending.COIN,
    "Env": lambda: play_a_step(coinrun.Env(render_mode="rgb_array"), 0),
    "Level": lambda: coinrun.Level.from_text("P...$").to_text(),
    "LevelPool": lambda: play_a_step(coinrun.VectorEnv(num_envs=1, sampler=coinrun.LevelPool([1])), [0]),
    "Looks": lambda: play_a_step(coinrun.Env(looks=coinrun.Looks()), 0),
    "OrderedLevels": lambda: play_a_step(coinrun.VectorEnv(num_envs=1, sampler=coinrun.OrderedLevels([1])), [0]),
    "Settings": lambda: coinrun.Settings(preset="quick").replace(gamma=0.5),
    "VectorEnv": lambda: play_a_step(coinrun.VectorEnv(num_envs=2), [0, 1]),
    "evaluate": lambda: coinrun.evaluate(run_right, episodes=2, time_limit=2).replay(0),
    "generate_level": lambda: coinrun.generate_level("standard", 1),
    "init_args_and_threads": classic_env,
    "load_dataset": lambda: list(coinrun.load_dataset(recorded()).episodes()),
    "make": lambda: play_a_step(classic_env(), np.array([0])),
    "record_dataset": recorded,
    "skills": lambda: coinrun.skills(),
    "solve": lambda: coinrun.solve(coinrun.Level.from_text("P...$")),
}
OTHER_NAMES = {
    "impala": lambda: coinrun.impala(),
    "load_agent": lambda: coinrun.load_agent(next(Path(coinrun.__file__).parent.glob("nets/pretrained/*"))),
    "make_sb3_env": lambda: coinrun.make_sb3_env(),
    "pretrained": lambda: coinrun.pretrained(),
    "run_study": lambda: coinrun.run_study(),
    "train": lambda: coinrun.train(coinrun.Settings()),
}
# The trainer or an evaluation makes these, or users subclass them. `attribute` takes an agent.
ONLY_IMPORTED = (
    "Agent Coach Curriculum Episode Evaluation LevelSampler Method Minibatch Rollout Trainer TrainerRun Update "
    "attribute"
)


@pytest.mark.parametrize("name", coinrun.__all__)
def test_a_public_name_works_or_names_what_to_install(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = getattr(coinrun, name)  # as `help` and `import *` do
    if name in WORKING_NAMES:
        assert WORKING_NAMES[name]() is not None
    elif name in OTHER_NAMES:
        with pytest.raises(coinrun.CoinRunError, match=r"^.*pip install.*$"):
            OTHER_NAMES[name]()
    else:
        assert name in ONLY_IMPORTED.split() or (inspect.isclass(value) and issubclass(value, Exception))


def test_a_warning_points_at_the_users_line_through_the_wrapper_that_names_packages(tmp_path):
    with pytest.warns(coinrun.CoinRunWarning, match="--threads has no effect") as caught:
        coinrun.record_dataset(tmp_path, "random", episodes=1, time_limit=2, threads=2)
    assert [each.filename for each in caught] == [__file__]
