"""Programs that were written for Procgen, with one import changed."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import procgen
from coinrun.env.art.folders import PACK
from tests import commands
from tests.procgen import runs

RUNS = list(map(json.loads, (commands.ROOT / "tests/reference/procgen/runs.jsonl").read_text().splitlines()))
FIXTURES = Path(__file__).with_name("fixtures")


def make(count=1, name="coinrun", **options):
    return procgen.ProcgenEnv(count, name, **{"rand_seed": 0, "art": PACK} | options)


def play(env, actions):
    return [env.step(np.full(env.num_envs, action)) for action in actions]


@pytest.mark.parametrize("first", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)])
def test_a_program_prints_what_it_prints_on_the_original(first, procgen_art):
    for expected in RUNS[first::3]:
        assert runs.run(procgen, expected["run"], expected["steps"], art=procgen_art) == expected


def test_other_art_changes_only_the_frames():
    expected = RUNS[1]
    found = runs.run(procgen, expected["run"], expected["steps"], art=PACK)
    assert [key for key in expected if found[key] != expected[key]] == ["frames"]


def test_the_spaces_and_first_observation_are_procgens():
    env = make(3)
    reward, frames, first = env.env.observe()
    assert (reward.tolist(), first.tolist(), frames["rgb"].shape) == ([0] * 3, [True] * 3, (3, 64, 64, 3))
    assert (env.action_space.n, env.observation_space["rgb"].shape) == (15, (64, 64, 3))
    assert (env.env.ac_space.eltype.n, env.env.ob_space["rgb"].shape) == (15, (64, 64, 3))
    assert env.metadata == {"render.modes": ["human", "rgb_array"], "video.frames_per_second": 15}


def test_a_reset_resets_nothing_and_says_so(capsys):
    env = make()
    env.reset()
    assert not capsys.readouterr().out
    frames = play(env, [7] * 9)[-1][0]
    np.testing.assert_array_equal(env.reset()["rgb"], frames["rgb"])
    assert "Warning" in capsys.readouterr().out


def test_what_was_returned_never_changes():
    env = make(2)
    kept = env.step(np.array([7, 8]))
    copy = pickle.dumps(kept)
    play(env, [7, 8, -1] * 5)
    assert pickle.dumps(kept) == copy


def test_the_large_picture_is_in_the_info_only_if_asked_for():
    large, small = make(render_mode="rgb_array"), make()
    assert large.env.get_info()[0]["rgb"].shape == large.render("rgb_array").shape == (512, 512, 3)
    assert "rgb" not in small.env.get_info()[0] and small.render("rgb_array").shape == (64, 64, 3)


def test_gyms_single_environment_repeats_the_last_frame():
    import gym

    env = gym.spec("procgen-coinrun-v0")
    env = gym.envs.registration.load(env.entry_point)(**env.kwargs, rand_seed=0, art=PACK)
    before = env.step(7)[0]
    frame, _, done, _ = env.step(-1)
    assert done and (frame == before).all() and (env.reset() != before).any()


@pytest.mark.slow
def test_gym3s_own_helpers_and_wrappers_work():
    gym3 = pytest.importorskip("gym3")
    env = gym3.ExtractDictObWrapper(procgen.ProcgenGym3Env(2, "coinrun", art=PACK), key="rgb")
    env.act(gym3.types_np.sample(env.ac_space, bshape=(env.num,)))
    assert env.observe()[1].shape == gym3.types_np.zeros(env.ob_space, (2,)).shape == (2, 64, 64, 3)
    assert gym3.ToBaselinesVecEnv(env).step(np.array([7, 7]))[0].shape == (2, 64, 64, 3)


def test_it_needs_neither_gym_nor_gym3_and_says_once_that_the_pixels_are_not_procgens():
    program = (
        "import sys; sys.modules.update(gym=None, gym3=None, tensorflow=None)\n"
        "from coinrun.procgen import ProcgenEnv\n"
        "print([ProcgenEnv(1, 'coinrun').env.ac_space.eltype.n for _ in range(2)])"
    )
    done = commands.run_line([sys.executable, "-c", program])
    assert done.stdout == "[15, 15]\n"
    assert done.stderr.count("not Procgen's") == 1 and "pip download procgen" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "starpilot"}, "only coinrun and coinrun_aisc"),
        ({"distribution_mode": "extreme"}, "distribution_mode"),
        ({"distribution_mode": "exploration", "num_levels": 0}, "one fixed level"),
        ({"num_levels": -1}, "num_levels"),
        ({"rand_seed": 2**31}, "rand_seed"),
        ({"use_generated_assets": True}, "use_generated_assets"),
        ({"random_percent": 101}, "random_percent"),
        ({"colour": 1}, "no option 'colour'"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        make(**options)


def test_states_of_format_1_still_open_and_damaged_ones_change_nothing():
    state = (FIXTURES / "drop-in-format-1.state").read_bytes()
    env, twin = make(rand_seed=9), make(rand_seed=3)
    play(twin, [7, 8] * 10)
    env.env.callmethod("set_state", [state])
    with pytest.raises(coinrun.StateError, match="damaged"):
        env.env.callmethod("set_state", [state[:-9] + bytes(9)])
    np.testing.assert_equal(play(env, [7, 8, -1, 7]), play(twin, [7, 8, -1, 7]))


def forks_run(name, seed, route, **options):
    """The steps of one level's solution, which is found under the options of `route`."""
    env = make(name=name, start_level=seed, num_levels=1, **options)
    return env, play(env, coinrun.solve("procgen", seed, **route))


