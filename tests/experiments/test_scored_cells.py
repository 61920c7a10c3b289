"""What may and may not be added to a cell that has been trained and scored."""

import dataclasses
import json
import math
import shutil

import pytest

import coinrun
from coinrun import report
from coinrun.experiments.studies.cells import read_cells
from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from tests.experiments.outputs import markdown_rows, svg_texts, unrendered

pytestmark = pytest.mark.slow

RUN = {"preset": "symbolic-v2", "total_envs": 8, "total_timesteps": 1280, "time_limit": 150}
STUDY = RUN | {"variant": {"mine": ""}, "sizes": [3], "seeds": 1, "episodes": 40}
AGENT, CELL = "sav_study_levels3_seed0_0", "study/levels3_seed0.json"
HARD, STICKY = {"hard": "--highd"}, {"sticky": "--sticky-actions 0.25"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    coinrun.run_study(**STUDY, save_dir=folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "runs")


def study(folder, **changes):
    with unrendered():
        return coinrun.run_study(**STUDY | changes, save_dir=folder)


def change_agent(folder, **changes):
    checkpoint = read_checkpoint(str(folder / AGENT))
    changes = {field: change(getattr(checkpoint, field)) for field, change in changes.items()}
    write_checkpoint(checkpoint.source, dataclasses.replace(checkpoint, **changes))


def other_weights(weights):
    return [30 * array for array in weights]


def as_format_3(folder):
    cell = json.loads((folder / CELL).read_text())
    del cell["agent"]
    cell |= {"format": 3, "scores": cell.pop("scorings")[0]["scores"]}
    (folder / CELL).write_text(json.dumps(cell))


def test_a_test_is_added_without_training_and_has_a_gap_only_where_the_training_levels_exist(folder, capsys):
    (before,) = coinrun.run_study(draw=True, save_dir=folder)
    usual, hard, sticky = study(folder, test_on=HARD | STICKY)
    assert "saved step" not in capsys.readouterr().out
    agent = coinrun.load_agent(folder / AGENT)
    expected = coinrun.evaluate(agent, episodes=40, high_difficulty=True)
    assert (hard["test"], hard["blind"], usual["test"]) == (expected.solved, expected.blind_solved, before["test"])
    assert math.isnan(hard["train"]) and math.isnan(hard["gap"])
    own = coinrun.evaluate(agent, split="train", episodes=40, sticky_actions=0.25)
    stored = read_cells(str(folder / "study"))["levels3_seed0"].scorings
    assert stored[2].scores["train"]["mean_length"] == own.mean_length != stored[0].scores["train"]["mean_length"]
    assert (sticky["train"], sticky["gap"]) == (own.solved, own.solved - sticky["test"])


def test_another_number_of_episodes_keeps_the_earlier_scores(folder):
    first = repr(study(folder, test_on=HARD))
    more = repr(study(folder, episodes=50))
    (folder / AGENT).unlink()
    assert repr(study(folder, test_on=HARD)) == first != more
    assert repr(coinrun.run_study(draw=True, save_dir=folder)) == more
    assert repr(coinrun.run_study(draw=True, save_dir=folder, episodes=40)) == first
    assert repr(coinrun.run_study(draw=True, save_dir=folder, test_on=HARD)) == first


@pytest.mark.parametrize("more", [{"test_on": HARD}, {"episodes": 50}])
def test_a_cell_takes_no_scores_of_another_agent_and_says_so_before_any_training(folder, more):
    cell = (folder / CELL).read_bytes()
    change_agent(folder, weights=other_weights)
    with pytest.raises(coinrun.CheckpointError, match=f"{AGENT} now holds another"):
        study(folder, **more, sizes=[2, 3], jobs=1)
    for path in folder.glob("sav_*"):
        assert "levels3" in path.name
        path.unlink()
    with pytest.raises(coinrun.CheckpointError, match=f"{AGENT} is gone"):
        study(folder, **more)
    assert (folder / CELL).read_bytes() == cell


def test_an_older_cell_takes_more_scores_only_of_an_agent_that_repeats_its_own(folder):
    as_format_3(folder)
    cell, agent = (folder / CELL).read_bytes(), (folder / AGENT).read_bytes()
    change_agent(folder, weights=other_weights)
    with pytest.raises(coinrun.CheckpointError, match="does not repeat them"):
        study(folder, test_on=HARD, episodes=10)
    assert (folder / CELL).read_bytes() == cell
    (folder / AGENT).write_bytes(agent)
    assert len(study(folder, test_on=HARD, episodes=10)) == 2
    assert json.loads((folder / CELL).read_text())["agent"] == read_checkpoint(str(folder / AGENT)).digest


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("args", {"l2_weight": 0.1}, "--l2-weight 0.1, not --l2-weight 0.0"),
        ("args", {"restore_id": "base"}, "--restore-id base"),
        ("args", {"seed": 5}, "--seed 5"),
        ("provenance", {"loss": "my:penalty"}, "loss my:penalty"),
    ],
)
def test_a_run_with_other_settings_under_a_cells_name_is_not_adopted(folder, field, change, cause):
    (folder / CELL).unlink()
    change_agent(folder, **{field: lambda held: held | change})
    with pytest.raises(coinrun.CheckpointError, match=f"not this study's run: it has {cause}"):
        study(folder)
    assert not (folder / CELL).exists()


def test_tables_and_figures_name_the_changes_to_the_game_that_every_run_shares(folder):
    shared = "(centred), with --time-limit 150"
    report.main([str(folder / AGENT), "--out", str(folder / "report.svg")])
    coinrun.run_study(**STUDY, save_dir=folder, draw=True, out=folder / "study.svg")
    for name in ("report", "study"):
        assert shared in (folder / f"{name}.md").read_text()
        assert shared in " ".join(svg_texts(folder / f"{name}.svg"))


def test_a_report_knows_the_variants_name_and_what_its_agent_saw(folder):
    report.main([str(folder / AGENT), "--out", str(folder / "report.svg")])
    assert markdown_rows(folder / "report.md")[0]["variant"] == "mine"
    assert any("mlp-v2 network on symbols" in text for text in svg_texts(folder / "report.svg"))


def test_levels_that_could_not_be_compared_with_the_training_levels_are_not_called_unseen(tmp_path):
    (tmp_path / "a.level").write_text("P$")
    asked = {"sizes": [3, 0], "test_on": {"mine": f"--levels {tmp_path}/a.level"}, "out": tmp_path / "out.svg"}
    rows = coinrun.run_study(**STUDY | asked, jobs=1, save_dir=tmp_path)
    assert [(row["test_on"], row["levels"]) for row in rows if "not compared" in row["remarks"]] == [("mine", 0)]
    assert "Those of mine may not be unseen" in (tmp_path / "out.md").read_text()
    assert "test: unseen levels" not in svg_texts(tmp_path / "out.svg")
