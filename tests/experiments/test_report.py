import re
import shutil
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import coinrun
from coinrun import CoinRunWarning, report
from coinrun.experiments.output import figures
from coinrun.storage.checkpoint import Checkpoint, write_checkpoint
from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import MetricsTable
from coinrun.storage.restoring import recorded_args
from tests.commands import run
from tests.experiments.outputs import csv_rows, markdown_rows, svg_texts, unrendered

HELD_OUT = "held-out levels, same distribution"
SIZE_PANEL = "final score against the number of levels"


class Runs:
    def __init__(self, folder):
        self.folder, self._seeds = folder, iter(range(100))

    def add(self, name, scores, batch=100, column="heldout_solved", art="a", provenance=None, **changes):
        settings = coinrun.Settings(**{"seed": next(self._seeds), "total_timesteps": 200} | changes)
        folder = RunFolder(str(self.folder), name)
        table = MetricsTable(folder.metrics_url)
        for update, score in enumerate(scores, 1):
            table.append({"step": update * batch, "rew_mean": 9, "solved_mean": 0.9, column: score})
        table.close()
        art = {"name": art, "digest": art, "path": ""}
        weights = [np.array(list(name.encode()), np.float32)]
        folder.save(Checkpoint(recorded_args(settings), weights, [[batch, 9]], art, provenance=provenance))

    def table(self, *words):
        with unrendered():
            return self._rows(words)

    def _rows(self, words):
        report.main([*words, "--save-dir", str(self.folder), "--out", str(self.folder / "out.svg")])
        return markdown_rows(self.folder / "out.md")

    def report(self, *words):
        """The rows of the table, and the texts in the figure."""
        return self._rows(words), svg_texts(self.folder / "out.svg")


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def test_seeds_are_averaged_and_a_run_named_twice_counts_once(runs):
    for name, last in {"a": 0.5, "b": 0.6, "c": 0.7}.items():
        runs.add(name, [0.1, last])
    shutil.copy(runs.folder / "sav_a_0", runs.folder / "sav_copy_0")
    (row,), texts = runs.report("a", "b", "c", "a", f"{runs.folder}/./sav_b_0", "copy")
    assert row["runs"] == "a, b, c"
    assert row[HELD_OUT] == "60.0% (35.2% to 84.8%)"
    assert row["training levels, while learning"] == "90.0% (all seeds equal)"
    assert HELD_OUT in texts
    assert SIZE_PANEL not in texts


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"learning_rate": 0.1}, "--learning-rate 0.1"),
        ({"high_difficulty": True}, "--highd"),
        ({"precision": "bfloat16"}, "--precision bfloat16"),
        ({"art": "b"}, "--art b (b)"),
        ({"batch": 200}, "batch 200"),
        ({"restore_id": "parent"}, "--restore-id parent"),
        ({"provenance": {"network": "my:trunk"}}, "--network my:trunk"),
        ({"provenance": {"loss": "my:penalty"}}, "loss my:penalty"),
        ({"provenance": {"sampler": "my:Ladder"}}, "sampler my:Ladder"),
        ({"provenance": {"method": "my:Idea"}}, "method my:Idea"),
        ({"provenance": {"loss_digest": "1234"}}, "loss code 1234"),
        ({"provenance": {"teaching": "imitation"}}, "teaching imitation"),
    ],
)
def test_runs_with_other_settings_are_not_seeds(runs, change, named):
    runs.add("a", [0.1, 0.2])
    runs.add("b", [0.3, 0.4], **change)
    rows = runs.table("a", "b")
    assert [(row["seeds"], row[HELD_OUT][:5]) for row in rows] == [("1", "20.0%"), ("1", "40.0%")]
    assert rows[1]["settings"].endswith(named)


