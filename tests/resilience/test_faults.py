import json
import re

import pytest

from coinrun import files
from coinrun.storage.checkpoint import read_checkpoint
from coinrun.storage.folder import RunFolder
from tests import commands
from tests.resilience import jobs
from tests.resilience.jobs import BATCH, latest, train
from tests.storage.samples import checkpoint_at


@pytest.mark.parametrize("flag", ["--save-dir", "--log-dir"])
def test_a_folder_that_cannot_be_written_is_found_before_anything_moves(tmp_path, flag):
    RunFolder(str(tmp_path), "a").save(checkpoint_at(1))
    (tmp_path / "file").touch()
    assert re.match(r"error: cannot write .*file/below", jobs.refusal(tmp_path, flag, tmp_path / "file/below"))
    assert latest(tmp_path).step == 1


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_rollout_that_cannot_fit_in_memory_is_refused(tmp_path, ranks):
    line = jobs.refusal(tmp_path, "-ne", 65_536, "-ns", 1_000_000, ranks=ranks)
    assert "GB of memory" in line and "--num-steps" in line
    assert jobs.files(tmp_path) == {}


@pytest.mark.slow
def test_a_second_job_on_a_live_run_is_refused_and_the_first_goes_on(tmp_path):
    with jobs.running(tmp_path) as job:
        jobs.wait_for_save(job, tmp_path)
        assert "another job is training the run 'a'" in jobs.refusal(tmp_path)
        jobs.wait_for_save(job, tmp_path, after=latest(tmp_path).step)
    assert not (tmp_path / "earlier").exists()


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_checkpoint_and_rescues_the_next(tmp_path):
    script = """
        mkdir "$TMPDIR/disk"
        mount -t tmpfs -o size=12m small "$TMPDIR/disk"  # holds one checkpoint, but not two
        trap 'cp -r "$TMPDIR/disk" "$TMPDIR/left"' EXIT
        "$@"
    """
    done = jobs.isolated(script, *jobs.command_line(tmp_path / "disk", "-si", 1), TMPDIR=str(tmp_path))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "No space left on device" in line
    assert latest(tmp_path / "left").step == BATCH
    assert read_checkpoint(re.search(r"safe in (.*?): ", line)[1] + "/sav_a_0").step == 2 * BATCH


@pytest.mark.slow
def test_a_snapshot_that_cannot_be_written_ends_the_run_only_after_saving_it(tmp_path):
    train(tmp_path, "--stop-after", 1)
    (tmp_path / f"sav_a_{3 * BATCH}steps_0").mkdir()
    done = train(tmp_path, "--resume", "--keep-every", 3 * BATCH, "-si", 100, check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert f"sav_a_{3 * BATCH}steps_0" in line and "the run is saved in" in line
    assert latest(tmp_path).step == 3 * BATCH


@pytest.mark.slow
def test_a_loss_that_is_not_finite_stops_the_run_and_spares_its_checkpoint(tmp_path):
    script = f"""
        import coinrun
        settings = coinrun.Settings(run_id="a", save_dir={str(tmp_path)!r}, resume=True, stop_after=2)
        coinrun.train(settings, extra_loss=lambda batch: batch.values[0] * float("nan"))
    """
    train(tmp_path, "-si", 1, "--stop-after", 1)
    good = (tmp_path / "sav_a_0").read_bytes()
    done = jobs.run_script(script)
    assert done.returncode == 1 and re.search(r"TrainingError: update 2 made .* NaN", done.stderr)
    assert (tmp_path / "sav_a_0").read_bytes() == good


@pytest.mark.slow
def test_a_run_in_a_bucket_outlasts_an_outage_then_resumes_and_restores(s3, tmp_path):
    folder, flags = f"{s3.url}/runs", ["--total-timesteps", 8 * BATCH, "-si", 1, "--resume"]
    refused = []

    def refuse_the_second_save_twice(method, path):
        if method == "PUT" and path.endswith("sav_a_previous_0") and len(refused) < 2:
            refused.append(path)
            return "503 Slow Down"

    s3.refusal = refuse_the_second_save_twice
    train(folder, *flags, "--stop-after", 4)
    assert (len(refused), latest(folder).step) == (2, 4 * BATCH)
    train(folder, *flags)
    train(tmp_path / "straight", *flags)
    jobs.assert_same_run(folder, tmp_path / "straight")
    assert files.list_names(f"{folder}/logs/a_0")
    scores = tmp_path / "scores.json"
    commands.run("coinrun.enjoy", "--restore-id", f"{folder}/sav_a_0", "--test-eval", "-num-eval", 3, "--json", scores)
    assert json.loads(scores.read_text())["episodes"] == 3
