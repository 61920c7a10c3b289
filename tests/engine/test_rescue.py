"""The last chance to win, against rollouts that share nothing with the search."""

import contextlib

import numpy as np
import pytest

import coinrun
from coinrun.data.trajectories import record
from coinrun.env.engine import Verdict
from coinrun.env.games import Games
from coinrun.env.levels import rescue
from coinrun.env.levels.generation import search
from coinrun.env.levels.written import LevelId
from coinrun.env.options import EnvOptions

DEATHS = (coinrun.Ending.MONSTER, coinrun.Ending.LAVA)
ROLLOUTS = 400
ONWARD = {"standard": (1, 4), "procgen": (7, 8)}  # right, and right with a jump


def played(options, level, actions):
    with contextlib.closing(Games(options.undrawn, 1)) as game:
        return record(game, level, 0, actions)


def rollouts_win(games, state):
    """Each holds one random action after another, for up to 12 steps each, and at last runs blindly to the right."""
    rng, options = np.random.default_rng(0), games.options
    games.set_state(state)
    held, until = np.zeros(ROLLOUTS, int), np.zeros(ROLLOUTS, int)
    for step in range(150):
        held = np.where(until <= step, rng.integers(min(options.num_actions, 9), size=ROLLOUTS), held)
        until = np.where(until <= step, step + rng.integers(1, 13, ROLLOUTS), until)
        endings = games.step(held if step < 25 else rng.choice(ONWARD[options.game], ROLLOUTS)).ending
        if endings.all():
            break
    return (endings == coinrun.Ending.COIN).any()


def steps_with_a_win(options, level, actions, first):
    with contextlib.closing(Games(options.undrawn, ROLLOUTS, threads=1)) as games:
        games.restart(level_seeds=[level] * ROLLOUTS, noise_seeds=[0] * ROLLOUTS)
        states = {}
        for step, action in enumerate(actions):
            if step >= first:
                states[step] = games.get_state()
            games.step(np.full(ROLLOUTS, action))
        return [step for step, state in states.items() if rollouts_win(games, state)]


def check_rescues(episodes):
    """Returns the steps."""
    steps, wins_at_the_mark = [], 0
    for episode in episodes:
        (options, level), own = episode._played_in, episode.actions.tolist()
        step, actions = episode.rescue()
        rescued = played(options, level, own[:step] + actions)
        assert rescued.solved and len(rescued.actions) == step + len(actions)
        wins = steps_with_a_win(options, level, own, step)
        assert wins in ([], [step])
        wins_at_the_mark += len(wins)
        steps.append(step)
    assert wins_at_the_mark  # or the rollouts would be too weak to find a wrong mark
    return steps


@pytest.mark.slow
@pytest.mark.filterwarnings("error:the search gave up")
@pytest.mark.parametrize(("name", "count"), [("standard", 200), ("procgen-symbolic", 200)])
def test_no_rollout_wins_after_a_shipped_agents_last_chance(name, count):
    result = coinrun.evaluate(coinrun.pretrained(name), episodes=count, test_distribution="high")
    deaths = [index for index, each in enumerate(result.per_episode) if each["ending"] in ("monster", "lava")]
    assert len(check_rescues(map(result.replay, deaths))) >= 2


@pytest.mark.filterwarnings("error:the search gave up")
@pytest.mark.parametrize("game", ["standard", "procgen"])
def test_no_rollout_wins_after_a_blind_players_last_chance(game):
    options = EnvOptions(game=game)
    actions = np.random.default_rng(0).choice(ONWARD[game], (24, options.last_step))
    episodes = [played(options, level, actions[level]) for level in range(24)]
    assert len(check_rescues(each for each in episodes if each.ending in DEATHS)) >= 5


def written(text):
    level = LevelId(coinrun.Level.from_text(text))
    return EnvOptions(game=level.level.game), level


def test_there_is_no_rescue_of_a_win_or_a_time_out_or_a_lost_cause():
    assert played(EnvOptions(), 7, coinrun.solve("standard", 7)).rescue() is None
    assert played(EnvOptions(time_limit=5), 7, [0] * 5).rescue() is None
    assert played(*written("#P#.\n#.#.\n#.#.\n#~#$"), [0] * 9).rescue() is None


def test_a_search_that_runs_out_of_budget_says_that_it_gave_up():
    options, level = written("P.." + "S" * 16 + "..$")
    assert search(options, level, 1000).verdict == Verdict.GAVE_UP
    with pytest.warns(coinrun.CoinRunWarning, match="gave up without a win"):
        assert played(options, level, [1] * 30).rescue(budget=1000) is None
    assert search(*written("game: maze\nP.#.$"), 1000).verdict == Verdict.NO_WAY


@pytest.mark.parametrize("needed", [1, 1000])
def test_the_whole_budget_is_spent_in_vain_once_if_small_searches_find_the_mark(monkeypatch, needed):
    given_up = []

    def wins_up_to_step_30(options, level, budget, played):
        if len(played) <= 30 and budget >= (needed if len(played) > 20 else 1):
            return Verdict.WON, [1]
        given_up.append(budget)
        return Verdict.GAVE_UP, []

    monkeypatch.setattr(rescue, "search", wins_up_to_step_30)
    assert rescue.last_chance(EnvOptions(), 0, [0] * 70, 1000) == (30, [1], True)
    assert (given_up.count(1000) == 1) == (needed == 1)


def test_a_last_coin_counts_even_if_its_step_kills():
    options, level = written("game: platform\n#P#\n#.#\n#$#\n#.#\n#.#\n#.#\n#.#\n#$#\n#~#")
    verdict, actions = search(options, level, 10_000)
    assert verdict == Verdict.WON and played(options, level, actions).solved


def test_sticky_actions_and_unknown_rules_are_refused():
    episode = played(EnvOptions(sticky_actions=0.1), written("P..S..$")[1], [1] * 50)
    with pytest.raises(coinrun.SettingsError, match="sticky actions"):
        episode.rescue()
    with pytest.raises(coinrun.SettingsError, match="only on an episode from an evaluation's replay"):
        type(episode)(*episode).rescue()
