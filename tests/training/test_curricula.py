"""Training, scoring and recording on written levels, and the curricula."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import collect, enjoy, levels, train_agent
from coinrun.experiments.conditions import condition_of
from coinrun.methods import accel, sfl
from coinrun.plugins.curriculum import Attempt
from coinrun.ppo.level_replay import LevelReplay, ReplayConstants
from coinrun.storage.checkpoint import read_checkpoint
from tests import commands
from tests.marks import long

SMALL = {"preset": "symbolic-v2", "total_envs": 8, "time_limit": 30, "seed": 1}
FLAGS = "--preset symbolic-v2 --total-envs 8 --time-limit 30 --seed 1"


def run(command, line):
    command.main(line.split())


@pytest.mark.slow
def test_a_folder_of_levels_is_trained_on_and_carried_by_checkpoints_configs_and_datasets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(levels, "1 2 --text mine")
    (tmp_path / "mine" / "short.level").write_text("P...$")
    (tmp_path / "new.level").write_text("P....$")
    run(levels, "mine new.level --out mine.png")
    run(train_agent, f"{FLAGS} --levels mine --total-timesteps 768 --run-id whole")
    run(train_agent, f"{FLAGS} --levels mine --total-timesteps 768 --run-id paused --stop-after 1")
    run(collect, "--levels mine/short.level mine/1.level --player solver --episodes 2 --out data")
    shutil.rmtree(tmp_path / "mine")

    commands.run("coinrun.train_agent", "--run-id", "paused", "--resume", cwd=tmp_path)
    run(train_agent, "--config saved_models/sav_whole_config.toml --run-id again")
    whole, *others = (read_checkpoint(f"saved_models/sav_{name}_0") for name in ("whole", "paused", "again"))
    for other in others:
        np.testing.assert_equal(other.weights, whole.weights)
    run(enjoy, "--restore-id whole --train-eval --episodes 3 --json a.json")
    named = {episode["level"] for episode in json.loads((tmp_path / "a.json").read_text())["per_episode"]}
    assert f"short ({coinrun.Level.from_text('P...$').digest})" in named and len(named) == 3

    dataset, env = coinrun.load_dataset("data"), coinrun.Env()
    for episode in dataset.episodes():
        frames = [env.reset(options={"level": dataset.level(episode.level_seed)})[0]]
        np.testing.assert_array_equal(frames + [env.step(action)[0] for action in episode.actions], episode.frames)

    (tmp_path / "copy.level").write_text("looks: 1, 1, 1\nP...$")
    run(
        train_agent, "--restore-id whole --run-id child --num-levels 1 --start-level 99 --total-timesteps 8 -ns 8 -ne 2"
    )
    for seen in ("whole --levels copy.level", "whole --levels 2 --test-distribution same", "child --levels copy.level"):
        with pytest.raises(coinrun.SettingsError, match="are training levels"):
            run(enjoy, f"--test-eval --restore-id {seen}")
    run(enjoy, "--test-eval --restore-id whole --levels new.level --json a.json")
    assert json.loads((tmp_path / "a.json").read_text())["seen_layouts"] == 0


def test_a_checkpoint_and_a_dataset_of_format_2_open():
    folder = Path(__file__).with_name("fixtures")
    (level,) = read_checkpoint(str(folder / "sav_format2_0")).args["levels"]
    dataset = coinrun.load_dataset(folder / "dataset_format2")
    assert level.level == dataset.level(next(dataset.episodes()).level_seed) == coinrun.Level.from_text("P...$")


def test_sfl_keeps_the_levels_that_are_solved_half_the_time():
    class Coach:
        update, rng = 51, np.random.default_rng(0)

        def play(self, seeds, steps):
            return [[Attempt(seed, try_ < seed % 5, 0, 0) for try_ in range(4)] for seed in seeds]

    curriculum = sfl.SFL(candidates=100, size=5)
    curriculum.start(coinrun.Settings())
    curriculum.revise(Coach())
    assert {seed % 5 for seed in curriculum.kept} == {2}
    assert np.mean([curriculum.sample(Coach.rng) in curriculum.kept for _ in range(1000)]) == pytest.approx(
        0.5, abs=0.05
    )
    curriculum.size = 100
    curriculum.revise(Coach())
    assert {seed % 5 for seed in curriculum.kept} == {1, 2, 3}  # never one that is always or never solved


def test_accel_scores_by_regret_and_replaces_its_least_likely_level():
    assert accel.regret([Attempt(0, False, 0, 2), Attempt(0, True, 7, 4)], best_before=10) == (7, 10)
    curriculum, level = accel.ACCEL(size=2, temperature=0.5), coinrun.Level.from_text("P.$")
    curriculum.start(coinrun.Settings())
    for name, row in {"a": (1, 0, 1), "b": (5, 0, 3), "weak": (0.5, 0, 3)}.items():
        curriculum.admit(level.with_name(name), row)
    assert curriculum.chances() == pytest.approx([0.7 * 0.2 + 0.3 * 0.75, 0.7 * 0.8 + 0.3 * 0.25])
    curriculum.admit(level.with_name("strong"), (2, 0, 3))
    assert [each.name for each in curriculum.levels] == ["strong", "b"]


CURRICULA = """
import coinrun, sys
from coinrun.methods import accel, sfl
made = {
    "sfl": lambda: sfl.SFL(interval=2, candidates=6, steps=40, size=3),
    "accel": lambda: accel.ACCEL(size=6, interval=2, children=4, newcomers=2, steps=40),
}[sys.argv[1]]
def train(**changes):
    curriculum = made()
    coinrun.train(coinrun.Settings(**SMALL, total_timesteps=2200, resume=True, **changes), sampler=curriculum)
    return repr(curriculum.get_state())
