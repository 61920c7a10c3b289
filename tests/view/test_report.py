import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import coinrun
from coinrun import report
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.folder import RunFolder
from coinrun.runs.logs import MetricsTable
from coinrun.runs.restoring import recorded_args
from coinrun.view import figures
from tests.commands import run

HELD_OUT = "held-out levels, same distribution"
SIZE_PANEL = "final score against the number of levels"


class Runs:
    def __init__(self, folder):
        self.folder, self._seeds = folder, iter(range(100))

    def add(self, name, scores, batch=100, column="heldout_solved", art="a", **changes):
        settings = coinrun.Settings(**{"seed": next(self._seeds), "total_timesteps": 200} | changes)
        folder = RunFolder(str(self.folder), name)
        table = MetricsTable(folder.metrics_url)
        for update, score in enumerate(scores, 1):
            table.append({"step": update * batch, "rew_mean": 9, "solved_mean": 0.9, column: score})
        table.close()
        art = {"name": art, "digest": art, "path": ""}
        folder.save(Checkpoint(recorded_args(settings), [np.zeros(1, np.float32)], [[batch, 9]], art))

    def report(self, *words):
        """The rows of the table, and the texts in the figure."""
        report.main([*words, "--save-dir", str(self.folder), "--out", str(self.folder / "out.svg")])
        lines = (self.folder / "out.md").read_text().splitlines()
        header, _, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("|"))
        texts = ElementTree.parse(self.folder / "out.svg").iter("{http://www.w3.org/2000/svg}text")
        return [dict(zip(header, row, strict=True)) for row in rows], [text.text for text in texts]


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def test_seeds_are_averaged_and_a_run_named_twice_counts_once(runs):
    for name, last in {"a": 0.5, "b": 0.6, "c": 1.0}.items():
        runs.add(name, [0.1, last])
    (row,), texts = runs.report("a", "b", "c", "a")
    assert row[HELD_OUT] == "70.0% (50.0% to 100.0%)"
    assert row["training levels, while learning"] == "90.0% (90.0% to 90.0%)"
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
    ],
)
def test_runs_with_other_settings_are_not_seeds(runs, change, named):
    runs.add("a", [0.1, 0.2])
    runs.add("b", [0.3, 0.4], **change)
    rows, _ = runs.report("a", "b")
    assert [row[HELD_OUT] for row in rows] == ["20.0%", "40.0%"]
    assert rows[1]["settings"] == named


def test_an_unfinished_seed_ends_the_mean_where_it_stopped(runs):
    runs.add("a", [0.1, 0.9], num_levels=5)
    runs.add("b", [0.3], num_levels=5)
    runs.add("c", [0.3, 0.4])
    (row, _), texts = runs.report("a", "b", "c")
    assert (row["steps"], row[HELD_OUT]) == ("100 (unfinished)", "20.0% (10.0% to 30.0%)")
    assert SIZE_PANEL not in texts


def test_runs_that_differ_in_their_number_of_levels_get_the_papers_figure(runs):
    for size in (0, 1000, 10):
        runs.add(f"n{size}", [0.1, 0.2], num_levels=size)
    rows, texts = runs.report("n0", "n1000", "n10")
    assert [row["levels"] for row in rows] == ["10", "1,000", "unbounded"]
    assert {SIZE_PANEL, "1,000", "unbounded"} <= set(texts)


def test_scores_are_drawn_at_their_own_sizes():
    axes = Figure().subplots()
    figures.plot_against_size(axes, {figures.Series("test", "red"): {0: [0.9], 1000: [0.6, 0.8], 10: [0.2, 0.4]}})
    finite, to_unbounded = axes.get_lines()
    assert finite.get_xydata() == pytest.approx(np.array([[1, 0.3], [3, 0.7]]))
    assert tuple(to_unbounded.get_xydata()[-1]) == (axes.get_xticks()[-1], 0.9)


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
    assert row[f"test ranks: unseen levels, {named}"] == "20.0%"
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
    assert row["training levels, while learning"] == "9.00"
    assert "mean return" in texts
    with pytest.raises(coinrun.SettingsError, match="no curve of levels solved"):
        runs.report("a", "--metric", "solved")


def test_a_repeated_seed_is_pointed_out(runs, capsys):
    for name in "ab":
        runs.add(name, [0.1, 0.2], seed=1)
    runs.report("a", "b")
    assert "the same seed" in capsys.readouterr().err


def test_the_command_writes_a_png_without_a_learner_or_a_window_library(runs):
    runs.add("a", [0.1, 0.2])
    done = run("coinrun.report", "a", "--save-dir", ".", cwd=runs.folder, PYTHONPROFILEIMPORTTIME="1")
    assert "matplotlib" in done.stderr
    assert not re.search(r"\| +(tensorflow|keras|jax|pygame)\n", done.stderr)
    assert (runs.folder / "report.md").read_text() in done.stdout
    with Image.open(runs.folder / "report.png") as image:
        assert (np.asarray(image.convert("RGB")) == (0xE2, 0x71, 0x1D)).all(axis=2).sum() > 500  # the held-out curve
