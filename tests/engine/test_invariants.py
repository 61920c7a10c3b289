"""What holds for any seed and any actions."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import coinrun
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from tests.classic_games import CLASSIC_GAMES

SOLID, COIN = (1, 2, 3, 4), 12

any_level = {"game": st.sampled_from(CLASSIC_GAMES), "seed": st.integers(0, 2**32 - 1), "high": st.booleans()}
held_keys = st.lists(st.tuples(st.integers(0, NUM_ACTIONS - 1), st.integers(1, 12)), min_size=10, max_size=40)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@seeded
@given(**any_level)
def test_levels_are_well_formed(game, seed, high):
    level = coinrun.generate_level(game, seed, high)
    solid = np.isin(level.tiles, SOLID)
    assert level.tiles.max() <= COIN
    assert game == "platform" or (level.tiles == COIN).sum() == 1
    assert not solid[level.spawn[::-1]]
    assert not solid[level.monsters[:, 1], level.monsters[:, 0]].any()
    buried = solid[:-1, 1:-1] & solid[1:, 1:-1]
    assert (level.tiles[:-1, 1:-1][buried] == 1).all()


@seeded
@given(**any_level, keys=held_keys)
def test_play_stays_in_bounds_pays_for_coins_and_can_be_saved(game, seed, high, keys):
    options = EnvOptions(game=game, levels=(seed,), high_difficulty=high, observation="symbolic")
    games, twin = Games(options, 1), Games(options, 1)
    coins, rows, total = (games.tiles() == COIN).sum(), games.monsters()[0]["y"], 0
    for action, steps in keys:
        twin.set_state(games.get_state())
        for _ in range(steps):
            outcome = games.step([action])
            total += twin.step([action]).reward[0]
        assert twin.get_state() == games.get_state()
        np.testing.assert_array_equal(twin.monsters()[0], games.monsters()[0])

        player, left = games.players()[0], (games.tiles() == COIN).sum()
        assert 0 < player["x"] < 63
        assert 0 <= player["y"] <= 63
        assert abs(player["vy"]) <= 1.5
        assert outcome.episode_return[0] == total == coins - left + 9 * (left == 0 < coins)
        np.testing.assert_array_equal(games.monsters()[0]["y"], rows)
