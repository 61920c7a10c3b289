"""The centred observation, against the geometry of the level and against the other symbols."""

import numpy as np
import pytest

import coinrun

CENTRED = {"solid": 0, "crate": 1, "lava": 2, "saw": 3, "leftward": 4, "rightward": 5, "coin": 6, "ladder": 7}
SYMBOLIC = {"solid": 0, "crate": 1, "ladder": 2, "lava": 3, "coin": 4}
SEATS = {"standard": (4, 3), "procgen": (4, 3), "platform": (7, 5), "maze": (7, 5)}


def played(game):
    twins = [coinrun.VectorEnv(game=game, num_envs=32, observation=kind) for kind in ("centred", "symbolic")]
    for envs in twins:
        envs.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(150):
        actions = rng.choice([1, 4, 4, 3] if game != "procgen" else [7, 8], 32)
        centred, symbols = (envs.step(actions)[0] for envs in twins)
        yield centred[:, :-6].reshape(-1, 8, 15, 12), centred[:, -6:], symbols


@pytest.mark.parametrize("game", SEATS)
def test_a_square_holds_the_share_of_it_that_each_thing_covers(game):
    row, column = SEATS[game]
    found, expected = [], []
    for planes, scalars, symbols in played(game):
        np.testing.assert_array_equal(scalars[:, :4], symbols[:, 0, 0, 9:])
        # The player covers its own square exactly, so its shares of the cells blend them into any square.
        player = symbols[:, 5:8, 5:8, 8] / 255
        around = np.lib.stride_tricks.sliding_window_view(symbols, (3, 3), axis=(1, 2))[:, 2:9, 2:9]
        expected.append(np.einsum("nrcpij,nij->nprc", around, player)[:, list(SYMBOLIC.values())])
        found.append(planes[:, [CENTRED[name] for name in SYMBOLIC], row - 3 : row + 4, column - 3 : column + 4])
    tiles = [0, 2, 3, 4] if game == "procgen" else slice(None)  # its crates are bodies
    assert np.std(expected) > 50
    np.testing.assert_allclose(np.array(found)[:, :, tiles], np.array(expected)[:, :, tiles], atol=5)


@pytest.mark.parametrize("game", ["standard", "procgen"])
def test_a_monster_is_where_the_other_symbols_show_it(game):
    seen = 0
    for planes, _, symbols in played(game):
        near = symbols[:, 5:8, 5:8, 5:8].sum(axis=(1, 2), dtype=int)
        around = planes[:, 3:6, 2:7, 1:6].sum(axis=(2, 3), dtype=int)
        assert (around >= np.minimum(near, 255) - 4).all()
        seen += (near > 0).sum(axis=0)
    assert seen.min() > 0
