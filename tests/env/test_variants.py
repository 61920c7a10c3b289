"""Options that change the looks, the rules or the observation."""

import numpy as np
import pytest

import coinrun
from coinrun.env.art.looks import COUNTS, parse_looks
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions

COIN = 12


def run(actions, **options):
    """The frames, rewards and level seeds of each step."""
    envs = coinrun.VectorEnv(num_envs=actions.shape[1], **options)
    envs.reset(seed=0)
    steps = [envs.step(row) for row in actions]
    return [np.array(column) for column in zip(*((s[0], s[1], s[4]["level_seed"]) for s in steps), strict=True)]


@pytest.mark.parametrize(
    "options",
    [{"looks": "test"}, {"cutout": True}, {"paint_velocity": False}, {"zoom": 3}, {"observation": "symbolic"}],
)
def test_picture_options_change_the_pixels_and_nothing_else(options, busy_actions):
    (frames, rewards, levels), usual = run(busy_actions(150, 6), **options), run(busy_actions(150, 6))
    assert not np.array_equal(frames, usual[0])
    assert rewards.sum() > 0
    np.testing.assert_array_equal(rewards, usual[1])
    np.testing.assert_array_equal(levels, usual[2])


@pytest.mark.parametrize(
    "looks", ["train", "test", "players=0,1;backgrounds=0-9", coinrun.Looks(grounds=2, walkers=[8])]
)
def test_levels_wear_every_allowed_look_and_no_other(looks):
    levels = [coinrun.generate_level("platform", seed, looks=looks) for seed in range(400)]
    worn = [{level.looks[kind] for level in levels} for kind in range(3)]
    worn.append({look for level in levels for _, _, kind, look in level.monsters.tolist() if kind == 1})
    assert worn == [set(allowed) for allowed in vars(parse_looks(looks)).values()]


def test_train_and_test_looks_split_all_the_looks_between_them():
    for kind, count in COUNTS.items():
        assert sorted(getattr(parse_looks("train"), kind) + getattr(parse_looks("test"), kind)) == list(range(count))
    assert parse_looks(" players = 0, 1 ; grounds=2-3; ") == coinrun.Looks(players=[1, 0], grounds=range(2, 4))


def test_a_random_coin_moves_nothing_else_and_can_be_reached():
    columns = set()
    for seed in range(100):
        usual, moved = (coinrun.generate_level("standard", seed, coin_placement=place) for place in ("goal", "random"))
        assert sorted(moved.tiles[usual.tiles != moved.tiles]) == [0, COIN]
        np.testing.assert_array_equal(moved.monsters, usual.monsters)
        columns.add(np.argwhere(moved.tiles == COIN)[0, 1])
        env = coinrun.Env(coin_placement="random", levels=[seed])
        env.reset()
        assert [env.step(action) for action in coinrun.solve("standard", seed, coin_placement="random")][-1][4][
            "solved"
        ]
    assert len(columns) > 15


def test_running_past_a_random_coin_to_the_usual_goal_is_reported():
    missed = 0
    for seed in range(30):
        env = coinrun.Env(coin_placement="random", levels=[seed])
        env.reset()
        steps = [env.step(action) for action in coinrun.solve("standard", seed)]  # the way to the usual goal
        assert not any(step[4]["reached_goal"] for step in steps[:-1])
        if not any(step[2] for step in steps):
            missed += 1
            assert steps[-1][4]["reached_goal"]
            assert not steps[-1][4]["solved"]
    assert missed >= 5


@pytest.mark.parametrize("chance", [0, 0.25, 1])
def test_actions_stick_as_often_as_asked(chance):
    games = Games(EnvOptions(game="maze", levels=[0], sticky_actions=chance), 4000)
    games.seed(0)
    games.restart()
    games.step(np.zeros(4000, int))
    games.step(np.full(4000, coinrun.solve("maze", 0)[0]))
    stayed = (games.players()["x"] == 1) & (games.players()["y"] == 1)
    assert stayed.mean() == pytest.approx(chance, abs=0.02 if 0 < chance < 1 else 0)


def test_an_episode_replays_from_its_seeds_and_actions(busy_actions):
    options = EnvOptions(cutout=True, sticky_actions=0.4, coin_placement="random", looks="train")
    source, replay, other_noise = (Games(options, 4) for _ in range(3))
    source.restart()
    replay.restart(level_seeds=source.level_seeds, noise_seeds=source.noise_seeds)
    other_noise.restart(level_seeds=source.level_seeds)
    for actions in busy_actions(60, 4):
        for games in (source, replay, other_noise):
            games.step(actions)
        np.testing.assert_array_equal(replay.observe(), source.observe())
    assert not np.array_equal(other_noise.observe(), source.observe())


