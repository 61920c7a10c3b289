import json

import numpy as np
import pytest

import coinrun
from coinrun import enjoy
from coinrun.env.levels.held_out import OutsideSampler
from coinrun.env.levels.level_sets import LevelSet
from coinrun.errors import StorageError
from coinrun.evaluation.scores import stratified_interval, wilson_interval
from coinrun.evaluation.selection import held_out_episodes, training_episodes
from coinrun.settings.generators import Purpose
from tests import commands
from tests.marks import long


@pytest.fixture(scope="module")
def run_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    usual = {"architecture": "nature", "num_envs": 4, "num_steps": 8, "total_timesteps": 32, "seed": 1}
    coinrun.train(
        coinrun.Settings(run_id="maze", game_type="maze", num_levels=10, time_limit=30, save_dir=folder, **usual)
    )
    return folder


@pytest.fixture
def score(tmp_path, run_folder):
    def evaluate(*flags, agent="maze"):
        path = tmp_path / "score.json"
        enjoy.main(["--save-dir", str(run_folder), "--restore-id", str(agent), "--json", str(path), *map(str, flags)])
        return json.loads(path.read_text())

    return evaluate


def levels(result):
    return [episode["level_seed"] for episode in result["per_episode"]]


@pytest.mark.parametrize(
    ("successes", "trials", "expected"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (29, 29, (0.8830, 1))],
)
def test_the_interval_is_wilsons(successes, trials, expected):
    """Examples from Newcombe, Statistics in Medicine 17 (1998), and the mirror image of its 0 in 29."""
    assert wilson_interval(successes, trials) == pytest.approx(expected, abs=5e-5)


def test_training_levels_are_played_in_whole_passes():
    chosen = training_episodes(LevelSet(levels=(5, 6, 7)), 7, seed=0).level_seeds
    assert sorted(chosen[:3]) == sorted(chosen[3:6]) == [5, 6, 7]
    assert len(chosen) == 7
    assert training_episodes(LevelSet(start_level=2**32 - 9), 50, seed=0).level_seeds.min() >= 2**32 - 9


def test_held_out_levels_avoid_the_training_set_and_each_other():
    def chosen(trained_on, purpose):
        return held_out_episodes([trained_on], 1000, 0, purpose).level_seeds

    natural = chosen(None, Purpose.TEST_EPISODES)
    avoiding = chosen(natural[:600], Purpose.TEST_EPISODES)
    assert avoiding[:400].tolist() == natural[600:].tolist()
    assert len(avoiding) == 1000 and not np.isin(avoiding, natural[:600]).any()
    assert set(natural % 2) == {0} and set(chosen(None, Purpose.VALIDATION_EPISODES) % 2) == {1}


def test_test_ranks_pass_over_training_levels():
    first, second = np.random.default_rng(0).integers(2**32, size=2, dtype=np.uint32)
    assert OutsideSampler(np.uint32([3, first])).sample(np.random.default_rng(0)) == second


def test_the_summary_agrees_with_the_episodes_and_is_printed(score, capsys):
    result = score("--train-eval", "--episodes", 40)
    episodes, output = result["per_episode"], capsys.readouterr().out
    coins = sum(episode["ending"] == "coin" for episode in episodes)
    assert sorted(levels(result)) == sorted(list(range(10)) * 4)
    assert 0 < coins < 40
    assert (result["solved"], result["mean_score"]) == (coins / 40, coins / 4)
    assert result["endings"] == {"coin": coins, "monster": 0, "lava": 0, "time": 40 - coins}
    assert {episode["length"] for episode in episodes if episode["ending"] == "time"} == {30}
    assert f"mean_score {coins / 4}\nmpi_mean [{coins / 4}]\n" in output
    assert all(text in output for text in ("95% interval", "too few", "its training levels", "all difficulties"))


def test_the_seed_decides_the_result_whatever_the_number_of_environments(score):
    first = score("--test-eval", "--episodes", 30, "--seed", 3)
    assert score("--test-eval", "-num-eval", 3, "-rep", 10, "--seed", 3) == first
    assert set(levels(score("--test-eval", "--episodes", 30, "--seed", 4))).isdisjoint(levels(first))


@pytest.mark.slow
def test_three_ranks_play_the_same_episodes_as_one(score, run_folder, tmp_path):
    flags = [
        "--save-dir",
        run_folder,
        "--restore-id",
        "maze",
        "--json",
        tmp_path / "ranks.json",
        "--test-eval",
        "--episodes",
        20,
    ]
    output = commands.run("coinrun.enjoy", *flags, ranks=3).stdout
    assert json.loads((tmp_path / "ranks.json").read_text()) == score("--test-eval", "--episodes", 20)
    assert (output.count("mean_score"), output.count("mpi_mean")) == (3, 1)


