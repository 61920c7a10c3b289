import numpy as np
import pytest
from PIL import Image

import coinrun
from coinrun import levels
from coinrun.view.sheet import extent
from tests.single_game import single_game

COIN = 12
MAZE_COIN = (255, 255, 0)


def sheet(tmp_path, *flags):
    levels.main([*map(str, flags), "--out", str(tmp_path / "sheet.png")])
    with Image.open(tmp_path / "sheet.png") as image:
        return np.asarray(image)


@pytest.mark.parametrize("game", ["standard", "platform", "maze"])
def test_a_map_leaves_out_no_coin_monster_or_player(game):
    for seed in range(100):
        level = coinrun.generate_level(game, seed)
        places = [*np.argwhere(level.tiles == COIN)[:, ::-1], level.spawn, *level.monsters[:, :2]]
        assert (np.array(places) < extent(single_game(game, seed))).all()


def test_a_short_level_is_not_lost_in_an_empty_world():
    assert extent(single_game("standard", 2)) == (11, 4)


def test_a_map_has_its_coin_where_the_level_has(tmp_path):
    tiles = coinrun.generate_level("maze", 1).tiles
    ((row, column),) = np.argwhere(tiles == COIN)
    cell = 300 / extent(single_game("maze", 1))[0]
    picture = sheet(tmp_path, 1, "-gamet", "maze", "--width", 300)[44:344, 12:312]
    y, x = np.argwhere((picture == MAZE_COIN).all(axis=2)).mean(axis=0)
    assert (x // cell, (300 - y) // cell) == (column, row)


def test_a_level_set_is_drawn_as_its_own_seeds(tmp_path):
    seeds = np.random.RandomState(13).randint(2**32, size=3, dtype=np.uint32)
    of_the_set = sheet(tmp_path, "--num-levels", 500, "--set-seed", 13, "--count", 3)[44:]
    assert np.array_equal(of_the_set, sheet(tmp_path, *seeds)[44:])
    assert not np.array_equal(of_the_set, sheet(tmp_path, "0-2")[44:])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["0-99999"], "change --count"),
        (["--count", 0], "not 0"),
        (["--width", 0], "--width"),
        (["9-3"], "backwards"),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        sheet(tmp_path, *flags)


def test_levels_given_both_ways_are_all_drawn(tmp_path):
    np.testing.assert_array_equal(sheet(tmp_path, 2, "--levels", 1), sheet(tmp_path, 1, 2))
