import copy
import hashlib
import pickle
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import coinrun
from coinrun.env.engine import SAVED
from coinrun.env.options import GAMES

FIXTURES = Path(__file__).with_name("fixtures")


def played(envs, actions):
    """A digest of everything that the steps return, and the number of episodes that ended."""
    digest, endings = hashlib.sha256(), 0
    for row in actions:
        *arrays, info = envs.step(row)
        for array in (*arrays, info["level_seed"]):
            digest.update(array.tobytes())
        endings += int((arrays[2] | arrays[3]).sum())
    return digest.hexdigest(), endings


def warmed_up(actions, **options):
    envs = coinrun.VectorEnv(num_envs=actions.shape[1], **options)
    envs.reset(seed=1)
    played(envs, actions)
    return envs


@pytest.mark.parametrize("game", GAMES)
def test_a_restored_state_stays_in_lockstep_in_another_process(game, busy_actions):
    options = {"game": game, "cutout": True, "sticky_actions": 0.2, "time_limit": 120}
    source = warmed_up(busy_actions(120, 8), **options)  # some slots have just ended
    actions = busy_actions(1000, 8, seed=1)
    script = """
import pickle, runpy, sys, coinrun
options, state, actions = pickle.load(sys.stdin.buffer)
envs = coinrun.VectorEnv(num_envs=8, **options)
envs.set_state(state)
print(*runpy.run_path(sys.argv[1])["played"](envs, actions))
"""
    given = pickle.dumps((options, source.get_state(), actions))
    output = subprocess.run([sys.executable, "-c", script, __file__], input=given, capture_output=True, check=True)
    digest, endings = played(source, actions)
    assert output.stdout.decode().split() == [digest, str(endings)]
    assert endings >= 60


def test_some_slots_can_be_copied_to_others(busy_actions):
    envs = warmed_up(busy_actions(50, 4))
    before = envs.observe()
    envs.set_state(envs.get_state([0, 0]), [3, 1])
    np.testing.assert_array_equal(envs.observe(), before[[0, 0, 2, 0]])
    for action in busy_actions(300, 1):
        frames = envs.step(action.repeat(4))[0]
        np.testing.assert_array_equal(frames[[1, 3]], frames[[0, 0]])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
@pytest.mark.parametrize("options", [{"num_levels": 30, "set_seed": 2}, {"sampler": coinrun.OrderedLevels(range(99))}])
def test_a_clone_carries_on_alone(clone, options, busy_actions):
    source = warmed_up(busy_actions(70, 3), time_limit=40, **options)
    twin = clone(source)
    expected = played(source, busy_actions(200, 3))
    source.close()
    assert played(twin, busy_actions(200, 3)) == expected
    assert twin.observation_space == source.observation_space


def test_a_single_environment_pickles_before_and_after_its_reset():
    env = pickle.loads(pickle.dumps(gymnasium.make("coinrun/Maze-v0")))
    env.reset(seed=0)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).step(1), env.step(1), exact=True)


def test_a_pickle_keeps_the_art_that_coinrun_art_named(plain_art, monkeypatch):
    monkeypatch.setenv("COINRUN_ART", str(plain_art))
    envs = coinrun.VectorEnv(num_envs=1)
    frames, _ = envs.reset()
    monkeypatch.delenv("COINRUN_ART")
    np.testing.assert_array_equal(copy.deepcopy(envs).observe(), frames)


@pytest.mark.parametrize("version", [1, 4])
def test_a_stored_state_opens_and_is_saved_in_the_latest_format(version):
    """It was saved 150 steps into platform level 3, with some coins taken."""
    env = coinrun.Env("platform")
    env.set_state((FIXTURES / f"platform-format-{version}.state").read_bytes())
    assert env.get_state() == (FIXTURES / "platform-format-4.state").read_bytes()
    assert env.player().item() == (50.19673538208008, 6.0, 0.4697147011756897, 0.0, 0.0, False, False, 150)
    assert (coinrun.generate_level("platform", 3).tiles != env.tiles()).sum() == 5


def resealed(state, **fields):
    """The state with its last record changed, and a checksum to match."""
    body = bytearray(state[:-4])
    record = np.frombuffer(body, SAVED, offset=len(body) - SAVED.itemsize)
    for name, value in fields.items():
        record[name] = value
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state: b"", "not a CoinRun state"),
        (lambda state: state.hex(), "not str"),
        (lambda state: state[:-9], "cut short"),
        (lambda state: state + b"\n", "damaged"),
        (lambda state: state[:99] + bytes([state[99] ^ 4]) + state[100:], "checksum"),
        (lambda state: state[:8] + b"\5" + state[9:], "format 5"),
        (lambda state: resealed(state, x=np.nan), "cannot occur"),
        (lambda state: resealed(state, y=64), "cannot occur"),
        (lambda state: resealed(state, clock=2**31 - 1), "cannot occur"),
        (lambda state: resealed(state, last_action=7), "cannot occur"),
        (lambda state: resealed(state, ending=coinrun.Ending.COIN), "cannot occur"),
        (lambda state: resealed(state, coins_taken=1), "cannot occur"),
    ],
)
def test_a_damaged_state_is_refused_and_changes_nothing(damage, cause):
    envs = warmed_up(np.ones((3, 2), int))
    earlier = envs.get_state()
    envs.step([1, 1])
    current = envs.get_state()
    with pytest.raises(coinrun.StateError, match=cause):
        envs.set_state(damage(earlier))
    assert envs.get_state() == current


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "maze"}, "another game"),
        ({"high_difficulty": True}, "high_difficulty"),
        ({"coin_placement": "random"}, "coin_placement"),
        ({"time_limit": 9}, "time_limit"),
        ({"sticky_actions": 0.1}, "sticky_actions"),
        ({"num_envs": 3}, "2 games, but 3 slots"),
    ],
)
def test_a_state_from_other_rules_is_refused(options, cause):
    state = warmed_up(np.ones((3, 2), int)).get_state()
    with pytest.raises(coinrun.StateError, match=cause):
        coinrun.VectorEnv(**{"num_envs": 2} | options).set_state(state)
