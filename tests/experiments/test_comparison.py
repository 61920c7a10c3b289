"""The figure and tables of a study with variants."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import coinrun
from coinrun import study
from coinrun.env import blind_policies
from coinrun.experiments.estimates import SOLVED
from coinrun.experiments.output import figures, overlay
from coinrun.experiments.page import Page
from coinrun.experiments.studies.comparison import study_rows
from coinrun.experiments.studies.testing import stored_test
from tests.experiments.outputs import csv_rows, markdown_rows, svg_texts, unrendered
from tests.experiments.synthetic import fill, plan


def score(task):
    """Seeds 0 to 2 score 50, 60 and 70%, and 20 points more with each later variant."""
    return 0.5 + 0.1 * task.seed + 0.2 * task.variant.position


@pytest.fixture
def tables_only():
    with unrendered():
        yield


@pytest.fixture
def draw(tmp_path):
    def draw(*words, out="out.svg", **extras):
        """Writes the cells that the command asks for, and runs it."""
        words = ["--sizes", "20", "--seeds", "3", "--save-dir", str(tmp_path), "--out", str(tmp_path / out), *words]
        fill(plan(*words), score, **extras)
        study.main(words)
        return markdown_rows(tmp_path / "out.md")

    return draw


def floor(**options):
    result = coinrun.evaluate(lambda seen: np.zeros(len(seen), int), split="test", **options)
    return f"{result.blind_solved:.1%}"


def redraw(folder, *words):
    study.main(["--draw", "--save-dir", str(folder), "--out", str(folder / "out.svg"), *words])
    return markdown_rows(folder / "out.md")


def test_each_score_has_an_interval_and_each_variant_its_difference_from_the_first(draw, tmp_path):
    first, second = draw("--vary", "l2-weight=1e-4,0", solved_new_layouts=0.25, reached_goal=None)
    assert (first["variant"], first["test"], first["difference"]) == ("l2-weight=1e-4", "60.0% (35.2% to 84.8%)", "")
    assert (second["test"], second["difference"]) == ("80.0% (55.2% to 100.0%)", "+20.0 points (-2.7 to +42.7)")
    assert second["gap"] == "+10.0 points (-14.8 to +34.8)"
    row = csv_rows(tmp_path / "out.csv")[1]
    numbers = [float(row[key]) for key in ("test", "difference_low", "difference_high", "solved_new_layouts", "blind")]
    assert numbers == pytest.approx([0.8, -0.0267, 0.4267, 0.25, 0.62], abs=1e-4)
    assert "reached_goal" not in row
    texts = svg_texts(tmp_path / "out.svg")
    assert {"l2-weight=1e-4", "l2-weight=0", "blind play on the test levels: 62.0%"} <= set(texts)
    assert redraw(tmp_path) == [first, second]


@pytest.mark.parametrize(("share", "shown"), [(0.24, ("24.0%", "25.0%")), (0.0, ("", ""))])
def test_the_table_tells_repeated_layouts_from_new_ones(draw, tables_only, share, shown):
    [row] = draw(seen_layouts=share, solved_new_layouts=0.25)
    assert tuple(row.get(column, "")[:5] for column in ("layouts seen in training", "new layouts solved")) == shown


def test_a_share_that_is_the_same_for_every_seed_gets_no_remark(tmp_path, tables_only):
    fill(plan("--sizes", "20", "--seeds", "3", "--save-dir", tmp_path), score, score, solved_new_layouts=0.25)
    redraw(tmp_path)
    assert [row["remarks"] for row in csv_rows(tmp_path / "out.csv")] == [""]


def test_too_few_seeds_are_said_to_be_so_everywhere(draw, tmp_path):
    _, second = draw("--vary", "gamma=0.5,0.6", "--seeds", "2", "--metric", "return")
    assert (second["test"], second["difference"]) == ("7.50 (too few seeds: 7.00, 8.00)", "+2.00 (too few seeds)")
    row = csv_rows(tmp_path / "out.csv")[1]
    assert (row["test_low"], row["difference_high"], row["remarks"]) == ("", "", "too few seeds")
    assert any("too few seeds" in text for text in svg_texts(tmp_path / "out.svg"))


def test_variants_with_other_test_levels_get_no_difference(draw, tables_only):
    rows = draw("--vary", "highd=0,1")
    assert [(row["difference"], row["blind"]) for row in rows] == [("", "62.0%"), ("other test levels", "24.0%")]


def test_steps_get_a_column_if_they_differ(draw, tables_only):
    assert [row["steps"] for row in draw("--vary", "total-timesteps=1e3,1e4")] == ["1,000", "10,000"]


@pytest.mark.parametrize("sizes", ["20", "20,0"])
def test_names_stay_text(draw, tmp_path, sizes):
    names = ["_$x^$|<b>*[a]", "=1+1"]
    rows = draw("--variant", f"{names[0]}=", "--variant", f"{names[1]}=-l2 1", "--sizes", sizes)
    assert rows[0]["variant"] == r"\_\$x^\$\|\<b\>\*\[a\]"
    assert [row["variant"] for row in csv_rows(tmp_path / "out.csv")[:2]] == [f"'{name}" for name in names]
    assert set(names) <= set(svg_texts(tmp_path / "out.svg"))


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_the_figure_is_of_the_kind_that_its_name_says(draw, tmp_path, kind, start):
    draw(out=f"out.{kind}")
    assert (tmp_path / f"out.{kind}").read_bytes().startswith(start)


def test_cells_of_several_commands_are_drawn_together_or_chosen_and_renamed(draw, tmp_path, tables_only):
    draw()
    draw("--variant", "L2=-l2 1")
    draw("--variant", "L2=-l2 2")
    names = [row["variant"] for row in redraw(tmp_path)]
    assert names == ["nothing varied", "L2 (--l2-weight 1.0)", "L2 (--l2-weight 2.0)"]
    chosen = redraw(tmp_path, "--variant", "strong=-l2 2", "--variant", "none=")
    assert [row["variant"] for row in chosen] == ["strong", "none"]


def test_variants_that_differ_in_more_than_was_varied_are_not_compared(tmp_path, tables_only):
    fill(plan("--save-dir", tmp_path, "--sizes", 5), score)
    fill(plan("--save-dir", tmp_path, "--sizes", 5, "--vary", "l2=1", "--gamma", 0.5), score)
    with pytest.raises(coinrun.SettingsError, match=r"not of one study.*--gamma 0.5"):
        redraw(tmp_path)


def test_a_curriculum_is_not_compared_with_runs_on_another_number_of_ranks(tmp_path, tables_only):
    planned = plan("--save-dir", tmp_path, "--sizes", 5, "--vary", "level-sampler=uniform,accel")
    fill(planned, score)
    assert len(redraw(tmp_path)) == 2
    for path in Path(planned.folder).glob("*accel*"):
        path.write_text(path.read_text().replace('"batch": 2048', '"batch": 4096'))
    with pytest.raises(coinrun.SettingsError, match="batch 4096"):
        redraw(tmp_path)


def test_format_2_results_are_read(tmp_path, tables_only):
    rows = redraw(tmp_path, "--results", str(Path(__file__).parent / "fixtures" / "study_format2"))
    assert [(row["variant"], row["training levels"], row["seeds"]) for row in rows] == [("L2", "3", "1")]


def test_scores_are_drawn_at_their_own_sizes_and_train_differs_from_test_without_colour(tmp_path):
    planned = plan("--save-dir", tmp_path, "--sizes", "0,1000,10")
    fill(planned, lambda task: {0: 0.8, 1000: 0.7, 10: 0.3}[task.size])
    results, figure = study_rows(planned.finished_cells().values(), SOLVED), Figure()
    overlay.plot_overlay(figure, results, SOLVED, figures.Legend(results, SOLVED, Page()))
    (axes,) = figure.axes
    train, _, test, to_unbounded, blind = (line for line in axes.get_lines() if line.get_linestyle() != "None")
    assert test.get_xydata() == pytest.approx(np.array([[1, 0.3], [3, 0.7]]))
    assert tuple(to_unbounded.get_xydata()[-1]) == (axes.get_xticks()[-1], 0.8)
    assert (train.get_linestyle(), test.get_linestyle()) == ("--", "-")
    assert list(blind.get_ydata()) == [0.62, 0.62]


def test_one_seed_has_the_interval_of_its_episodes_and_so_has_a_difference(draw, tables_only):
    _, second = draw("--vary", "gamma=0.5,0.6", "--seeds", "1")
    assert second["test"] == "70.0% (one seed; episodes 67.1% to 72.8%)"
    assert second["difference"] == "+20.0 points (one seed; episodes +15.8 to +24.1)"


def test_an_interval_of_returns_stays_within_what_the_game_pays(draw, tables_only):
    assert draw("--vary", "gamma=0.5,0.6", "--metric", "return")[1]["test"] == "8.00 (5.52 to 10.00)"


@pytest.mark.parametrize(
    ("sizes", "label"), [("20,100,0", "training levels"), ("1,2,3", "training levels (log scale)")]
)
def test_two_sizes_are_no_log_scale(draw, tmp_path, sizes, label):
    draw("--sizes", sizes)
    assert label in svg_texts(tmp_path / "out.svg")


def test_a_figure_takes_a_size_a_title_and_limits_and_can_lose_its_header(draw, tmp_path):
    draw("--figure-size", "5.5", "3", "--title", "$Mine", "--limits", "0", "100", "--no-header")
    texts = svg_texts(tmp_path / "out.svg")
    assert 'width="396pt" height="216pt"' in (tmp_path / "out.svg").read_text()
    assert {"$Mine", "0%", "100%"} <= set(texts)
    assert not any("episodes a score" in text for text in texts)


def test_each_other_test_has_its_rows_differences_and_blind_play(draw, tmp_path):
    rows = draw("--vary", "random-coin-share=0,0.2", "--test-on", "moved=--coin-placement random")
    assert [(row["tested on"], row["test"][:5], row["difference"][:12], row["blind"]) for row in rows] == [
        ("same distribution", "60.0%", "", "62.0%"),
        ("same distribution", "80.0%", "other test l", "62.0%"),
        ("moved", "30.0%", "", "10.0%"),
        ("moved", "40.0%", "+10.0 points", "10.0%"),
    ]
    assert [bool(row["train"] or row["gap"]) for row in rows] == [True, True, False, False]
    assert "tested on moved" in svg_texts(tmp_path / "out.svg")
    plain = coinrun.run_study(draw=True, save_dir=tmp_path)
    assert (plain[3]["test_on"], plain[3]["test"], plain[3]["seeds"]) == ("moved", pytest.approx(0.4), 3)


def test_procgens_game_gets_its_normalised_score(draw, tables_only):
    (row,) = draw("--game-type", "procgen")
    assert (row["test"][:5], row["normalised"]) == ("60.0%", "0.20 (-0.30 to 0.70)")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--test-on", "a=--gamma 0.5"], "--gamma cannot change at test time"),
        (["--test-on", "a=--obs-size 32"], "--obs-size cannot change at test time"),
        (["--test-on", "a="], "no flags"),
        (["--test-on", "a=--num-levels 5"], "--start-level"),
        (["--test-on", "a=--game-type procgen"], "other actions"),
        (["--test-on", "a=--highd", "--test-on", "b=--highd"], "same flags"),
        (["--preset", "symbolic-v2", "--test-on", "a=--looks test"], "no effect on --observation centred"),
        (["--test-distribution", "high"], "--test-on"),
        (["--gamma", "0.5", "--vary", "gamma=0.6,0.7"], "every variant replaces it"),
        (["--vary", "eval-episodes=5,6"], "without --eval-interval"),
    ],
)
def test_what_a_study_could_not_honour_is_refused(tmp_path, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        study.main(["--save-dir", str(tmp_path), *flags])


def test_a_varied_method_gets_the_commands_constants():
    variants = plan("--vary", "method=none,drac", "--method-options", "weight=0.5").variants
    assert [(each.method, each.method_options) for _, each in variants] == [("none", None), ("drac", "weight=0.5")]


def test_format_3_results_are_read_and_lend_no_train_score_to_another_test(tmp_path, tables_only):
    rows = redraw(tmp_path, "--results", str(Path(__file__).parent / "fixtures" / "study_format3"))
    found = [(row["tested on"], row["train"][:4], row["gap"][:4]) for row in rows]
    assert found == [("same distribution", "0.0%", "+0.0"), ("hard", "", "")]
    floors = [floor(num_levels=3, time_limit=60, episodes=20, high_difficulty=high) for high in (False, True)]
    assert [row["blind"] for row in rows] == floors


def test_format_4_results_are_read():
    folder = Path(__file__).parent / "fixtures" / "study_format4"
    rows = coinrun.run_study(draw=True, results=folder, episodes=20)
    found = [(row["test_on"], str(row["train"])) for row in rows]
    assert found == [("same distribution", "0.15"), ("hard", "nan"), ("sticky", "0.05")]
    assert [row["train"] for row in coinrun.run_study(draw=True, results=folder)] == [0.1]


def test_format_5_results_are_read():
    (row,) = coinrun.run_study(draw=True, results=Path(__file__).parent / "fixtures" / "study_format5", metric="loss")
    assert (row["logged"], row["steps"]) == (0.25, 20) and "over the budget" in row["remarks"]


def test_an_older_cell_of_the_maze_gets_todays_floor(tmp_path):
    cell = json.loads((Path(__file__).parent / "fixtures" / "study_format3" / "levels3_seed0.json").read_text())
    cell["condition"] |= {"game_type": "maze", "time_limit": None}
    cell["scores"]["test"]["episodes"] = 300
    listed = stored_test(plan("--test-on", "few=--levels 100-119").tests[1])
    (other,) = cell["other_tests"].values()
    cell["other_tests"] = {listed.prefix: {"variant": vars(listed), "scores": other["scores"] | cell["scores"]}}
    (tmp_path / "levels3_seed0.json").write_text(json.dumps(cell))
    usual, few = redraw(tmp_path, "--results", str(tmp_path))
    assert (usual["blind"], few["blind"]) == (floor(game_type="maze", num_levels=3, episodes=300), "unknown")
    assert f"Blind play {blind_policies.MAZE.description}." in (tmp_path / "out.md").read_text()
    _, few = coinrun.run_study(draw=True, results=tmp_path, test_on={"few": "--levels 100-119"})
    assert few["blind"] > 0.2


def test_each_rows_blind_play_is_described(draw, tmp_path, tables_only):
    draw("--vary", "game-type=standard,maze")
    assert f"Blind play {blind_policies.MAZE.description} (game-type=maze)." in (tmp_path / "out.md").read_text()
    draw("--run-id", "other", "--test-on", "moved=--coin-placement random")
    moved = blind_policies.STANDARD_MOVED_COIN.description
    assert f"Blind play {moved} (moved)." in (tmp_path / "out.md").read_text()


@pytest.mark.parametrize("name", ["study.png", "study.md", "study.csv"])
def test_a_study_finds_the_users_file_before_it_trains(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(coinrun.StorageError, match=f"will not replace .*{name}, which"):
        coinrun.run_study(results=tmp_path, save_dir=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
