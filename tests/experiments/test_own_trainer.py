"""A user's own trainer in a study."""

import argparse
import copy
import csv
import functools
import json
import sys

import numpy as np
import pytest

import coinrun
from coinrun.experiments.studies.cell_curves import condensed, over_seeds
from tests import commands
from tests.experiments.synthetic import plan

SMALL = {"observation": "symbolic", "time_limit": 60, "total_timesteps": 2000, "episodes": 40, "jobs": 1}
MINE = """
import sys
import numpy as np

def train(run):
    envs, action = run.make_envs(10), run.options.get("action", 4)
    envs.reset()
    while run.steps < run.total_timesteps:
        envs.step([action] * 10)
    run.log(action=action)
    (run.folder / "loaded").write_text(" ".join(sorted({"tensorflow", "keras", "mpi4py"} & sys.modules.keys())))
    return lambda observations: np.full(len(observations), action)
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hopping(observations, starts):
    hopping.clocks = np.where(starts, 0, 0 if starts.all() else hopping.clocks + 1)
    return np.where(hopping.clocks % 2, 4, 1)


def study(trainer, **flags):
    return coinrun.run_study(trainer=trainer, **SMALL | {"sizes": [3], "seeds": 1} | flags)


def table(name="saved_models/study/study.csv"):
    with open(name) as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def test_each_cell_trains_on_its_own_levels_and_its_policy_is_scored_as_evaluate_would(tmp_path):
    played = []

    def train(run):
        envs = run.make_envs(8)
        levels = [envs.reset(seed=run.seed)[1]["level_seed"].tolist()]
        for _ in range(100 + run.seed):
            levels.append(envs.step([1] * 8)[-1]["level_seed"].tolist())
        copy.deepcopy(envs).step([1] * 8)
        played.append(levels)
        return hopping

    rows = study(train, sizes=[3, 0], seeds=2, test_on={"hard": "--highd"}, per_seed=True)
    assert [(row["levels"], row["seed"], row["steps"]) for row in rows[:4]] == [
        (size, seed, 8 * (101 + seed)) for size in (3, 0) for seed in (0, 1)
    ]
    assert set(np.ravel(played[0])) == {0, 1, 2} and not set(np.ravel(played[1])) & set(np.ravel(played[3]))
    game = {"observation": "symbolic", "time_limit": 60, "episodes": 40, "num_levels": 3}
    train_score, test_score = (coinrun.evaluate(hopping, split=split, **game) for split in ("train", "test"))
    assert 0 < test_score.solved < 1
    assert (rows[0]["train"], rows[0]["test"]) == (train_score.solved, test_score.solved)
    assert rows[4]["test"] == coinrun.evaluate(hopping, split="test", test_distribution="high", **game).solved
    assert [float(row["test"]) for row in table("saved_models/study/study_seeds.csv")] == [row["test"] for row in rows]

    assert study(train, sizes=[3, 0], seeds=2)[0]["steps"] == 816 and len(played) == 4  # nothing is trained again
    with pytest.raises(coinrun.SettingsError, match="cannot keep your trainer's policy"):
        study(train, episodes=41)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_learning_curve_is_of_the_episodes_that_ended_and_a_passed_budget_is_said(mode, tmp_path):
    def train(run):
        envs = run.make_envs(4, autoreset_mode=mode)
        envs.reset()
        while run.steps <= run.total_timesteps:
            envs.step([0] * 4)
        return hopping

    (row,) = study(train, time_limit=5)
    curves = json.loads((tmp_path / "saved_models/study/levels3_seed0.json").read_text())["curves"]
    assert set(curves["ep_len_mean"][1]) == {5} and set(curves["solved_mean"][1]) == {0}
    assert row["steps"] == 2004 and "over the budget" in row["remarks"]
    assert "2,004 (over the budget of 2,000)" in (tmp_path / "saved_models/study/study.md").read_text()


def test_an_unfinished_cell_starts_afresh_and_its_files_are_kept(tmp_path):
    def train(run):
        run.make_envs(1).reset(), (run.folder / "weights").touch(exist_ok=False)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study(train)
    with pytest.raises(KeyboardInterrupt), pytest.warns(coinrun.CoinRunWarning, match="starts from an empty folder"):
        study(train)
    assert (tmp_path / "saved_models/earlier/study_levels3_seed0_1/weights").exists()


@pytest.mark.filterwarnings("ignore:.*took no step")
@pytest.mark.parametrize(
    ("trainer", "flags", "cause"),
    [
        (lambda run: None, {}, "must return a function"),
        (lambda run: hopping, {"trainer_options": {"rate": 1}}, "never read the option 'rate'"),
        (lambda run: hopping, {"trainer_options": {"sizes": [1, 2]}}, "text without commas"),
        (lambda run: hopping, {"gamma": 0.9}, "--gamma has no effect on a trainer of your own"),
        (lambda run: hopping, {"save_dir": "memory://a"}, "only --results can be remote"),
        (lambda run: hopping, {"metric": "loss"}, "--metric must be solved, return, not 'loss'"),
        (lambda run: run.make_envs(1).reset(options={"level_seeds": [3]}), {}, "outside this run's training set"),
        (lambda run: run.log(rew_mean=1), {}, "records 'rew_mean' itself"),
    ],
)
def test_what_would_give_a_wrong_table_is_refused(trainer, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        study(trainer, **flags)


def test_constants_are_varied_only_for_the_variants_that_have_their_owner():
    mine = "Mine=--trainer tests.experiments.test_own_trainer:study --trainer-options a=1"
    variants = plan("--variant", "PPO=", "--variant", mine, "--vary", "trainer.lr=0.1,default").variants
    assert [(variant.name, settings.trainer_options) for variant, settings in variants] == [
        ("PPO", None),
        ("Mine, trainer.lr=0.1", "a=1,lr=0.1"),
        ("Mine, trainer.lr=default", "a=1"),
    ]
    variants = plan("--method", "drac", "--vary", "method.weight=1,2", "--vary", "method.pad=4").variants
    assert [settings.method_options for _, settings in variants] == ["pad=4,weight=1", "pad=4,weight=2"]
    with pytest.raises(coinrun.SettingsError, match="some variant needs that flag"):
        plan("--vary", "sampler.size=1,2")


def test_a_varied_option_leaves_the_others_as_they_were_given():
    seen = []

    def train(run):
        seen.append(dict(run.options))
        run.make_envs(1).reset()
        return hopping

    with pytest.warns(coinrun.CoinRunWarning, match="took no step"):
        study(train, trainer_options={"a": 1, "b": "relu"}, vary={"a": [2, 3]}, episodes=2)
    assert seen == [{"a": 2, "b": "relu"}, {"a": 3, "b": "relu"}]


def test_a_variants_options_are_added_to_those_of_the_study():
    flags = ["--trainer", "tests.experiments.test_own_trainer:study", "--trainer-options", "a=1,b=2"]
    variants = plan(*flags, "--variant", "A=", "--variant", "B=--trainer-options b=3").variants
    assert [settings.trainer_options for _, settings in variants] == ["a=1,b=2", "a=1,b=3"]


def closing_over(config):
    return lambda run: configured(run, config)


def configured(run, config):
    return hopping


@pytest.mark.filterwarnings("ignore:.*took no step")
@pytest.mark.parametrize("kind", [dict, argparse.Namespace, lambda jump: [jump]])
@pytest.mark.parametrize("bind", [closing_over, lambda config: functools.partial(configured, config=config)])
def test_a_changed_config_counts_as_changed_code(bind, kind):
    for _ in range(2):
        study(bind(kind(jump=0.5)), episodes=2, no_curves=True)
    with pytest.raises(coinrun.SettingsError, match="another --run-id"):
        study(bind(kind(jump=0)), episodes=2, no_curves=True)


def test_a_scalar_that_diverged_has_no_last_value():
    def train(run):
        run.log(loss=1, other=2)
        run.log(loss=float("nan"))
        return hopping

    with pytest.warns(coinrun.CoinRunWarning), pytest.raises(coinrun.SettingsError, match="other, not 'loss'"):
        study(train, metric="loss", episodes=2)


def test_a_worker_does_not_run_code_that_was_edited_after_the_study_began(tmp_path):
    (tmp_path / "mine.py").write_text(
        f"{MINE}    \n".replace("    run.log", "    open(__file__, 'a').write('#')\n    run.log")
    )
    flags = "--trainer mine:train --sizes 3 --seeds 3 --episodes 2 --total-timesteps 10 --time-limit 5 --jobs 2"
    done = commands.run("coinrun.study", *flags.split(), cwd=tmp_path, check=False)
    assert "mine.py was edited after the study began" in done.stderr
    assert not (tmp_path / "saved_models/study/levels3_seed2.json").exists()


def test_curves_are_means_over_bins_and_seeds_are_compared_where_all_have_values():
    steps = np.arange(1.0, 81)
    one = condensed({"step": steps, "x": steps, "rare": np.where(steps == 7, 5, np.nan)})
    assert one["x"] == [steps[1::2].tolist(), (steps[1::2] - 0.5).tolist()] and one["rare"] == [[7], [5]]
    curve = over_seeds([one, {"x": [[3, 7], [0, 40]]}], "x", (0, 100))
    assert curve.steps.tolist() == [3, 4, 6, 7] and curve.scores.tolist() == [[2.5, 3.5, 5.5, 6.5], [0, 10, 30, 40]]


def test_the_command_varies_options_in_workers_compares_a_logged_scalar_and_notices_changed_code(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    flags = "--trainer mine:train --vary action=1,2 --sizes 3 --seeds 1 --episodes 5 --total-timesteps 100 --jobs 2"
    commands.run("coinrun.study", *flags.split(), "--time-limit", 9, "--metric", "action", cwd=tmp_path)
    assert [(row["variant"], row["logged"], row["difference"]) for row in table()] == [
        ("action=1", "1", ""),
        ("action=2", "2", "1"),
    ]
    assert [path.read_text() for path in tmp_path.glob("saved_models/*/loaded")] == ["", ""]
    (tmp_path / "mine.py").write_text(MINE.replace("10", "100"))
    assert "has changed" in commands.refusal("coinrun.study", *flags.split(), "--time-limit", 9, cwd=tmp_path)


@pytest.mark.slow
def test_a_trainer_in_a_script_runs_beside_ours(tmp_path):
    variants = {"PPO": "--trainer ppo --preset symbolic-v2 --total-envs 4", "Mine": ""}
    flags = {"variant": variants, "total_timesteps": 200, "sizes": [3], "seeds": 1, "episodes": 5, "time_limit": 9}
    (tmp_path / "script.py").write_text(f"{MINE}\nimport coinrun\ncoinrun.run_study(trainer=train, **{flags})")
    commands.run_line([sys.executable, "script.py"], cwd=tmp_path)
    assert [(row["variant"], row["steps"]) for row in table()] == [("PPO", "256"), ("Mine", "200")]


@pytest.mark.slow
def test_a_trainer_that_imports_keras_does_not_choose_the_back_end_of_ours(tmp_path):
    (tmp_path / "mine.py").write_text(f"import keras\n{MINE}")
    variants = ["--variant", "PQN=--method pqn --backend jax", "--variant", "Mine=--trainer mine:train"]
    flags = "--preset symbolic-v2 --total-envs 4 --total-timesteps 100 --sizes 3 --seeds 1 --episodes 2 --time-limit 9"
    commands.run("coinrun.study", *variants, *flags.split(), cwd=tmp_path, KERAS_BACKEND="tensorflow")
    assert [row["variant"] for row in table()] == ["PQN", "Mine"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["torch_trainer", "sb3_trainer"])
def test_an_example_learns(name, tmp_path):
    flags = "--observation centred --total-timesteps 200000 --sizes 0 --seeds 1 --episodes 200 --time-limit 150"
    commands.run("coinrun.study", "--trainer", f"examples.{name}:train", *flags.split(), "--threads", 1, cwd=tmp_path)
    rng = np.random.default_rng(0)
    game = {"observation": "centred", "time_limit": 150, "episodes": 200}
    untrained = coinrun.evaluate(lambda seen: rng.integers(7, size=len(seen)), **game)
    assert float(table()[0]["test"]) > untrained.solved + 0.2
    assert len((commands.ROOT / "examples" / f"{name}.py").read_text().splitlines()) < 120
