"""Which levels count as training, validation and test levels, and when there are none."""

import json

import numpy as np
import pytest

import coinrun
from coinrun import enjoy
from coinrun.env.levels.layouts import layouts, seen_layouts
from coinrun.env.options import EnvOptions
from coinrun.evaluation.splits import NoSuchLevelsError, TrainingLevels, Wanted, choose_levels
from coinrun.settings.settings import env_options
from coinrun.storage.checkpoint import Checkpoint
from coinrun.training.validation import _levels_of_test_ranks

SHORT = coinrun.Level.from_text("P$", "short")  # which any player wins at once or soon
TINY = {"observation": "centred", "architecture": "mlp-v2", "num_envs": 4, "num_steps": 8, "total_timesteps": 32}


def chosen(wanted, trained, **asked):
    settings = coinrun.Settings(**trained)
    return choose_levels(wanted, settings.replace(**asked), TrainingLevels(env_options(settings)))


def train(folder, sampler=None, **changes):
    updates, scoring = [], {"eval_interval": 1, "eval_episodes": 8, "time_limit": 8, "seed": 0}
    settings = coinrun.Settings(**TINY, **scoring, save_dir=folder, **changes)
    agent = coinrun.train(settings, sampler=sampler, callbacks=[updates.append])
    return agent, updates[-1].metrics


@pytest.mark.parametrize(
    "trained",
    [
        *({"game_type": game, "num_levels": 50} for game in ("standard", "platform", "maze", "procgen")),
        {"game_type": "procgen", "distribution_mode": "easy"},
        {"game_type": "procgen", "distribution_mode": "exploration"},
        {"high_difficulty": True, "levels": [4, 5]},
    ],
)
def test_the_three_splits_are_of_one_kind_and_share_no_seed(trained):
    splits = [
        chosen(each, trained, test_distribution="same") for each in (Wanted.TRAINING, Wanted.VALIDATION, Wanted.TEST)
    ]
    seeds = [set(levels.episodes(200, seed=0).level_seeds.tolist()) for levels in splits]
    assert [levels.split for levels in splits] == ["train", "validation", "test"]
    assert len({levels.options.level_kind for levels in splits}) == 1
    assert sum(map(len, seeds)) == len(set.union(*seeds))
    assert (max(seeds[1]) < 2**31) == (max(seeds[2]) < 2**31) == (trained.get("game_type") == "procgen")


@pytest.mark.parametrize("levels", [[SHORT], [SHORT, 7]])
def test_written_levels_have_no_held_out_ones(levels, tmp_path):
    with pytest.raises(NoSuchLevelsError, match="short"):
        chosen(Wanted.VALIDATION, {"levels": levels})
    with pytest.raises(coinrun.SettingsError, match="--test-episodes"):
        coinrun.record_dataset(tmp_path, "random", levels=levels, test_episodes=1)
    assert not any(tmp_path.iterdir())
    settings = coinrun.Settings(levels=levels, test=True)
    training = TrainingLevels(env_options(settings))
    assert _levels_of_test_ranks(settings, training).options.high_difficulty
    with pytest.raises(coinrun.SettingsError, match="--test would play"):
        _levels_of_test_ranks(settings.replace(test_distribution="same"), training)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_run_on_written_levels_is_scored_on_them_alone_and_has_no_best(pooled, tmp_path, capsys):
    far = coinrun.Level.from_text("$" + "." * 30 + "P")
    given = {"sampler": coinrun.LevelPool([SHORT, far])} if pooled else {"levels": [SHORT, far]}
    agent, metrics = train(tmp_path, **given)
    expected = coinrun.evaluate(agent, levels=[SHORT, far], episodes=8)
    assert metrics["train_solved"] == expected.solved > 0  # no generated level can be won in 8 steps
    assert "heldout_solved" not in metrics and not (tmp_path / "sav_tmp_best_0").exists()
    assert "of held-out levels" not in capsys.readouterr().out
    assert coinrun.evaluate(agent, episodes=1).distribution == "other"
    if pooled:
        with pytest.raises(coinrun.SettingsError, match="name the levels to play"):
            coinrun.evaluate(agent, split="train")


def test_a_pool_of_seeds_has_held_out_levels(tmp_path):
    assert "heldout_solved" in train(tmp_path, coinrun.OrderedLevels([3, 4]))[1]
    assert (tmp_path / "sav_tmp_best_0").exists()


def test_scoring_is_refused_before_training_if_a_samplers_levels_are_unknown(tmp_path):
    class Own(coinrun.LevelSampler):
        def sample(self, rng):
            return SHORT

    with pytest.raises(coinrun.SettingsError, match=r"--eval-interval .* are not known"):
        train(tmp_path, Own())
    assert not list(tmp_path.glob("sav_*"))