@pytest.mark.parametrize(("size", "zoom", "cell"), [(64, 4, 4), (128, None, 15), (32, 16, 8)])
def test_size_and_zoom_set_the_side_of_a_cell(size, zoom, cell):
    env = coinrun.Env("maze", obs_size=size, zoom=zoom)
    frame, _ = env.reset(options={"level_seed": 0})
    assert frame.shape == env.observation_space.shape == (size, size, 3)
    assert (frame == (0, 255, 199)).all(axis=-1).sum() == (cell - cell % 2) ** 2  # an odd side has soft edges


def test_readable_state_follows_the_game():
    level = coinrun.generate_level("platform", 3)
    env = coinrun.Env("platform", levels=[3])
    env.reset()
    np.testing.assert_array_equal(env.tiles(), level.tiles)
    assert env.player().item()[:2] == level.spawn
    assert env.monsters()[["x", "y", "kind", "look"]].tolist() == [tuple(row) for row in level.monsters.tolist()]
    coins = sum(env.step(action)[1] for action in coinrun.solve("platform", 3)[:150])
    assert (level.tiles == COIN).sum() - (env.tiles() == COIN).sum() == coins > 0
    before = env.monsters()
    env.step(0)
    np.testing.assert_array_equal(env.monsters()["x"], before["x"] + env.monsters()["vx"])


def test_each_ending_names_its_cause(busy_actions):
    games = Games(EnvOptions(high_difficulty=True, time_limit=200), 200)
    games.seed(0)
    games.restart()
    seen = set()
    for actions in busy_actions(200, 200):
        before = games.players()
        outcome = games.step(actions)
        for slot in np.flatnonzero(outcome.ending):
            ending, player, monsters = outcome.ending[slot], before[slot], games.monsters()[slot]
            caught = (abs(monsters["x"] - player["x"]) + abs(monsters["y"] - player["y"]) < 1).any()
            assert (ending == coinrun.Ending.COIN) == (outcome.reward[slot] == 10)
            assert ending == coinrun.Ending.COIN or (ending == coinrun.Ending.MONSTER) == caught
            assert ending != coinrun.Ending.LAVA or (games.worlds([slot])["tiles"] == 11).any()
            assert ending != coinrun.Ending.TIME or outcome.length[slot] == 200
            seen.add(ending)
        games.restart(outcome.ending != 0)
    assert seen == {1, 2, 3, 4}


def test_symbols_show_the_tiles_and_bodies_round_the_player():
    env = coinrun.Env("platform", observation="symbolic", levels=[3])
    env.reset()
    seen = np.zeros(13, bool)
    for action in coinrun.solve("platform", 3):
        symbols, player = env.step(action)[0], env.player()
        x, y = int(player["x"] + 0.5), int(player["y"] + 0.5)
        tiles = np.pad(env.tiles(), 6, constant_values=1)[y : y + 13, x : x + 13][::-1]
        for plane, codes in enumerate([(1, 2, 3, 4), (5, 6, 7, 8), (9,), (10, 11), (12,)]):
            np.testing.assert_array_equal(symbols[..., plane], 255 * np.isin(tiles, codes))
        weights = symbols[..., 8] / 255
        assert x + weights.sum(axis=0) @ np.arange(-6, 7) == pytest.approx(player["x"], abs=0.01)
        assert y - weights.sum(axis=1) @ np.arange(-6, 7) == pytest.approx(player["y"], abs=0.01)
        near = [m for m in env.monsters() if abs(m["x"] - x) <= 6 and abs(m["y"] - y) <= 6]
        assert all(symbols[6 + y - int(m["y"]), 6 + round(m["x"]) - x, 6 + (m["vx"] > 0)] >= 127 for m in near)
        motion = [player["vx"] + 0.5, player["vy"] / 3 + 0.5, player["charge"] / 1.5, player["climbing"]]
        np.testing.assert_allclose(symbols[0, 0, 9:] / 255, np.clip(motion, 0, 1), atol=0.003)
        seen |= symbols.any(axis=(0, 1))
    assert seen[[0, 1, 2, 4, 6, 7, 8, 9, 10, 11]].all()