def test_an_unfinished_seed_ends_the_mean_where_it_stopped(runs):
    runs.add("a", [0.1, 0.9], num_levels=5)
    runs.add("b", [0.3], num_levels=5)
    runs.add("c", [0.3, 0.4])
    (row, _), texts = runs.report("a", "b", "c")
    assert (row["steps"], row[HELD_OUT]) == ("100 (unfinished)", "20.0% (too few seeds: 10.0%, 30.0%)")
    assert SIZE_PANEL not in texts


def test_runs_that_differ_in_their_number_of_levels_get_the_papers_figure(runs):
    for size in (0, 1000, 10):
        runs.add(f"n{size}", [0.1, 0.2], num_levels=size)
    rows, texts = runs.report("n0", "n1000", "n10")
    assert [row["levels"] for row in rows] == ["10", "1,000", "unbounded"]
    assert {SIZE_PANEL, "1,000", "unbounded"} <= set(texts)


def test_a_list_of_levels_is_drawn_at_its_length(runs):
    runs.add("a", [0.1, 0.2], levels=[4, 8, 15])
    _, texts = runs.report("a")
    assert "training levels: 3; a" in texts


def test_generated_levels_are_not_drawn_as_the_held_out_ones_of_written_levels(runs):
    runs.add("a", [0.1, 0.2], levels=[coinrun.Level.from_text("P...$")])
    (row,), texts = runs.report("a")
    assert HELD_OUT not in {*row, *texts}


def test_the_release_and_the_command_line_do_not_set_runs_apart(runs):
    for name in "ab":
        runs.add(name, [0.1, 0.2], provenance={"version": name, "command": f"train --run-id {name}"})
    (row,) = runs.table("a", "b")
    assert row["runs"] == "a, b"


def test_variants_overlay_and_differ_from_the_first_that_is_named(runs):
    for seed, last in enumerate([0.5, 0.6, 0.7]):
        runs.add(f"l2_{seed}", [0.1, last + 0.2], l2_weight=0.1, seed=seed)
        runs.add(f"ppo_{seed}", [0.1, last], seed=seed)
    runs.add("short", [0.1], gamma=0.5)
    rows, texts = runs.report("ppo_0", "l2_0", "l2_1", "l2_2", "ppo_1", "ppo_2", "short")
    assert [row["difference"] for row in rows] == ["", "+20.0 points (-2.7 to +42.7)", "unfinished"]
    assert {"--l2-weight 0.1", "--gamma 0.5", "difference in points"} <= set(texts)
    second = csv_rows(runs.folder / "out.csv")[1]
    assert (second["variant"], float(second["held_out"])) == ("'--l2-weight 0.1", 0.8)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, 68), ({"high_difficulty": True}, 35), ({"test": True, "column": "test_solved_mean"}, 35)],
)
def test_blind_play_is_scored_on_the_kind_of_level_that_the_test_score_is(runs, changes, expected):
    runs.add("a", [0.1, 0.2], **changes)
    (row,), texts = runs.report("a")
    assert float(row["blind"].rstrip("%")) == pytest.approx(expected, abs=4)
    assert f"blind play on the test levels: {row['blind']}" in texts


def test_a_warm_start_is_shown_even_if_every_run_is_one(runs):
    runs.add("a", [0.1, 0.2], restore_id="parent")
    (row,), texts = runs.report("a")
    assert row["warm start from"] == csv_rows(runs.folder / "out.csv")[0]["warm_start"] == "parent"
    assert any("warm start from parent" in text for text in texts)


@pytest.mark.parametrize(
    ("column", "score"), [("heldout_solved", 1.5), ("train_solved", -0.1), ("heldout_return", np.inf)]
)
def test_an_impossible_score_is_refused(runs, column, score):
    runs.add("a", [score, 0.2], column=column)
    with pytest.raises(coinrun.CoinRunError, match=f"sav_a_metrics.csv is damaged: {column} cannot be .* step 100"):
        runs.report("a")


