import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import coinrun
from coinrun import enjoy, study
from coinrun.experiments.studies.cells import read_cells
from coinrun.storage.folder import RunFolder
from tests.commands import TINY, command_line, environment, run
from tests.experiments.outputs import markdown_rows

SMALL = [*TINY, "--total-timesteps", 64, "--time-limit", 40, "--episodes", 12, "--sizes", "3,0", "--device", "cpu"]
SMALL += ["--observation", "centred", "-arch", "mlp-v2"]
BROKEN = "--variant=broken=--gpu-memory 0.001 --device gpu-on-cpu"


def main(*flags):
    study.main(list(map(str, flags)))


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures" / "study_format1", tmp_path / "study")


def test_the_figure_is_drawn_from_format_1_results_alone(results):
    main("--draw", "--results", results, "--out", results / "again.svg")
    rows = markdown_rows(results / "again.md")
    assert [(row["training levels"], row["seeds"], row["train"], row["gap"]) for row in rows] == [
        ("5", "2", "2.5% (too few seeds: 5.0%, 0.0%)", "+2.5 points (too few seeds)"),
        ("unbounded", "1", "0.0% (one seed; episodes 0.0% to 16.1%)", "+0.0 points (too few seeds)"),
    ]
    assert f"blind play on the test levels: {rows[0]['blind']}" in (results / "again.svg").read_text()


