"""The levels, episodes and frames that were measured on the 2018 release."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from tests.classic_games import CLASSIC_GAMES

REFERENCE = Path(__file__).parents[1] / "reference"
EPISODES = [json.loads(line) for line in (REFERENCE / "episodes.jsonl").read_text().splitlines()]


def digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def parts(level):
    return level.tiles, np.array([*level.spawn, *level.looks], "<i4"), level.monsters.astype("<i4")


def start(episode, **options):
    games = Games(EnvOptions(game=episode["game"], high_difficulty=episode["high_difficulty"], **options), 1)
    games.restart(level_seeds=[episode["seed"]])
    return games


def replay(games, actions):
    """The outcome of each step, and (x, y, vx, vy) after it."""
    outcomes, trace = [], []
    for action in actions:
        outcomes.append(games.step([int(action)]))
        trace.append(games.players()[0].item()[:4])
    return outcomes, np.array(trace, "<f4") + np.float32(0)  # which turns -0 into 0


def test_levels_that_are_stored_in_full_match():
    stored = np.load(REFERENCE / "levels.npz")
    keys = {name.rpartition("_")[0] for name in stored}
    assert len(keys) >= 100
    for key in keys:
        game, high, seed = key.split("_")
        level = coinrun.generate_level(game, int(seed), high == "1")
        for part, ours in zip(("tiles", "header", "monsters"), parts(level), strict=True):
            np.testing.assert_array_equal(ours, stored[f"{key}_{part}"], err_msg=f"{key} {part}")


def test_every_level_has_its_digest():
    rows = list(csv.DictReader((REFERENCE / "levels.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 2523
    for row in rows:
        level = coinrun.generate_level(row["game"], int(row["seed"]), row["high_difficulty"] == "1")
        assert digest(*parts(level)) == row["digest"], row


@pytest.mark.parametrize("game", CLASSIC_GAMES)
def test_every_episode_has_its_path_rewards_and_ending(game):
    traces = np.load(REFERENCE / "traces.npz")
    episodes = [episode for episode in EPISODES if episode["game"] == game]
    assert len(episodes) > 40
    for episode in episodes:
        key = f"{game}_{episode['high_difficulty']:d}_{episode['seed']}"
        games = start(episode, observation="symbolic")
        outcomes, trace = replay(games, episode["actions"])
        if key in traces and digest(traces[key]) == episode["digest"]:
            np.testing.assert_array_equal(trace, traces[key], err_msg=key)  # shows where they part
        assert digest(trace) == episode["digest"], key
        rewards = {str(step): outcome.reward[0] for step, outcome in enumerate(outcomes, 1) if outcome.reward[0]}
        assert rewards == episode["rewards"], key
        assert [step for step, outcome in enumerate(outcomes, 1) if outcome.ending[0]] == [len(outcomes)], key
        assert (outcomes[-1].ending[0] == coinrun.Ending.COIN) == (outcomes[-1].reward[0] >= 10), key
        assert games.step([int(episode["actions"][-1])]).reward[0] == episode["late_reward"], key


@pytest.fixture(scope="module")
def frames(shared):
    return dict(np.load(shared / "reference" / "frames.npz"))


def moments(frames, art, prefix=""):
    """The game at each stored moment, with the 2018 picture of it."""
    for line, steps, frame in zip(*(frames[prefix + name] for name in ("episode", "steps", "frame")), strict=True):
        games = start(EPISODES[line], art=art)
        for action in EPISODES[line]["actions"][:steps]:
            games.step([int(action)])
        yield games, frame.astype(int)


def test_general_path_draws_the_2018_observations(frames, classic_art):
    errors = np.array([abs(games.render(64)[0] - frame) for games, frame in moments(frames, classic_art)])
    assert errors.mean(axis=(1, 2, 3)).max() < 0.6
    assert errors[:, :, 1:].max() <= 16


def test_general_path_draws_the_2018_large_pictures(frames, classic_art):
    errors = [abs(games.render(512)[0] - frame).mean() for games, frame in moments(frames, classic_art, "hres_")]
    assert max(errors) < 0.6


def test_stamps_are_close_to_the_2018_observations_in_each_game(frames, classic_art):
    errors = {game: [] for game in CLASSIC_GAMES}
    for games, frame in moments(frames, classic_art):
        errors[games.options.game].append(abs(games.observe()[0] - frame).mean())
    assert all(np.mean(each) <= 2.0 for each in errors.values()), errors
