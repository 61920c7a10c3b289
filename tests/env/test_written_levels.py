"""Levels as values: their text, their edits, and the environments that play them."""

import copy
import gc
import hashlib
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import Level
from coinrun.env.levels.level_sets import parse_levels
from coinrun.env.options import GAMES

FIXTURES = Path(__file__).with_name("fixtures")
SMALL = "......$\n\nP..S.##\n"
KINDS = [
    *({"game": game} for game in GAMES),
    {"game": "standard", "high_difficulty": True, "coin_placement": "random", "looks": "test"},
    {"game": "procgen", "random_percent": 50},
    {"game": "procgen", "distribution_mode": "easy"},
]
KEPT = re.compile(r"line \d+, column \d+: ")


def generated(kind, seed):
    return coinrun.generate_level(seed=seed, **kind)


@pytest.mark.filterwarnings("ignore:these pixels")
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_generated_level_survives_its_text_and_then_plays_and_looks_as_its_seed_does(kind):
    seeds, rng = range(150), np.random.default_rng(0)
    levels = [Level.from_text(generated(kind, seed).to_text()) for seed in seeds]
    assert levels == [generated(kind, seed) for seed in seeds]
    twins = [coinrun.VectorEnv(num_envs=len(seeds), **kind) for _ in range(2)]
    first = [envs.reset(seed=0, options={"levels": each})[0] for envs, each in zip(twins, (seeds, levels), strict=True)]
    np.testing.assert_array_equal(*first)
    moves = [7, 7, 8, 8, 6, 3, 1] if kind["game"] == "procgen" else [1, 1, 4, 4, 3, 6, 2]
    for actions in rng.choice(moves, (100, len(seeds))):
        seeded, written = (envs.step(actions) for envs in twins)
        assert all(map(np.array_equal, seeded[:4], written[:4]))
        np.testing.assert_equal(seeded[4].get("reached_goal"), written[4].get("reached_goal"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*KINDS[:4], KINDS[5]], ids=str)
def test_thousands_more_survive_it(kind):
    for seed in [2960, 77888, *np.random.default_rng(1).integers(2**32, size=2000).tolist()]:  # two with holes
        assert Level.from_text(generated(kind, seed).to_text()) == generated(kind, seed)


