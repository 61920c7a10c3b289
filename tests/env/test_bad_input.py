import gymnasium
import numpy as np
import pytest

import coinrun
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions


@pytest.fixture
def envs():
    made = coinrun.VectorEnv(num_envs=2, render_mode="rgb_array")
    made.reset(seed=0)
    return made


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 7], r"not 7 \(slot 1\)"),
        ([-1, 0], r"not -1 \(slot 0\)"),
        (np.array([0, 2**32 + 1]), "not 4294967297"),
        (np.array([0, 2**64 - 1], np.uint64), "not 18446744073709551615"),
        ([0, 10**30], "whole numbers"),
        ([0, np.nan], "not nan"),
        ([np.inf, 0], "not inf"),
        ([0, 1.5], "not 1.5"),
        ([0], r"shape \(2,\), not \(1,\)"),
        ([[0], [1]], r"not \(2, 1\)"),
        (1, r"not \(\)"),
        ([0, [1]], "whole numbers"),
        (["0", "1"], "whole numbers"),
        ([True, False], "whole numbers"),
        (None, "not None"),
    ],
)
def test_bad_actions_are_named_and_step_nothing(envs, actions, cause):
    before = envs.get_state()
    with pytest.raises(coinrun.ActionError, match=cause):
        envs.step(actions)
    assert envs.get_state() == before


@pytest.mark.parametrize("actions", [(1, 2), [1.0, 2.0], np.array([1, 2], ">i2"), np.array([2, 0, 1], np.uint8)[::-2]])
def test_actions_may_be_any_kind_of_whole_number(envs, actions):
    envs.step(actions)
    assert np.sign(envs.players()["vx"]).tolist() == [1, -1]


@pytest.mark.parametrize("action", [7, [1], np.array([1]), 0.5, "1", None])
def test_a_single_environment_refuses_bad_actions(action):
    env = coinrun.Env()
    env.reset()
    with pytest.raises(coinrun.ActionError):
        env.step(action)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "pong"}, "one of standard, platform, maze, procgen, not 'pong'"),
        ({"num_envs": 0}, "num_envs must be a whole number from 1 to 65,536"),
        ({"num_envs": 10**9}, "num_envs"),
        ({"num_envs": 2.5}, "num_envs"),
        ({"num_envs": 1000, "obs_size": 4096}, "over the limit of 4 GB"),
        ({"threads": 0}, "threads"),
        ({"num_levels": -1}, "num_levels"),
        ({"num_levels": float("nan")}, "num_levels"),
        ({"num_levels": "5"}, "num_levels"),
        ({"num_levels": None}, "num_levels"),
        ({"set_seed": 2**32}, "set_seed"),
        ({"start_level": 2**32 - 1, "num_levels": 2}, "start_level"),
        ({"start_level": 1, "set_seed": 1}, "cannot go with set_seed"),
        ({"levels": []}, "from 1 to 1,000,000 seeds"),
        ({"levels": range(2**32)}, "from 1 to 1,000,000 seeds"),
        ({"levels": [1, -1]}, "not -1"),
        ({"levels": np.array([2**32])}, "each of levels"),
        ({"levels": 5}, "list of whole numbers"),
        ({"levels": [1], "num_levels": 5}, "cannot go with num_levels"),
        ({"high_difficulty": "no"}, "True or False"),
        ({"looks": "pretty"}, "all, train, test"),
        ({"looks": "players=5"}, "from 0 to 4, not 5"),
        ({"looks": "players="}, "at least one"),
        ({"game": "maze", "coin_placement": "random"}, "games standard, procgen"),
        ({"time_limit": 0}, "time_limit"),
        ({"sticky_actions": float("nan")}, "sticky_actions"),
        ({"obs_size": 4}, "obs_size"),
        ({"zoom": 10**400}, "zoom"),
        ({"observation": "symbolic", "cutout": True}, "cutout"),
        ({"art": 3}, "path of a folder"),
        ({"sampler": print}, "LevelSampler"),
        ({"sampler": coinrun.LevelPool([1]), "num_levels": 5}, "a sampler chooses every level"),
        ({"autoreset_mode": "never"}, "autoreset_mode"),
        ({"render_mode": "ansi"}, "render_mode"),
        ({"num_level": 5}, "no option 'num_level'"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_options_get_one_line_that_names_them(options, cause):
    with pytest.raises(coinrun.SettingsError, match=cause) as caught:
        coinrun.VectorEnv(**options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": -1},
        {"seed": [1]},
        {"seed": "ab"},
        {"options": {"level_seeds": [1]}},
        {"options": {"level_seeds": [1, 2**32]}},
        {"options": {"reset_mask": [0, 1]}},
        {"options": {"level": 1}},
    ],
)
def test_a_bad_reset_changes_nothing(envs, arguments):
    before = envs.get_state()
    with pytest.raises(coinrun.SettingsError):
        envs.reset(**arguments)
    assert envs.get_state() == before


@pytest.mark.parametrize("slots", [[2], [-1], [0, 0], [True, False], 0])
def test_bad_slots_are_refused(envs, slots):
    with pytest.raises(coinrun.SettingsError, match="slots"):
        envs.set_state(envs.get_state(), slots)


@pytest.mark.parametrize("method", ["reset", "render", "observe", "players", "monsters", "tiles", "get_state"])
def test_a_closed_environment_says_so(envs, method):
    envs.close()
    envs.close()
    with pytest.raises(coinrun.ClosedError):
        getattr(envs, method)()
    with pytest.raises(coinrun.ClosedError):
        envs.step([0, 0])


def test_stepping_needs_a_reset_at_first_and_after_an_ending_without_autoreset():
    envs = coinrun.VectorEnv(num_envs=1, time_limit=1, autoreset_mode="Disabled")
    with pytest.raises(gymnasium.error.ResetNeeded, match="first"):
        envs.step([0])
    envs.reset()
    envs.step([0])
    with pytest.raises(gymnasium.error.ResetNeeded, match="slot 0 has ended"):
        envs.step([0])


@pytest.mark.parametrize(
    "out",
    [
        np.empty((1, 64, 64, 3), np.uint8),
        np.empty((2, 64, 64, 3), np.float32),
        np.empty((4, 64, 64, 3), np.uint8)[::2],
        np.frombuffer(bytes(2 * 64 * 64 * 3), np.uint8).reshape(2, 64, 64, 3),
    ],
)
def test_frames_are_never_written_into_an_unfit_array(out):
    with pytest.raises(coinrun.SettingsError, match="out must be"):
        Games(EnvOptions(), 2).step([0, 0], out)