def test_format_1_results_count_as_done_though_they_lack_newer_settings(results, capsys):
    for path in results.iterdir():
        path.write_text(path.read_text().replace('"epsilon_greedy": 0.0,', ""))
    flags = ["-arch", "nature", "-ne", 4, "-ns", 8, "-nmb", 2, "--total-timesteps", 256, "--time-limit", 100]
    main(*flags, "--episodes", 20, "--sizes", 5, "--save-dir", results.parent)
    assert capsys.readouterr().out.startswith("2 cells (1 variant x 1 size x 2 seeds), 2 done\n")
    assert list(results.parent.iterdir()) == [results]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"gamma": 0.99', '"gamma": 0.5', "not of one study.*--gamma 0.5"),
        ('"episodes": 20', '"episodes": 30', "different numbers of episodes .20, 30.: give --episodes"),
        ('"format": 1', '"format": 6', "has format 6"),
        ('"solved": 0.65', '"solved": NaN', "levels5_seed1.json is damaged"),
        ('"solved": 0.65', '"solved": 65', "damaged .blind solved cannot be 65"),
        ('"solved": 0.65', '"solved": -0.1', "damaged .blind solved cannot be -0.1"),
        ('"solved": 0.65', '"solved": true', "damaged .blind solved cannot be True"),
        ('"solved": 0.65', '"solved": 0.65, "reached_goal": 2', "damaged .blind reached_goal cannot be 2"),
        ('"mean_score": 6.5', '"mean_score": 1e999', "levels5_seed1.json is damaged"),
        ('"episodes": 20', '"episodes": 0', "damaged .train episodes cannot be 0"),
        ('"num_levels": 5', '"num_levels": -5', "damaged .num_levels cannot be -5"),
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
        (["--sizes", -1], "--sizes must be from 0"),
        (["--seeds", 0], "--seeds"),
        (["--num-levels", 5], "leave out --num-levels"),
        (["--out", "a.jpg"], r"\.png or \.pdf or \.svg"),
        (["--jobs", 0], "--jobs"),
        (["--run-id", "other", "--test-on", "near=--levels 19-30"], "--test-on near: .*training levels"),
        (["--run-id", "other", "--test-on", "own=--levels 0-19", "--sizes", 20], "--test-on own: .*training levels"),
        (["--vary", "gamma=0.5,0.9"], "holds a study with.*another --run-id"),
        (["--vary", "gamma=0.5,0.9", "--index", 20], "from 0 to 19"),
        (["--vary", "dropout=0,0.1", "--run-id", "other"], "dropout=0.1: --dropout works only in"),
        (["--preset", "symbolic-v2", "--vary", "method=none,drac", "--run-id", "other", "--jobs", 1], "drac shifts"),
        (["--gamma", 0.5, "--draw"], "no results with --gamma 0.5"),
        (["--vary", "gamma=0.5", "--draw"], "no results of 'gamma=0.5'"),
        (["--draw", "--run-id", "other"], "holds no results"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_it_trains(results, flags, cause):
    with pytest.raises(coinrun.SettingsError, match=cause):
        main("--save-dir", results.parent, *flags)
    assert list(results.parent.iterdir()) == [results]


@pytest.mark.slow
def test_a_study_runs_by_index_resumes_and_scores_as_enjoy_does(tmp_path, capsys):
    flags, folder = [*SMALL, "--save-dir", tmp_path, "--jobs", 1], tmp_path / "study"
    main(*flags, "--index", 2)
    main(*flags, "--stop-after", 1)
    assert list(read_cells(str(folder))) == ["levels3_seed2"]
    assert not (folder / "study.png").exists()
    (tmp_path / "sav_study_levels3_seed2_0").unlink()
    capsys.readouterr()

    main(*flags)
    printed, cells = capsys.readouterr().out, read_cells(str(folder))
    assert "resumed at step 32" in printed
    assert not (tmp_path / "sav_study_levels3_seed2_0").exists()
    assert set(cells) == {f"levels{size}_seed{seed}" for size in (3, 0) for seed in (1, 2)}
    assert len({json.dumps(cell.scorings[0].scores["blind"]) for cell in cells.values()}) == 1
    assert (folder / "study.png").exists()
    for split in ("train", "test"):
        scoring = [f"--{split}-eval", "--test-distribution", "same", "--episodes", "12", "--json", str(tmp_path / "e")]
        enjoy.main(["-resid", str(tmp_path / "sav_study_levels3_seed1_0"), "--device", "cpu", *scoring])
        assert (
            cells["levels3_seed1"].scorings[0].scores[split].items() <= json.loads((tmp_path / "e").read_text()).items()
        )


@pytest.mark.slow
@pytest.mark.parametrize("back_ends", [[], ["tensorflow", "jax"]], ids=["in turn", "in workers"])
def test_a_cell_that_fails_stops_no_other(tmp_path, capsys, back_ends):
    """A process has one back end, so a study that varies it needs workers."""
    variants = [f"--variant={name}=-l2 0.1 --backend {name}" for name in back_ends] or ["--variant=L2=-l2 0.1"]
    flags = [*SMALL, "--sizes", 3, "--seeds", 1, "--jobs", 1, "--save-dir", tmp_path]
    with pytest.raises(coinrun.TrainingError, match=r"^cell 0 \([^)]*\) failed"):
        main(*flags, BROKEN, *variants)
    printed, count = capsys.readouterr(), len(variants) + 1
    overview, forecast, *_ = printed.out.splitlines()
    assert overview == f"{count} cells ({count} variants x 1 size x 1 seed), 0 done"
    assert forecast == f"{count} to run, 1 at a time: the time is known once a cell has finished"
    assert "[0] error: " in printed.err
    for index, name in enumerate(back_ends, 1):
        assert printed.out.index(f"cell {index}: {name}") < re.search(rf"\[{index}\] .*, {name}, ", printed.out).start()
    cells = read_cells(str(tmp_path / "study")).values()
    assert {cell.variant.name: cell.condition["l2_weight"] for cell in cells} == dict.fromkeys(back_ends or ["L2"], 0.1)
    assert all(cell.core_seconds > 0 for cell in cells)
    main(*flags, *variants)
    assert f"seed), {count - 1} done" in capsys.readouterr().out
    assert [row["variant"] for row in markdown_rows(tmp_path / "study" / "study.md")] == (back_ends or ["L2"])


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_however_a_study_is_killed_each_running_cell_saves_and_ends(tmp_path, number):
    endless = ["--total-timesteps", 1e9, "--save-interval", 0]
    line = command_line("coinrun.study", *SMALL, *endless, "--jobs", 2, "--save-dir", tmp_path)
    with subprocess.Popen(line, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        training = set()
        for printed in process.stdout:
            training |= {printed.split()[0]} if "steps/s" in printed else set()
            if len(training) == 2:
                break
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        workers = [os.pidfd_open(int(child)) for child in children]
        process.send_signal(number)
        rest = process.stdout.read()
    for worker in workers:
        if not select.select([worker], [], [], 120)[0]:
            signal.pidfd_send_signal(worker, signal.SIGKILL)  # it then has no checkpoint
        os.close(worker)
    assert len(workers) == 2 and "cell 2" not in rest
    assert process.returncode == (128 + number if number == signal.SIGTERM else -number)
    for size in (3, 0):
        with RunFolder(str(tmp_path), f"study_levels{size}_seed1").claim() as folder:
            assert folder.load().step > 0


@pytest.mark.slow
def test_a_study_runs_under_mpiexec(tmp_path):
    done = run("coinrun.study", *SMALL, "--seeds", 1, "--save-dir", tmp_path, ranks=2)
    cells = read_cells(str(tmp_path / "study")).values()
    assert [(cell.condition["batch"], cell.scorings[0].episodes) for cell in cells] == [(64, 12)] * 2
    assert done.stdout.count("| unbounded |") == 1


MINE = """
import coinrun
WEIGHT = {}
class Mine(coinrun.Method):
    def loss(self, minibatch):
        return {{"mine": WEIGHT * minibatch.values}}
"""


@pytest.mark.slow
def test_a_study_does_not_pool_two_versions_of_a_users_method_unless_told_to(tmp_path, monkeypatch, capsys):
    def study_of(source, *flags):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))  # so that no cache of the earlier source is found
        (folder / "my_versions.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop("my_versions", None)
        main(*SMALL, "--sizes", 3, "--jobs", 1, "--method", "my_versions:Mine", "--save-dir", tmp_path, *flags)

    study_of(MINE.format(1), "--seeds", 1)
    study_of("# a comment\n" + MINE.format(1), "--seeds", 1)
    with pytest.raises(coinrun.SettingsError, match="the code of my_versions:Mine has changed"):
        study_of(MINE.format(2), "--seeds", 2)
    assert len(read_cells(str(tmp_path / "study"))) == 1
    with pytest.warns(coinrun.CoinRunWarning, match="different versions"):
        study_of(MINE.format(2), "--seeds", 2, "--allow-code-change")
    assert "| 3 | 2 |" in capsys.readouterr().out


def test_run_study_names_what_to_install_in_the_light_distribution(tmp_path):
    (tmp_path / "program.py").write_text(LIGHT)
    assert "pip install" in run("program", cwd=tmp_path).stdout


LIGHT = """
import sys
sys.modules.update(dict.fromkeys(["rich", "scipy", "matplotlib", "tensorflow", "keras", "jax", "joblib"]))
import coinrun
try:
    coinrun.run_study()
except coinrun.CoinRunError as error:
    print(error)
"""
