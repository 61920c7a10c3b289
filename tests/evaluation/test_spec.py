"""What a score says of itself: its levels, how they differ from training, and how sure it is."""

import json
import sys

import numpy as np
import pytest

import coinrun
from coinrun import enjoy
from coinrun.env.levels.layouts import seen_layouts
from coinrun.env.options import EnvOptions
from coinrun.evaluation.scores import effective_trials, wilson_interval
from tests import commands


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    usual = {"architecture": "mosaic", "num_envs": 4, "num_steps": 8, "total_timesteps": 32, "seed": 1}
    coinrun.train(coinrun.Settings(num_levels=100, time_limit=2, random_coin_share=0.2, save_dir=folder, **usual))
    return folder / "sav_tmp_0"


@pytest.fixture(scope="module")
def agent(trained):
    return coinrun.load_agent(trained)


def enjoyed(folder, *flags):
    enjoy.main([*map(str, flags), "--json", str(folder / "score.json")])
    return json.loads((folder / "score.json").read_text())


def run_and_jump(observations):
    return np.where(observations[:, 6, 6, 11] > 0, 1, 4)  # a jump starts when its key is let go


@pytest.mark.parametrize(
    ("options", "distribution", "differences"),
    [
        ({}, "same", []),
        ({"looks": "all", "zoom": 5, "time_limit": 2}, "same", []),
        ({"high_difficulty": True}, "high", ["high difficulty"]),
        ({"test_distribution": "high"}, "high", ["high difficulty"]),
        ({"looks": "test"}, "other", ["--looks test"]),
        ({"sticky_actions": 0.25, "high_difficulty": True}, "other", ["high difficulty", "--sticky-actions 0.25"]),
        ({"coin_placement": "random"}, "other", ["--coin-placement random", "--random-coin-share 0.0"]),
        ({"game": "platform", "random_coin_share": 0}, "other", ["--game-type platform", "--random-coin-share 0.0"]),
    ],
)
def test_the_label_names_all_that_differs_from_training(agent, options, distribution, differences):
    score = coinrun.evaluate(agent, episodes=2, **options)
    assert (score.split, score.distribution, score.differences) == ("test", distribution, differences)


def test_evaluate_and_enjoy_give_the_same(agent, trained, tmp_path):
    flags = ["--restore-id", trained, "--test-eval", "--test-distribution", "same", "--episodes", 9, "--seed", 4]
    assert json.loads(coinrun.evaluate(agent, episodes=9, seed=4).to_json()) == enjoyed(tmp_path, *flags)


def test_the_shipped_agents_score_says_that_it_was_taught(tmp_path, capsys):
    score = enjoyed(tmp_path, "--pretrained", "--test-eval", "--test-distribution", "same", "--episodes", 1)
    output = capsys.readouterr().out
    assert score["distribution"] == "other" and "taught" in output and "the same as in training" not in output


def test_test_eval_plays_a_list_unless_it_holds_training_levels(trained, tmp_path):
    score = enjoyed(tmp_path, "--restore-id", trained, "--test-eval", "--levels", "900-909", "--episodes", 20)
    assert sorted(episode["level_seed"] for episode in score["per_episode"]) == sorted([*range(900, 910)] * 2)
    assert (score["split"], score["distinct_levels"]) == ("test", 10)
    with pytest.raises(coinrun.SettingsError, match="such as 95, are training levels"):
        enjoyed(tmp_path, "--restore-id", trained, "--test-eval", "--levels", "95-105")


def test_the_paper_preset_plays_the_papers_number_of_episodes(trained, tmp_path):
    flags = ["--restore-id", trained, "--test-eval", "--preset", "paper", "--time-limit", 1, "-num-eval", 256]
    assert enjoyed(tmp_path, *flags, "--coin-placement", "goal")["episodes"] == 10_000


@pytest.mark.parametrize(
    ("options", "shares"),
    [({}, [0.10, 0.21, 0.31]), ({"game": "maze"}, [0.02, 0.06, 0.10]), ({"high_difficulty": True}, [0, 0, 0])],
)
def test_the_share_of_layouts_that_were_seen_is_as_counted(options, shares):
    seeds = np.arange(10**6, 10**6 + 5000, dtype=np.uint32)
    sets = [EnvOptions(**options, num_levels=size) for size in (100, 500, 4000)]
    found = [seen_layouts(EnvOptions(**options), seeds, trained).mean() for trained in sets]
    assert found == pytest.approx(shares, abs=0.02)


def test_the_score_on_new_layouts_leaves_out_the_seen_ones():
    score = coinrun.evaluate(run_and_jump, episodes=500, split="test", num_levels=500, observation="symbolic")
    seeds = np.uint32([episode["level_seed"] for episode in score.per_episode])
    seen = seen_layouts(EnvOptions(), seeds, EnvOptions(num_levels=500))
    solved = np.array([episode["ending"] == "coin" for episode in score.per_episode])
    assert (score.solved, score.seen_layouts) == (solved.mean(), seen.mean())
    assert score.solved_new_layouts == solved[~seen].mean() < score.solved
    assert coinrun.evaluate(run_and_jump, episodes=5, observation="symbolic").seen_layouts is None


@pytest.mark.parametrize(("levels", "repeats"), [(10, 100), (50, 20), (200, 2)])
def test_the_interval_covers_when_levels_are_repeated(levels, repeats):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        solved = rng.random(levels * repeats) < rng.beta(0.7, 0.3, levels).repeat(repeats)
        trials = effective_trials(solved, np.arange(levels).repeat(repeats))
        low, high = wilson_interval(solved.mean() * trials, trials)
        covered.append(low <= 0.7 <= high)
    assert 0.93 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize("options", [{"coin_placement": "random"}, {"game": "procgen", "random_percent": 100}])
def test_with_the_coin_moved_it_counts_runs_to_the_usual_place(options):
    rng, actions = np.random.default_rng(0), (7, 8) if "game" in options else (1, 4)
    usual = {"episodes": 200, "observation": "symbolic", "time_limit": 200}
    score = coinrun.evaluate(lambda frames: rng.choice(actions, len(frames)), **usual, **options)
    assert 0.1 < score.reached_goal < 0.9
    assert coinrun.evaluate(run_and_jump, **usual).reached_goal is None


def test_a_function_is_scored_on_the_levels_that_are_named_without_a_framework():
    program = (
        "import sys; sys.modules.update(tensorflow=None, keras=None, jax=None, mpi4py=None)\n"
        "import coinrun\n"
        "score = coinrun.evaluate(lambda frames: [0] * len(frames), episodes=4, levels=[3, 8], time_limit=2)\n"
        "print(score.solved, score.solved_interval[0], sorted(row['level_seed'] for row in score.per_episode))"
    )
    assert commands.run_line([sys.executable, "-c", program]).stdout == "0.0 0.0 [3, 3, 8, 8]\n"


def test_a_function_that_returns_no_batch_of_actions_is_told_so():
    with pytest.raises(coinrun.ActionError, match="an action for each of 4 observations"):
        coinrun.evaluate(lambda frames: 1, episodes=4)