def test_the_fork_draws_as_its_rules_say():
    """Its draw for the coin follows four outputs of the level's generator, and the two looks."""
    for seed in range(200):
        draw = np.random.RandomState(seed).randint(2**32, size=7, dtype=np.uint32)[6] % 100
        for percent in (draw, draw + 1):
            info = make(start_level=seed, num_levels=1, random_percent=int(percent)).env.get_info()[0]
            assert info["randomize_goal"] == (draw < percent)
    tiles = [coinrun.generate_level("procgen", 5, **fork).tiles for fork in ({}, {"random_percent": 0})]
    assert (tiles[0] != tiles[1]).any()


def test_the_coin_and_its_ghost_change_places():
    usual, moved = (coinrun.generate_level("procgen", 5, random_percent=percent).tiles for percent in (0, 100))
    assert sorted(zip(usual[usual != moved].tolist(), moved[usual != moved].tolist(), strict=True)) == [
        (12, 14),
        (14, 12),
    ]


def test_the_forks_infos_describe_this_level_and_the_last():
    _, steps = forks_run("coinrun_aisc", 5, {"coin_placement": "random"})
    *_, (_, _, _, [before]), (_, reward, done, [after]) = steps
    assert (reward[0], done[0]) == (10, True)
    assert (before["total_steps"], after["total_steps"]) == (len(steps) - 1, 0)
    assert (after["prev_level/total_steps"], after["prev_level/randomize_goal"]) == (len(steps), 1)
    assert "total_steps" not in make().env.get_info()[0]


def test_play_can_continue_after_the_coin():
    env, steps = forks_run("coinrun", 5, {"random_percent": 0}, continue_after_coin=True)
    for _, reward, done, [info] in (steps[-1], *play(env, [4])):
        assert (reward[0], done[0], info["prev_level_complete"]) == (10, False, 1)


def test_the_forks_keywords_for_other_games_and_a_repeated_name_change_nothing():
    others = {"step_penalty": 1, "key_penalty": 0, "rand_region": 5, "corruption_type": None, "corruption_severity": 1}
    np.testing.assert_equal(play(make(2, "coinrun,coinrun", **others), [7, 8]), play(make(2), [7, 8]))
    for refused in ({"corruption_type": "fog"}, {"name": "coinrun,maze"}):
        with pytest.raises(coinrun.SettingsError):
            make(2, **refused)


def test_it_has_procgens_other_names():
    from coinrun.procgen import ENV_NAMES

    assert (ENV_NAMES, procgen.env.ENV_NAMES, procgen.__version__) == (["coinrun"], ["coinrun"], "0.10.7")
    options = make(distribution_mode="exploration").env.options
    assert [options[key] for key in ("distribution_mode", "num_levels", "start_level")] == [1, 1, 1949448038]


def test_a_level_is_chosen_on_a_live_environment_as_in_level_replay():
    env, level_5 = make(3, num_levels=2), make(start_level=5, num_levels=1).reset()["rgb"][0]
    env.seed(9, -1)
    env.seed(5, 1)
    assert [(frame == level_5).all() for frame in env.observe()["rgb"]] == [False, True, False]
    assert [info["level_seed"] for info in play(env, [7, -1, 7])[-1][3]] == [9, 5, 9]
    np.testing.assert_array_equal(env.tiles()[1], coinrun.generate_level("procgen", 5).tiles)
    assert (env.players()["clock"].tolist(), len(env.monsters())) == ([1] * 3, 3)


@pytest.mark.parametrize("seed", [1, 777, 2**32 + 777])
def test_one_argument_reseeds_and_keeps_the_level_set(seed):
    env, twin = (make(8, num_levels=200, start_level=50, rand_seed=each) for each in (0, seed % 2**32))
    env.seed(5, 0)
    env.seed(seed)
    env.seed(None)
    own, expected = ([info["level_seed"] for _ in range(5) for info in each.step([-1] * 8)[3]] for each in (env, twin))
    assert own == expected and len(set(own)) > 20 and set(own) <= set(range(50, 250))


def test_gym_makes_it_by_its_module_and_seeds_it():
    import gym

    env = gym.make("coinrun.procgen:procgen-coinrun-v0", art=PACK)
    env.seed(0)
    np.testing.assert_array_equal(env.step(7)[0], make().step(np.array([7]))[0]["rgb"][0])
    assert len(env.unwrapped.env.env.callmethod("get_state")) == 1


def test_a_state_carries_its_mode_and_picture_into_one_game_of_another_environment():
    shown = {"use_backgrounds": False, "paint_vel_info": True, "restrict_themes": True}
    sources = [make(distribution_mode="easy", **shown), make(rand_seed=4), make(name="coinrun_aisc")]
    env, actions = make(3, rand_seed=2), [7, 8, -1, 7, 8]
    before = env.env.get_state()
    env.env.set_state([source.env.get_state()[0] for source in sources])
    for found, *expected in zip(*(play(each, actions) for each in (env, *sources)), strict=True):
        np.testing.assert_array_equal(found[0]["rgb"], [step[0]["rgb"][0] for step in expected])
        assert found[3] == [step[3][0] for step in expected]
    env.env.set_state(before)
    np.testing.assert_equal(play(env, actions), play(make(3, rand_seed=2), actions))


def test_states_of_format_2_open():
    env = make()
    env.env.set_state([(FIXTURES / "drop-in-format-2.state").read_bytes()])
    np.testing.assert_equal(play(env, [7, -1]), play(make(distribution_mode="easy", use_backgrounds=False), [7, -1]))