def test_a_score_that_is_missing_at_the_end_says_where_it_is_from(runs):
    runs.add("a", [0.1, np.nan])
    (row,) = runs.table("a")
    assert row[HELD_OUT] == "10.0% (one seed; episodes 6.9% to 14.3%) at step 100"


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({}, "high difficulty only"),
        ({"test_distribution": "same"}, "same distribution"),
        ({"high_difficulty": True}, "same distribution"),
    ],
)
def test_the_curve_of_test_ranks_names_its_distribution(runs, changes, named):
    runs.add("a", [0.1, 0.2], column="test_solved_mean", test=True, **changes)
    (row,), texts = runs.report("a")
    assert row[f"test ranks: unseen levels, {named}"] == "20.0% (too few seeds)"
    assert f"test ranks: unseen levels, {named}" in texts


def test_a_runs_name_stays_text(runs):
    name = "_$x^$|<b>*[a]"
    runs.add(name, [0.1, 0.2])
    (row,), texts = runs.report(name)
    assert row["runs"] == r"\_\$x^\$\|\<b\>\*\[a\]"
    assert any(name in text for text in texts)


def test_a_checkpoint_without_its_metrics_gives_its_own_curve_of_returns(runs):
    runs.add("a", [0.1, 0.2])
    (runs.folder / "sav_a_metrics.csv").unlink()
    (row,), texts = runs.report(str(runs.folder / "sav_a_0"))
    assert row["training levels, while learning"] == "9.00 (too few seeds)"
    assert "mean return" in texts
    with pytest.raises(coinrun.SettingsError, match="no curve of levels solved"):
        runs.report("a", "--metric", "solved")


def test_a_repeated_seed_counts_once(runs, recwarn):
    for name, last in {"a": 0.2, "b": 0.3, "c": 0.4}.items():
        runs.add(name, [0.1, last], seed=1)
    (row,) = runs.table("a", "b", "c")
    assert row[HELD_OUT] == "30.0% (one seed; episodes 24.7% to 35.9%)"
    assert "the same seed" in str(recwarn.pop(CoinRunWarning).message)


def test_the_command_writes_a_png_without_a_learner_or_a_window_library(runs):
    runs.add("a", [0.1, 0.2])
    done = run("coinrun.report", "a", "--save-dir", ".", cwd=runs.folder, PYTHONPROFILEIMPORTTIME="1")
    assert "matplotlib" in done.stderr
    assert not re.search(r"\| +(tensorflow|keras|jax|pygame)\n", done.stderr)
    assert (runs.folder / "report.md").read_text() in done.stdout
    with Image.open(runs.folder / "report.png") as image:
        assert (np.asarray(image.convert("RGB")) == (0xE2, 0x71, 0x1D)).all(axis=2).sum() > 500  # the held-out curve


def test_versions_of_a_users_code_are_pooled_only_when_told_to(runs):
    for name in "ab":
        runs.add(name, [0.1, 0.2], provenance={"method": "my:Idea", "method_digest": name})
    assert len(runs.table("a", "b")) == 2
    assert [row["seeds"] for row in runs.table("a", "b", "--allow-code-change")] == ["2"]


def test_runs_are_named_by_their_presets_or_labels(runs):
    for name, changes in {"a": {}, "b": {"preset": "laptop-v2"}, "c": {"gamma": 0.5}}.items():
        runs.add(name, [0.1, 0.2], **{"preset": "symbolic-v2"} | changes)
    rows = runs.table("a", "b", "c")
    assert [row["variant"] for row in rows] == ["symbolic-v2", "laptop-v2", "symbolic-v2, --gamma 0.5"]
    assert {"x", "y"} <= set(runs.report("a", "b", "--label", "x", "--label", "y")[1])
    with pytest.raises(coinrun.SettingsError, match="2 different settings"):
        runs.report("a", "b", "--label", "x")


def test_warm_starts_are_pooled_by_their_parents_weights_and_not_its_name(runs):
    for name, (parent, digest) in {"a": ("base", "1"), "b": ("base", "2"), "c": ("copy", "1")}.items():
        runs.add(name, [0.1, 0.2], restore_id=parent, provenance={"parent": digest * 16})
    assert [(row["runs"], row["warm start from"]) for row in runs.table("a", "b", "c")] == [
        ("a, c", "base or copy (weights 11111111)"),
        ("b", "base (weights 22222222)"),
    ]


