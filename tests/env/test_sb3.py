"""PyTorch runs in a process of its own, as it may clash with TensorFlow."""

import importlib.util
import sys

import pytest

from tests import commands

needs_sb3 = pytest.mark.skipif(not importlib.util.find_spec("stable_baselines3"), reason="stable-baselines3 is missing")

AGAINST_THEIR_OWN = """
import numpy as np, coinrun
from stable_baselines3.common.vec_env import DummyVecEnv

options = dict(game="maze", num_levels=3, time_limit=12, render_mode="rgb_array")
ours, theirs = coinrun.make_sb3_env(num_envs=3, **options), DummyVecEnv([lambda: coinrun.Env(**options)] * 3)
assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
ours.seed(4), theirs.seed(4)
assert np.array_equal(ours.reset(), theirs.reset())
endings = set()
for actions in np.random.default_rng(0).integers(7, size=(200, 3)):
    (*found, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
    assert all(np.array_equal(a, b) and a.dtype == b.dtype for a, b in zip(found, expected))
    for done, info, their_info in zip(found[2], infos, their_infos):
        for key in their_info if done else ["level_seed"]:
            assert np.array_equal(info[key], their_info[key]), key
        endings.add((info.get("is_success"), info.get("TimeLimit.truncated")))
assert endings == {(None, None), (True, False), (False, True)}
assert np.array_equal(ours.render(), theirs.render())
ours.set_options([{"level_seed": seed} for seed in (7, 8, 9)])
ours.reset()
assert [info["level_seed"] for info in ours.reset_infos] == [7, 8, 9]
"""

WITHOUT_SB3 = """
import inspect, sys
sys.modules["stable_baselines3"] = None
import coinrun
from coinrun import *
inspect.getmembers(coinrun)
try:
    make_sb3_env()
except CoinRunError as error:
    print(error)
"""


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return commands.run_line(line, timeout=1800).stdout


def test_the_name_is_harmless_without_stable_baselines3_and_says_what_to_install():
    assert "pip install stable-baselines3" in python("-c", WITHOUT_SB3)


@needs_sb3
@pytest.mark.slow
def test_it_behaves_as_their_own_vector_environment_does():
    python("-c", AGAINST_THEIR_OWN)


@needs_sb3
@pytest.mark.slow
@pytest.mark.long
def test_their_ppo_learns_mazes_that_need_different_moves():
    before, after = (float(line.split()[-1]) for line in python(commands.ROOT / "examples/sb3.py", 25_000).splitlines())
    assert before < 3
    assert after > 9
