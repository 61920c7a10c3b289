import json

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import coinrun
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions

AUTOMATIC = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


class Recorder(coinrun.LevelSampler):
    def __init__(self, level=7):
        self.level, self.events = level, []

    def sample(self, rng):
        self.events.append("sample")
        return self.level

    def observe(self, episode):
        self.events.append(episode)

    def abandon(self, level_seed):
        self.events.append(("abandon", level_seed))


@pytest.mark.parametrize("mode", AUTOMATIC)
def test_a_sampler_hears_of_each_episode_before_it_picks_the_next(mode):
    sampler = Recorder()
    envs = coinrun.VectorEnv(num_envs=1, sampler=sampler, autoreset_mode=mode)
    envs.reset()
    actions = coinrun.solve("standard", 7)
    for action in [*actions, 0]:
        envs.step([action])
    envs.reset()
    episode = coinrun.Episode(7, len(actions), 10, coinrun.Ending.COIN, reached_goal=True, slot=0)
    assert sampler.events == ["sample", episode, "sample", ("abandon", 7), "sample"]


def test_a_game_that_plays_on_after_its_end_is_reported_once():
    sampler = Recorder()
    games = Games(EnvOptions(time_limit=2), 1, sampler=sampler)
    games.restart()
    assert [games.step([0]).ending[0] for _ in range(4)] == [0, 4, 4, 4]
    assert sampler.events == ["sample", coinrun.Episode(7, 2, 0, coinrun.Ending.TIME)]


@pytest.mark.parametrize("sampler", [None, coinrun.LevelPool(range(1000))])
def test_a_restart_in_the_step_reports_the_old_level_and_draws_the_new(sampler):
    games = Games(EnvOptions(time_limit=1), 3, sampler=sampler)
    games.seed(0)
    games.restart()
    frames = np.empty(games.shape, np.uint8)
    for _ in range(3):
        old = games.level_seeds
        outcome = games.step([0, 0, 0], frames, restart=True)
        assert outcome.level_seed.tolist() == old.tolist()
        assert (outcome.ending.tolist(), outcome.length.tolist()) == ([4] * 3, [1] * 3)
        assert (games.level_seeds != old).all()
        first_frames, _ = coinrun.VectorEnv(num_envs=3).reset(options={"level_seeds": games.level_seeds})
        np.testing.assert_array_equal(frames, first_frames)


def test_a_sampler_that_returns_no_seed_is_named():
    with pytest.raises(coinrun.SettingsError, match="a sampler's level"):
        coinrun.VectorEnv(sampler=Recorder(level=None)).reset()


def test_a_pool_can_change_while_episodes_play_on():
    pool = coinrun.LevelPool([1, 2])
    envs = coinrun.VectorEnv(num_envs=20, sampler=pool, time_limit=2, autoreset_mode=AutoresetMode.SAME_STEP)
    envs.reset(seed=0)
    pool.levels = "30-31"
    assert [set(envs.step([0] * 20)[4]["level_seed"]) for _ in range(2)] == [{1, 2}, {30, 31}]
    other = coinrun.LevelPool([5])
    other.set_state(pool.get_state())
    assert other.levels == (30, 31)


@pytest.mark.parametrize("mode", AUTOMATIC)
@pytest.mark.parametrize("num_envs", [3, 40])
def test_an_ordered_pass_plays_each_level_once(mode, num_envs, busy_actions):
    levels = list(range(50, 30, -1))
    ordered = coinrun.OrderedLevels(levels)
    envs = coinrun.VectorEnv(num_envs=num_envs, sampler=ordered, time_limit=40, autoreset_mode=mode)
    envs.reset()
    assert envs.reset()[1]["level_seed"][:3].tolist() == levels[:3]  # the first reset's levels were handed back
    ended = []
    for actions in busy_actions(400, num_envs):
        *_, terminated, truncated, info = envs.step(actions)
        ended += info.get("final_info", info)["level_seed"][terminated | truncated].tolist()
    assert ordered.finished
    assert sorted(seed for seed in ended if seed in levels) == sorted(levels)
    assert [episode.level_seed for episode in ordered.episodes] == levels


def test_an_ordered_pass_continues_from_its_state():
    first, second = coinrun.OrderedLevels([5, 6, 7]), coinrun.OrderedLevels([5, 6, 7])
    episodes = [coinrun.Episode(seed, 9, 0.0, coinrun.Ending.LAVA) for seed in (5, 6, 7)]
    assert [first.sample(None), first.sample(None)] == [5, 6]
    first.observe(episodes[0])
    second.set_state(json.loads(json.dumps(first.get_state())))
    assert second.sample(None) == 7
    assert not second.finished
    for episode in episodes[1:]:
        second.observe(episode)
    assert second.episodes == episodes


def finish(envs, ordered):
    for _ in range(100):
        envs.step([0] * envs.num_envs)
    return [episode.level_seed for episode in ordered.episodes]


def short_games(sampler):
    envs = coinrun.VectorEnv(num_envs=3, sampler=sampler, time_limit=5, observation="symbolic")
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize("restored", ["games", "sampler", "games, sampler", "sampler, games"])
def test_an_ordered_pass_loses_no_level_whatever_is_restored(restored):
    ordered = coinrun.OrderedLevels(range(10))
    envs = short_games(ordered)
    owners = {"games": envs, "sampler": ordered}
    states = {name: owner.get_state() for name, owner in owners.items()}
    for _ in range(8):
        envs.step([0] * 3)
    for name in restored.split(", "):
        owners[name].set_state(states[name])
    assert finish(envs, ordered) == list(range(10))


def test_closing_hands_back_the_levels_that_were_being_played():
    ordered = coinrun.OrderedLevels(range(10))
    short_games(ordered).close()
    assert finish(short_games(ordered), ordered) == list(range(10))


def test_a_level_is_played_again_if_observe_raised_for_it():
    class Faulty(coinrun.OrderedLevels):
        faults = 1

        def observe(self, episode):
            if self.faults:
                self.faults -= 1
                raise OSError
            super().observe(episode)

    ordered = Faulty(range(10))
    envs = short_games(ordered)
    with pytest.raises(OSError):
        finish(envs, ordered)
    assert finish(envs, ordered) == list(range(10))