def test_older_warm_starts_are_pooled_only_on_the_users_word(runs):
    for name in "ab":
        runs.add(name, [0.1, 0.2], restore_id="base")
    for name in "cd":
        runs.add(name, [0.1, 0.2], restore_id="base", provenance={"parent": name * 16})
    assert [row["runs"] for row in runs.table("a", "b", "c")] == ["a", "b", "c"]
    assert [row["runs"] for row in runs.table("a", "b", "c", "--trust-parent-names")] == ["a, b, c"]
    assert [row["runs"] for row in runs.table("a", "b", "c", "d", "--trust-parent-names")] == ["a, b", "c", "d"]
    with pytest.raises(coinrun.SettingsError, match="--trust-parent-names has no effect"):
        runs.report("c", "--trust-parent-names")


def test_two_runs_of_one_name_in_different_folders_are_two_seeds(runs):
    runs.add("a", [0.1, 0.2], seed=1)
    Runs(runs.folder / "other").add("a", [0.1, 0.4], seed=2)
    (row,) = runs.table("a", str(runs.folder / "other" / "sav_a_0"))
    assert row[HELD_OUT] == "30.0% (too few seeds: 20.0%, 40.0%)"


def test_snapshots_of_a_run_without_a_seed_count_as_one(runs):
    for name, (first, updates) in {"a": (1, 20), "a_early": (1, 10), "b": (2, 20)}.items():
        datapoints = [[100 * update, first] for update in range(1, updates + 1)]
        write_checkpoint(str(runs.folder / name), Checkpoint({}, [np.full(1, updates, np.float32)], datapoints))
    with pytest.warns(CoinRunWarning, match="count as one"):
        (row,) = runs.table("a", "a_early", "b")
    assert row["seeds"] == "2"


def test_another_runs_metrics_are_not_drawn_for_a_checkpoint(runs):
    runs.add("a", [0.1, 0.2])
    RunFolder(str(runs.folder), "a").save(Checkpoint({"seed": 1}, [np.zeros(1, np.float32)], [[100, 3]]))
    with pytest.warns(CoinRunWarning, match="sav_a_metrics.csv belongs to another run"):
        (row,) = runs.table("a")
    assert (row["training levels, while learning"][:4], HELD_OUT in row) == ("3.00", False)


def test_runs_have_their_studys_names_and_a_digest_only_where_nothing_else_tells_them_apart(runs):
    def add(name, method, digest, variant="", **changes):
        provenance = {"method": method, "method_digest": digest} | ({"variant": variant} if variant else {})
        runs.add(name, [0.1, 0.2], provenance=provenance, **changes)

    add("a", "my:A", "1", "Mine")
    add("b", "my:B", "2")
    add("c", "my:B", "3")
    add("d", "my:A", "1", "Mine", gamma=0.5)
    rows, texts = runs.report("a", "b")
    assert {"Mine", "--method my:B"} <= set(texts)
    assert [row["settings"] for row in rows] == ["--method my:A", "--method my:B"]
    runs.table("a", "b", "c", "d")
    assert [row["variant"] for row in csv_rows(runs.folder / "out.csv")] == [
        "Mine, --gamma 0.999, --method my:A",
        "'--method my:B, method code 2",
        "'--method my:B, method code 3",
        "Mine, --gamma 0.5",
    ]


def test_a_report_replaces_its_own_files_and_no_others(runs):
    runs.add("a", [0.1, 0.2])
    runs.add("b", [0.1, 0.2])
    runs.table("a")
    assert runs.report("b")[0][0]["runs"] == "b"
    paths = [runs.folder / name for name in ("out.svg", "out.md", "out.csv")]
    for path in paths:
        ours = path.read_bytes()
        path.write_bytes(ours + b"my note")
        before = [each.read_bytes() for each in paths]
        with pytest.raises(coinrun.StorageError, match=f"will not replace {re.escape(str(path))}, which"):
            runs.table("a")
        assert [each.read_bytes() for each in paths] == before
        path.write_bytes(ours)
    report.main(["a", "--save-dir", str(runs.folder), "--out", str(runs.folder / "out.pdf")])
    assert runs.table("b")[0]["runs"] == "b"