@pytest.mark.parametrize("game", GAMES)
def test_a_small_level_needs_only_its_rows(game):
    level = Level.from_text(f"game: {game}\n" + ("..$\n.##\nP.." if game == "maze" else SMALL))
    env = coinrun.Env(game, observation="symbolic")
    assert env.reset(options={"level": level})[1]["level_seed"] == level.id
    assert [env.step(action)[4]["solved"] for action in coinrun.solve(level)][-1]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        "\n\n" + SMALL.replace("\n", "  \t\n") + "\n \n",
        SMALL.replace(".", " ").replace("\n\n", "\n       \n").rstrip(),
        "\n    ......$\n\n    P..S.##\n    ",
        "Format : 1\rGAME: Standard\r\rlooks: 0 0 0\r" + SMALL.replace("\n", "\r"),
    ],
)
def test_a_file_as_editors_save_it_reads_the_same(saved, tmp_path):
    (tmp_path / "My level.LEVEL").write_bytes(saved.encode())
    (found,) = parse_levels(tmp_path)
    assert (found.level, found.level.name) == (Level.from_text(SMALL), "My level")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1, column 1: the level has no picture"),
        ("\n  P.x$", "line 2, column 5: 'x' is not among"),
        ("P\t$", r"line 1, column 2: '\\t'"),
        ("P..", "no coin"),
        ("P.$$", "line 1, column 4: .*a second"),
        ("P.P$", "second start"),
        ("..$\n###", "line 2, column 1: the start is inside a wall"),
        ("..W.\nP..$", "line 1, column 3: a walker needs solid ground"),
        ("game: maze\nP.S$", "line 2, column 3: the maze game has no such monster"),
        ("game: procgen\nP.H$", "line 2, column 3: the procgen game has no such tile"),
        ("game: procgen\nP." + "W" * 36 + "$", "column 38: .*at most 35 walkers"),
        ("P$\n" + ("S" * 60 + "\n") * 5, "at most 256 monsters"),
        ("P" + "." * 61 + "$", "line 1, column 63: .*at most 62"),
        ("$\n" + ".\n" * 62, "line 63, column 1: .*at most 62"),
        ("format: 2\nP.$", "line 1, column 9: the level has format 2"),
        ("lookz: 1\nP.$", "no key 'lookz'"),
        ("name: a\nlooks: 0, 9, 0\nP.$", "line 2, column 1: the ground's look must be from 0 to 5"),
        ("name: a\nname: b\nP.$", "line 2, column 1: name is given twice"),
        ("P.$\nname: a", "line 2, .*above the picture"),
        ("walker: 2, 1, look 3\nP.$", r"line 1, column 1: the picture has no walker at \(2, 1\)"),
        ("shift: 0.5\nP.$", "line 1, column 1: only Procgen's game"),
        pytest.param("." * 10**7, "at most 65,536 characters", id="long"),
    ],
)
def test_anything_else_is_refused_by_line_and_column(text, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        Level.from_text(text)


@pytest.mark.parametrize("game", GAMES)
def test_damaged_text_is_refused_or_gives_a_level_that_plays_and_is_restored(game):
    rng, envs, refused = np.random.default_rng(0), coinrun.VectorEnv(game, 1, observation="centred"), 0
    for seed in range(150):
        letters = list(coinrun.generate_level(game, seed).to_text())
        for place in rng.integers(len(letters), size=rng.integers(1, 5)):
            letters[place] = rng.choice([*"..####=%~~oSWF|P$H(9,: \n\0é", ""])
        try:
            level = Level.from_text("".join(letters))
        except coinrun.SettingsError as error:
            refused += 1
            assert KEPT.match(str(error))
            continue
        assert Level.from_text(level.to_text()) == level
        envs.reset(options={"levels": [level]})
        for action in rng.integers(7, size=(30, 1)):
            envs.step(action)
        envs.set_state(envs.get_state())
    assert 10 < refused < 148


def test_edits_return_new_levels():
    level = Level.from_text(SMALL)
    edited = level.with_tiles("#", 5, 1, height=2).without_monster(4, 1).with_monster("walker", 3, 1, look=2)
    edited = edited.with_coin(5, 3).with_start(2, 1).with_looks(ground=3).with_tiles("~", 7, 1)
    assert edited.to_text().splitlines()[2:] == [
        *("looks: 0, 3, 0", "goal: 7, 3", "walker: 3, 1, look 2", ""),
        *("....$..", "....#..", ".PW.##~"),
    ]
    assert level == Level.from_text(SMALL)
    with pytest.raises(coinrun.SettingsError, match=r"inside a wall.*at \(6, 1\)"):
        level.with_start(6, 1)


def test_a_change_to_a_generated_levels_arrays_takes_effect():
    level, env = coinrun.generate_level("standard", 1), coinrun.Env()
    before = level.digest
    level.tiles[9, 2] = 5
    env.reset(options={"level": level})
    assert (env.tiles()[9, 2], level.digest != before) == (5, True)


@pytest.mark.parametrize("game", GAMES)
def test_mutations_are_small_repeatable_and_well_formed(game):
    level, rng = coinrun.generate_level(game, 3), np.random.default_rng(0)
    assert level.mutate(np.random.default_rng(1)) == level.mutate(np.random.default_rng(1))
    for _ in range(150):
        level, parent = level.mutate(rng), level
        assert level != parent and np.sum(level.tiles != parent.tiles) <= 3
        assert Level.from_text(level.to_text()) == level


@pytest.mark.parametrize("game", ["standard", "procgen"])
def test_a_state_or_a_copy_carries_its_levels(game):
    def made():
        levels = [coinrun.generate_level(game, seed).with_looks(1, 1, 1) for seed in (1, 2)]
        envs = coinrun.VectorEnv(game, 8, levels=[*levels, 7], observation="centred")
        assert set(envs.reset(seed=0)[1]["level_seed"].tolist()) == {7, *(level.id for level in levels)}
        return envs.get_state(), pickle.dumps(envs), envs.step(np.ones(8, int))[0]

    state, pickled, expected = made()
    gc.collect()
    other = coinrun.VectorEnv(game, 8, observation="centred")
    other.set_state(state)
    for envs in (other, pickle.loads(pickled), copy.deepcopy(other)):
        np.testing.assert_array_equal(envs.step(np.ones(8, int))[0], expected)


def test_samplers_take_levels_and_an_endless_supply_is_let_go():
    levels = [Level.from_text(f"P{'.' * gap}$", f"gap {gap}") for gap in (2, 3)]
    ordered, pool = coinrun.OrderedLevels(levels), coinrun.LevelPool([1])
    envs = coinrun.VectorEnv(num_envs=3, sampler=ordered, observation="symbolic")
    envs.reset()
    while not ordered.finished:
        envs.step(np.ones(3, int))
    assert [(episode.level.name, episode.solved) for episode in ordered.episodes] == [("gap 2", True), ("gap 3", True)]
    pool.set_state(coinrun.LevelPool(levels).get_state())
    assert pool.levels == tuple(level.id for level in levels)
    env = coinrun.Env(observation="symbolic")
    for number in range(4200):
        env.reset(options={"level": levels[0].with_name(str(number))})
    assert len(env._slot._games._batch._written) < 200


def test_a_level_of_another_game_is_refused():
    with pytest.raises(coinrun.SettingsError, match="of the standard game, not the maze game"):
        coinrun.Env("maze").reset(options={"level": Level.from_text(SMALL)})


def test_a_level_of_format_1_and_a_state_of_format_3_open():
    (level,) = parse_levels(FIXTURES / "format1.level")
    assert level.level == coinrun.generate_level("procgen", 5, random_percent=100)
    env = coinrun.Env("procgen", observation="symbolic")
    env.set_state((FIXTURES / "format3.state").read_bytes())
    assert env.step(7)[4]["level_seed"] == level


def test_the_skills_are_as_pinned_for_their_version_and_the_solver_wins_each():
    levels = [level for family in coinrun.skills().values() for level in family]
    assert len(set(levels)) == 400
    assert [level.name for level in levels if not coinrun.solve(level, budget=200_000)] == []
    assert hashlib.sha256("".join(level.digest for level in levels).encode()).hexdigest()[:8] == "044246fa"
