import gc
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

import coinrun

IDS = ("coinrun/CoinRun-v0", "coinrun/Platforms-v0", "coinrun/Maze-v0")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
def test_checker_passes(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make(env_id, render_mode="rgb_array").unwrapped)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [*IDS, "coinrun/Procgen-v0"])
@pytest.mark.parametrize("batch", [{}, {"num_envs": 2}])
def test_torchrls_checker_passes(env_id, batch):
    torchrl = pytest.importorskip("torchrl.envs")
    with torchrl.set_gym_backend("gymnasium"):
        env = torchrl.GymEnv(f"coinrun:{env_id}", **batch)
        torchrl.check_env_specs(env)
        assert env.rollout(3, break_when_any_done=False).batch_size == (*batch.values(), 3)
        env.close()


def test_an_unknown_keyword_is_the_type_error_that_libraries_probe_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        gymnasium.make(IDS[0], frameskip=1)
    assert isinstance(caught.value, coinrun.SettingsError)


def test_make_vec_takes_max_episode_steps_and_tells_its_autoreset_mode():
    envs = gymnasium.make_vec(IDS[0], 2, max_episode_steps=50)
    envs.reset()
    assert [envs.step([0, 0])[3].all() for _ in range(50)] == [False] * 49 + [True]
    assert envs.autoreset_mode is AutoresetMode.NEXT_STEP


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {}) for env_id in (*IDS, "coinrun/Procgen-v0")),
        (IDS[0], {"cutout": True, "sticky_actions": 0.3, "coin_placement": "random", "num_levels": 9}),
        (IDS[0], {"sampler": coinrun.LevelPool([4, 8, 15])}),
    ],
)
def test_vector_agrees_with_a_sync_vector_of_single_environments(env_id, options, mode, busy_actions):
    options = options | {"time_limit": 60}
    ours = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, **options)
    oracle = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(env_id, **options)] * 4, autoreset_mode=mode)
    assert isinstance(ours, coinrun.VectorEnv)
    assert data_equivalence(ours.reset(seed=3), oracle.reset(seed=3), exact=True)
    endings = 0
    for actions in busy_actions(200, 4):
        step = ours.step(actions)
        assert data_equivalence(step, oracle.step(actions), exact=True)
        ended = step[2] | step[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            frames = [envs.reset(options={"reset_mask": ended})[0] for envs in (ours, oracle)]
            np.testing.assert_array_equal(*frames)
    assert endings >= 12


def test_spaces_are_the_usual_batches():
    envs = coinrun.VectorEnv(num_envs=3)
    assert envs.observation_space == batch_space(envs.single_observation_space, 3)
    assert envs.action_space == batch_space(envs.single_action_space, 3)
    assert envs.reset()[0] in envs.observation_space
    assert envs.observation_space.sample().shape == (3, 64, 64, 3)


def test_seeds_decide_the_levels():
    def levels(seed):
        return coinrun.VectorEnv(num_envs=4).reset(seed=seed)[1]["level_seed"].tolist()

    assert levels(5) == levels(5) == levels([5, 6, 7, 8])
    assert levels(5) != levels(9)
    assert levels(None) != levels(None)


@pytest.mark.parametrize(("game", "steps"), [("standard", 1001), ("maze", 501)])
def test_running_out_of_time_is_a_truncation(game, steps):
    env = coinrun.Env(game)
    env.reset(options={"level_seed": 0})
    results = [env.step(0)[2:] for _ in range(steps)]
    assert not any(terminated or truncated for terminated, truncated, _ in results[:-1])
    assert results[-1] == (False, True, {"level_seed": 0, "solved": False, "ending": coinrun.Ending.TIME})


def test_a_mask_resets_only_its_slots():
    envs = coinrun.VectorEnv(num_envs=3)
    envs.reset(options={"level_seeds": [1, 2, 3]})
    envs.step([1, 1, 1])
    _, info = envs.reset(options={"reset_mask": np.array([False, True, False]), "level_seeds": [7, 8, 9]})
    assert info["level_seed"].tolist() == [1, 8, 3]
    assert envs.players()["clock"].tolist() == [1, 0, 1]


@pytest.mark.parametrize("view_of", [lambda frames: frames, lambda frames: frames[1, ::2], memoryview])
def test_what_was_returned_never_changes(view_of, busy_actions):
    envs = coinrun.VectorEnv(num_envs=2, time_limit=7)
    envs.reset(seed=0)
    kept = []
    for number, actions in enumerate(busy_actions(40, 2)):
        frames, *arrays, info = envs.step(actions)
        if number % 3 == 0:
            kept += [(held, np.array(held)) for held in (view_of(frames), *arrays, *info.values())]
    envs.close()
    gc.collect()
    for held, copy in kept:
        np.testing.assert_array_equal(held, copy)


def test_observations_that_were_let_go_are_reused():
    envs = coinrun.VectorEnv(num_envs=2)
    envs.reset()
    others = []
    addresses = set()
    for _ in range(20):
        frames = envs.step([0, 0])[0]
        addresses.add(frames.ctypes.data)
        others.append(np.empty(frames.base.shape, np.uint8))  # takes the place of any memory that was freed
    assert len(addresses) == 2


def test_gymnasium_wrappers_see_whole_episodes():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(IDS[0], 1, levels=[7]))
    envs.reset()
    actions = coinrun.solve("standard", 7)
    info = [envs.step([action]) for action in actions][-1][4]
    assert (info["episode"]["r"][0], info["episode"]["l"][0], info["solved"][0]) == (10, len(actions), True)


def test_rgb_array_is_a_large_picture_of_each_observation():
    envs = coinrun.VectorEnv(num_envs=2, render_mode="rgb_array")
    frames, _ = envs.reset(seed=0)
    shrunk = np.array(envs.render()).reshape(2, 64, 8, 64, 8, 3).mean(axis=(2, 4))
    assert abs(shrunk - frames).mean() < abs(shrunk - frames[::-1]).mean() / 2


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_human_mode_shows_the_game_in_a_real_window():
    script = """
import os, numpy, coinrun
from PIL import ImageGrab
env = coinrun.Env("maze", render_mode="human")
env.reset(seed=0)
for _ in range(5):
    env.step(0)
screen = numpy.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).convert("RGB"))
print((screen == (0, 255, 199)).all(axis=-1).sum())
env.close()
"""
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 800x600x24",
        "env",
        "SDL_VIDEODRIVER=x11",
        sys.executable,
        "-c",
        script,
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert int(output.split()[-1]) == 60 * 60  # the player's square


def test_making_an_environment_loads_nothing_heavy_and_leaves_no_trace():
    script = """
import os, sys
def forbid(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    assert not writes and event not in ("subprocess.Popen", "os.fork", "os.system"), (event, arguments)
import gymnasium
sys.addaudithook(forbid)
gymnasium.make_vec("coinrun:coinrun/CoinRun-v0", num_envs=2).reset()
assert not {"tensorflow", "keras", "jax", "mpi4py", "pygame", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-B", "-c", script], check=True, timeout=60)