@pytest.mark.parametrize(
    ("args", "provenance", "split", "are_known"),
    [
        ({"level_sampler": "plr"}, {}, "train", True),
        ({"level_sampler": "sfl"}, {}, "train", True),
        ({}, {"sampler": "coinrun.methods.sfl:SFL"}, "train", True),
        ({"level_sampler": "accel"}, {}, "train", False),
        ({}, {"sampler": "coinrun.methods.accel:ACCEL"}, "train", False),
        ({}, {"sampler": "mine:SFL"}, "given", False),
        ({}, {"teaching": "by another"}, "given", False),
    ],
)
def test_a_curriculum_draws_from_the_level_set_however_it_was_given(args, provenance, split, are_known):
    training = TrainingLevels.of(Checkpoint({"num_levels": 9} | args, [], provenance=provenance))
    levels = choose_levels(Wanted.LEVEL_SET, coinrun.Settings(num_levels=9), training)
    assert (levels.split, training.are_known) == (split, are_known)


def test_a_written_level_is_called_unseen_only_if_that_was_checked():
    copy = [coinrun.generate_level("standard", 3).with_looks(1, 1, 1)]
    with pytest.raises(coinrun.SettingsError, match="are training levels"):
        chosen(Wanted.NAMED_TEST, {"num_levels": 10}, levels=copy)
    assert chosen(Wanted.NAMED_TEST, {"num_levels": 10}, levels=[SHORT]).label.startswith("unseen")
    for size in (200_001, 0):
        levels = chosen(Wanted.NAMED_TEST, {"num_levels": size}, levels=copy)
        assert levels.split == "given" and "unseen" not in levels.label


def test_the_training_set_is_refused_as_a_test_set_and_a_score_has_1000_episodes(tmp_path):
    coinrun.train(coinrun.Settings(**TINY, start_level=5, num_levels=3, num_eval=2, time_limit=1, save_dir=tmp_path))
    usual = ["--restore-id", str(tmp_path / "sav_tmp_0"), "--test-eval", "--json", str(tmp_path / "score.json")]
    for named in ("--levels 5-7", "--start-level 5 --num-levels 3", "--start-level 0 --num-levels 6"):
        with pytest.raises(coinrun.SettingsError, match="are training levels"):
            enjoy.main([*usual, *named.split()])
    for flags, count in (("", 1000), ("-rep 3", 6), ("-num-eval 7", 7)):
        enjoy.main([*usual, *flags.split()])
        assert json.loads((tmp_path / "score.json").read_text())["episodes"] == count


def test_the_order_and_repeats_of_procgens_crates_make_no_new_layout():
    easy = EnvOptions(game="procgen", distribution_mode="easy")
    first, second, other = layouts(easy, np.array([1498581945, 1558504480, 0]))
    assert first == second != other


def test_seen_layouts_are_those_found_by_comparing_whole_levels():
    def plain(seed):
        level = coinrun.generate_level("procgen", seed, distribution_mode="easy")
        rows = enumerate(level.monsters.tolist())
        return level.tiles.tobytes(), frozenset((x, y, kind, n in level.heading_right) for n, (x, y, kind, _) in rows)

    known, seeds = set(map(plain, range(200))), np.arange(1000, 1600)
    easy = {"game": "procgen", "distribution_mode": "easy"}
    seen = seen_layouts(EnvOptions(**easy), seeds, EnvOptions(**easy, num_levels=200))
    assert seen.tolist() == [plain(seed) in known for seed in seeds.tolist()] and seen.any()


def test_a_functions_levels_are_called_its_training_levels_only_if_the_user_says_so():
    def still(observations):
        return np.zeros(len(observations), int)

    maze = [coinrun.generate_level("maze", 1)]
    given, train = (coinrun.evaluate(still, episodes=1, levels=maze, split=split) for split in (None, "train"))
    assert (given.game, given.split, given.knows_training_levels, given.seen_layouts) == ("maze", "given", False, None)
    assert train.split == "train"


def test_a_samplers_agent_is_neither_trained_nor_recorded_on_a_level_set_that_it_ignores(tmp_path):
    with pytest.raises(coinrun.SettingsError, match="num_levels would have no effect"):
        train(tmp_path, coinrun.LevelPool([SHORT]), num_levels=5)
    agent, _ = train(tmp_path, coinrun.LevelPool([SHORT]))
    with pytest.raises(coinrun.SettingsError, match="name the levels to play"):
        coinrun.record_dataset(tmp_path / "data", agent, episodes=1)
    dataset = coinrun.record_dataset(tmp_path / "data", agent, episodes=1, levels=[7])
    assert [episode.level_seed for episode in dataset.episodes()] == [7]


@pytest.mark.parametrize("size", [5, 0])
def test_a_test_sets_interval_does_not_depend_on_the_training_set(size, tmp_path):
    coinrun.train(coinrun.Settings(**TINY, num_levels=size, time_limit=2, save_dir=tmp_path))
    (tmp_path / "a.level").write_text("P$")
    flags = f"--restore-id {tmp_path}/sav_tmp_0 --test-eval --levels {tmp_path}/a.level --json {tmp_path}/a.json"
    enjoy.main([*flags.split(), "--episodes", "20"])
    assert not json.loads((tmp_path / "a.json").read_text())["whole_level_set"]
