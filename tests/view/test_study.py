import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import enjoy, study
from coinrun.env.options import EnvOptions
from coinrun.evaluation.selection import training_episodes
from coinrun.experiments.study import blind_score
from coinrun.runs.cells import read_cells
from tests.commands import TINY, run

SMALL = [*TINY, "--total-timesteps", 64, "--time-limit", 40, "--episodes", 12, "--sizes", "3,0", "--device", "cpu"]


def main(*flags):
    study.main(list(map(str, flags)))


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures" / "study_format1", tmp_path / "study")


@pytest.mark.parametrize(
    ("changes", "expected"), [({}, 0.62), ({"high_difficulty": True}, 0.24), ({"num_levels": 20}, 0.72)]
)
def test_blind_play_scores_as_it_does_in_the_2018_game(changes, expected):
    options = EnvOptions(**changes)
    episodes = training_episodes(options.level_set, 2000, seed=0)
    score = blind_score(options, episodes)
    assert np.array_equal(score.episodes["level_seed"], episodes.level_seeds)
    assert score.solved == pytest.approx(expected, abs=0.04)


def test_the_figure_is_drawn_from_format_1_results_alone(results):
    main("--draw", "--results", results, "--out", results / "again.svg")
    assert (results / "again.md").read_text().splitlines()[2:4] == [
        "| 5 | 2 | 2.5% (0.0% to 5.0%) | 0.0% (0.0% to 0.0%) | 2.5 points | 65.0% |",
        "| unbounded | 1 | 0.0% | 0.0% | 0.0 points | 65.0% |",
    ]
    assert "blind play on the test levels: 65.0%" in (results / "again.svg").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"gamma": 0.99', '"gamma": 0.5', "not of one study.*--gamma 0.5"),
        ('"episodes": 20', '"episodes": 30', "not of one study.*episodes 30"),
        ('"format": 1', '"format": 2', "has format 2"),
        ('"blind"', '"other"', "levels5_seed1.json is damaged"),
        ("}", "", "levels5_seed1.json is damaged"),
    ],
)
def test_results_that_do_not_belong_are_refused(results, old, new, cause):
    path = results / "levels5_seed1.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(coinrun.CoinRunError, match=cause):
        main("--draw", "--results", results)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "holds a study with.*another --run-id"),
        (["--index", 10], "from 0 to 9"),
        (["--sizes", "4,000"], "thousands separators"),
        (["--sizes", -1], "0 or more"),
        (["--seeds", 0], "--seeds"),
        (["--num-levels", 5], "drop --num-levels"),
        (["--out", "a.jpg"], r"\.png or \.svg"),
        (["--draw", "--run-id", "other"], "holds no results"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_it_trains(results, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        main("--save-dir", results.parent, *flags)
    assert list(results.parent.iterdir()) == [results]


@pytest.mark.slow
def test_a_study_runs_by_index_resumes_and_scores_as_enjoy_does(tmp_path, capsys):
    flags, folder = [*SMALL, "--save-dir", tmp_path], tmp_path / "study"
    main(*flags, "--index", 2)
    main(*flags, "--stop-after", 1)
    assert list(read_cells(str(folder))) == [(3, 2)]
    assert not (folder / "study.png").exists()
    (tmp_path / "sav_study_levels3_seed2_0").unlink()
    capsys.readouterr()

    main(*flags)
    printed, cells = capsys.readouterr().out, read_cells(str(folder))
    assert "resumed at step 32" in printed
    assert not (tmp_path / "sav_study_levels3_seed2_0").exists()
    assert set(cells) == {(3, 1), (3, 2), (0, 1), (0, 2)}
    assert len({json.dumps(cell.scores["blind"]) for cell in cells.values()}) == 1
    assert (folder / "study.png").exists()
    for split in ("train", "test"):
        scoring = [f"--{split}-eval", "--test-distribution", "same", "--episodes", "12", "--json", str(tmp_path / "e")]
        enjoy.main(["-resid", str(tmp_path / "sav_study_levels3_seed1_0"), "--device", "cpu", *scoring])
        assert cells[3, 1].scores[split].items() <= json.loads((tmp_path / "e").read_text()).items()


@pytest.mark.slow
def test_a_study_runs_under_mpiexec(tmp_path):
    done = run("coinrun.study", *SMALL, "--seeds", 1, "--save-dir", tmp_path, ranks=2)
    cells = read_cells(str(tmp_path / "study")).values()
    assert [(cell.condition["batch"], cell.episodes) for cell in cells] == [(64, 12)] * 2
    assert done.stdout.count("| unbounded |") == 1