def test_greedy_play_repeats_on_a_level_and_sampled_play_does_not(score):
    def lengths(*flags):
        episodes = score("--train-eval", "--episodes", 100, *flags)["per_episode"]
        return {(episode["level_seed"], episode["length"]) for episode in episodes}

    assert len(lengths("--greedy")) == 10 < len(lengths())


def test_every_output_names_its_levels_and_distribution(score, capsys):
    high, same = (
        score("--test-eval", "--episodes", 100),
        score("--test-eval", "--episodes", 100, "--test-distribution", "same"),
    )
    output = capsys.readouterr().out
    assert (high["distribution"], same["distribution"]) == ("high", "same")
    assert "high difficulty only (harder" in output and "all difficulties (the same" in output
    assert high["solved"] < same["solved"]
    assert score("--train-eval", "--num-levels", 50, "--episodes", 1)["split"] == "given"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "published"),
    [
        ("nature", [], 0.767),
        long("impala", [], 0.95),
        long("impala", ["--highd"], 0.831),
    ],
)
def test_other_peoples_agents_score_as_on_the_2018_engine(score, shared, classic_art, name, flags, published):
    agent = shared / "reference" / "agents" / f"sav_{name}_0"
    result = score(
        "--train-eval",
        "--levels",
        "0-999",
        "--episodes",
        1000,
        "-num-eval",
        64,
        "--art",
        classic_art,
        *flags,
        agent=agent,
    )
    assert sorted(levels(result)) == list(range(1000))
    assert result["solved"] == pytest.approx(published, abs=0.03)


def test_a_2018_agent_without_its_art_says_how_to_get_it(score, shared, recwarn):
    agent = shared / "reference" / "learner" / "sav_impala_norm_0"
    score("--test-eval", "-num-eval", 2, "--time-limit", 3, agent=agent)
    warnings = " ".join(str(warning.message) for warning in recwarn)
    assert "github.com/openai/coinrun" in warnings and "batch statistics" in warnings
    with pytest.warns(UserWarning, match="classic art"):
        coinrun.load_agent(agent)


def test_a_json_file_that_cannot_be_written_is_found_before_playing(run_folder, tmp_path, capsys):
    (tmp_path / "file").touch()
    flags = ["--save-dir", run_folder, "--restore-id", "maze", "--test-eval", "--json", tmp_path / "file" / "s.json"]
    with pytest.raises(StorageError, match="is a file, not a folder"):
        enjoy.main(list(map(str, flags)))
    assert "mean_score" not in capsys.readouterr().out


@pytest.mark.parametrize(("levels", "episodes", "spread"), [(20, 1000, 0.2), (20, 50, 0.2), (200, 400, 1), (1, 100, 9)])
def test_the_interval_on_a_whole_set_covers_that_sets_own_score(levels, episodes, spread):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        chances = rng.beta(3 * spread, spread, levels)
        played = np.concatenate([rng.permutation(levels) for _ in range(episodes // levels + 1)])[:episodes]
        low, high = stratified_interval(rng.random(episodes) < chances[played], played)
        covered.append(low <= chances.mean() <= high)
    assert 0.93 <= np.mean(covered) <= 0.995


def test_a_whole_fixed_set_is_no_sample_of_levels():
    def run_right(observations):
        return np.ones(len(observations), int)

    levels = [coinrun.Level.from_text(f"P{'.' * gap}{'.S'[gap % 2]}..$") for gap in range(2, 22)]
    whole, part = (coinrun.evaluate(run_right, levels=levels, episodes=count) for count in (400, 19))
    assert (whole.whole_level_set, part.whole_level_set) == (True, False)
    assert 0 < whole.solved < 1  # and each level always ends alike
    assert np.ptp(whole.solved_interval) == pytest.approx(2 * 1.96**2 / 400, abs=1e-4)


def test_any_episode_replays_exactly_by_its_index_even_for_a_player_that_would_not_repeat_it():
    rng = np.random.default_rng()
    result = coinrun.evaluate(
        lambda frames: rng.choice([1, 4], len(frames)), episodes=70, sticky_actions=0.2, time_limit=80
    )
    for index, row in enumerate(result.per_episode):
        episode = result.replay(index)
        assert (episode.level_seed, len(episode.actions), episode.ending.name.lower()) == (
            row["level_seed"],
            row["length"],
            row["ending"],
        )