state = train(run_id="whole")
train(run_id="paused", stop_after=3)
assert train(run_id="paused") == state
from coinrun.cluster.communicator import join
assert len(set(join().allgather(state))) == 1
""".replace("SMALL", repr(SMALL))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "ranks"), [long("sfl", 2), ("accel", 2)])
def test_a_curriculum_resumes_exactly_agrees_on_all_ranks_and_counts_its_steps(name, ranks, tmp_path):
    (tmp_path / "program.py").write_text(CURRICULA)
    commands.run("program", name, ranks=ranks, cwd=tmp_path)
    whole, paused = (read_checkpoint(str(tmp_path / f"saved_models/sav_{run}_0")) for run in ("whole", "paused"))
    np.testing.assert_equal(paused.weights, whole.weights)
    assert set(np.diff([step for step, _ in whole.datapoints]).tolist()) == {256, 256 + 6 * 40}


@pytest.mark.parametrize(("name", "constants"), [("sfl", "candidates=6,steps=4e1"), ("accel", "size=12,steps=40")])
def test_flags_name_a_curriculum_and_its_constants(name, constants, tmp_path):
    updates = []
    settings = coinrun.Settings(**SMALL, level_sampler=name, sampler_options=constants, stop_after=1, save_dir=tmp_path)
    coinrun.train(settings, callbacks=[updates.append])
    assert updates[0].metrics["scoring_steps"] == updates[0].step - 256 == 6 * 40
    assert condition_of(read_checkpoint(str(tmp_path / "sav_tmp_0")))["batch"] == 256


@pytest.mark.parametrize("name", ["sfl", pytest.param("accel", marks=pytest.mark.slow)])
def test_scoring_never_takes_a_run_past_its_steps(name, tmp_path):
    with pytest.warns(coinrun.CoinRunWarning, match="samples uniformly"):
        coinrun.train(coinrun.Settings(**SMALL, level_sampler=name, total_timesteps=300, save_dir=tmp_path))
    assert read_checkpoint(str(tmp_path / "sav_tmp_0")).step == 512


@pytest.mark.parametrize(
    ("name", "constants", "cause"),
    [
        ("uniform", "size=3", "sets the hyperparameters of --level-sampler"),
        ("plr", "size=3", "its options are temperature, staleness"),
        ("plr", "temperature=hot", "must be a number"),
        ("plr", "temperature=0", "temperature must be"),
        ("sfl", "interval=2.5", "whole numbers from 1 to 65,536 for interval"),
        ("accel", "size=1e9", "a size of 2 to 65,536"),
    ],
)
def test_constants_that_cannot_work_are_refused(name, constants, cause, tmp_path):
    settings = coinrun.Settings(**SMALL, num_levels=5, level_sampler=name, sampler_options=constants, save_dir=tmp_path)
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(settings)


@pytest.mark.parametrize(("envs", "constants", "share"), [(64, None, 0.9), (512, None, 0.15), (512, "staleness=1", 0)])
def test_level_replay_spreads_a_large_batch_over_many_levels(envs, constants, share):
    replay = LevelReplay(np.arange(200), ReplayConstants.of(coinrun.Settings(sampler_options=constants), envs))
    replay.record((level, level) for level in range(200))
    assert replay.chances()[-1] == pytest.approx(share, abs=0.01)


def test_runs_and_configs_from_before_sampler_options_keep_their_constants(tmp_path):
    earlier = read_checkpoint(str(Path(__file__).with_name("fixtures") / "sav_second_0"))
    assert (earlier.args["level_sampler"], condition_of(earlier)["sampler_options"]) == ("plr", "temperature=0.1")
    for version, constants in ((1, "temperature=0.1"), (2, None)):
        (tmp_path / "a.toml").write_text(f'format = {version}\nlevel_sampler = "plr"')
        assert coinrun.Settings.from_config(tmp_path / "a.toml").sampler_options == constants


def test_each_skill_gets_a_row_beside_blind_play(tmp_path, capsys):
    run(enjoy, f"--pretrained --skills --episodes 40 --time-limit 100 --json {tmp_path}/a.json")
    rows = json.loads((tmp_path / "a.json").read_text())["skills"]
    printed = capsys.readouterr().out
    assert list(rows) == list(coinrun.skills()) and all(skill in printed for skill in rows)
    assert rows["go left"]["blind"]["solved"] == 0 < 0.9 < rows["climb a step"]["agent"]["solved"]
