"""The levels, episodes and frames that were measured on Procgen 0.10.7."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun.env.art.folders import PACK
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.procgen import ProcgenGym3Env

REFERENCE = Path(__file__).parents[1] / "reference" / "procgen"
EPISODES = [json.loads(line) for line in (REFERENCE / "episodes.jsonl").read_text().splitlines()]
LEVELS = dict(np.load(REFERENCE / "levels.npz"))
ENDINGS = {"coin": {"COIN"}, "death": {"MONSTER", "LAVA"}, "timeout": {"TIME"}}


def start(mode, seed, **options):
    games = Games(EnvOptions(game="procgen", distribution_mode=mode, **options), 1)
    games.restart(level_seeds=[seed])
    return games


def actions_of(episode):
    return [int(digit, 16) for digit in episode["actions"]]


def test_every_level_matches():
    assert len(LEVELS["seed"]) == 600
    for index, seed in enumerate(LEVELS["seed"].tolist()):
        games = start("hard" if LEVELS["hard"][index] else "easy", seed, observation="symbolic")
        world, things = games.worlds()[0], games.monsters()[0]
        np.testing.assert_array_equal(world["tiles"], LEVELS["tiles"][index])
        assert world["looks"][[2, 0, 1]].tolist() == LEVELS["looks"][index].tolist()
        assert world["background_shift"] == LEVELS["shift"][index]
        ours = np.stack(
            [things["kind"], things["x"] - 0.5, things["y"] - 0.5, things["look"], np.sign(things["vx"])], 1
        )
        np.testing.assert_array_equal(ours, LEVELS["things"][LEVELS["things"][:, 0] == index, 1:])


@pytest.mark.parametrize("mode", ["easy", "hard"])
def test_levels_come_in_the_same_order(mode):
    seeds = []
    for num_levels, count in ((0, 200), (200, 100)):
        env = ProcgenGym3Env(2, "coinrun", distribution_mode=mode, rand_seed=7, num_levels=num_levels, art=PACK)
        for _ in range(count):
            seeds.append(env.get_info()[0]["level_seed"])
            env.act(np.array([-1, 4]))
    assert seeds == LEVELS["seed"][LEVELS["hard"] == (mode == "hard")].tolist()


def test_every_episode_has_its_path_reward_and_ending():
    traces = np.load(REFERENCE / "traces.npz")
    assert len(EPISODES) == 100
    for line, episode in enumerate(EPISODES):
        games, path = start(episode["mode"], episode["seed"], observation="symbolic"), []
        *earlier, last = actions_of(episode)
        for action in earlier:
            outcome = games.step([action])
            assert (outcome.reward[0], outcome.ending[0]) == (0, 0)
            path.append(games.players()[0].item()[:4])
        assert (np.array(path, "f4") + np.float32(0)).tobytes() == traces[str(line)].tobytes(), line
        outcome = games.step([last])
        assert outcome.reward[0] == episode["reward"]
        assert coinrun.Ending(outcome.ending[0]).name in ENDINGS[episode["ending"]]


def test_every_episode_has_its_frames(procgen_art):
    for episode in EPISODES:
        games, digest = start(episode["mode"], episode["seed"], art=procgen_art), hashlib.sha256()
        for action in actions_of(episode):
            digest.update(games.observe())
            games.step([action])
        assert digest.hexdigest()[:16] == episode["frames"], episode


def test_frames_match_under_every_option(shared, procgen_art):
    stored = np.load(shared / "reference" / "procgen" / "frames.npz")
    for frame, line, steps, options in zip(*map(stored.get, ("frame", "episode", "steps", "options")), strict=True):
        episode = EPISODES[line]
        level = {"distribution_mode": episode["mode"], "start_level": episode["seed"], "num_levels": 1}
        env = ProcgenGym3Env(1, "coinrun", art=procgen_art, **level, **json.loads(options))
        for action in actions_of(episode)[:steps]:
            env.act(np.array([action]))
        np.testing.assert_array_equal(env.observe()[1]["rgb"][0], frame, err_msg=options)