def test_a_long_curve_is_averaged_over_bins_and_each_final_score_says_what_it_rests_on(runs):
    folder = RunFolder(str(runs.folder), "a")
    runs.add("a", [0.1], total_timesteps=400_000)
    table = MetricsTable(folder.metrics_url)
    for update in range(1, 401):  # each ends 20 episodes
        table.append({"step": 1000 * update, "solved_mean": update % 2, "recent_episodes": 100, "ep_len_mean": 50})
    table.close()
    (row,) = runs.table("a")
    assert row["training levels, while learning"] == "50.0% (one seed; episodes 44.2% to 55.8%)"
    assert "about 280 episodes a seed, as logged in the last 10,000 steps" in (runs.folder / "out.md").read_text()


def test_an_unknown_digest_is_pooled_with_one_version_of_the_code_but_not_with_two(runs):
    for name, digest in {"old": "1234abcd", "resumed": "1234abcd+s1234567", "new": "s1234567", "b": "s7654321"}.items():
        runs.add(name, [0.1, 0.2], provenance={"method": "my:Idea", "method_digest": digest})
    with pytest.warns(coinrun.CoinRunWarning, match="may come from different versions"):
        assert [row["seeds"] for row in runs.report("old", "resumed", "new")[0]] == ["3"]
    assert len(runs.report("old", "new", "b")[0]) == 3


def test_a_run_without_generated_levels_like_its_own_gets_no_floor_from_them(runs):
    runs.add("written", [0.1, 0.2], column="train_solved", levels=[coinrun.Level.from_text("P$")])
    runs.add("pooled", [0.1, 0.2], column="train_solved", provenance={"sampler": "coinrun:LevelPool"})
    rows, texts = runs.report("written", "pooled")
    assert [(row["levels"], row["blind"]) for row in rows] == [("a list of 1", "unknown"), ("a sampler's", "unknown")]
    assert not any("blind" in text or "unbounded" in text for text in texts)
    assert [row["levels"] for row in csv_rows(runs.folder / "out.csv")] == ["1", ""]
    runs.add("generated", [0.1, 0.2], num_levels=9)
    with mock.patch("matplotlib.axes.Axes.axhline") as floor:
        runs.table("written", "generated")
    assert sum(call.kwargs == figures.BLIND for call in floor.call_args_list) == 1  # in that run's own panel


@pytest.mark.parametrize(
    "sampler",
    [
        *({"level_sampler": name} for name in ("plr", "sfl", "accel")),
        *({"provenance": {"sampler": name}} for name in ("coinrun.methods.sfl:SFL", "__main__:EasyFirst")),
    ],
)
def test_a_curriculums_episodes_are_not_given_as_a_score_on_the_training_levels(runs, sampler):
    runs.add("uniform", [0.1, 0.2], column="unused", num_levels=9)
    runs.add("chosen", [0.1, 0.2], column="unused", num_levels=9, **sampler)
    _, texts = runs.report("uniform", "chosen")
    scores = [(row["learning"], row["curriculum"]) for row in csv_rows(runs.folder / "out.csv")]
    assert [[score and float(score) for score in pair] for pair in scores] == [[0.9, ""], ["", 0.9]]
    assert "levels that a curriculum chose, while learning" in texts
    assert not any(text.startswith("final score") for text in texts)


def test_what_earlier_releases_logged_as_a_samplers_scores_is_not_drawn(runs, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("coinrun.storage.checkpoint.FORMAT_VERSION", 2)
        runs.add("old", [0.1, 0.2], provenance={"sampler": "coinrun:LevelPool"})
    assert HELD_OUT not in runs.table("old")[0]
