import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from coinrun.cluster import host
from tests.resilience import jobs
from tests.resilience.jobs import BATCH, latest, train

pytestmark = pytest.mark.slow


def test_an_exception_on_one_rank_ends_the_job_with_one_traceback(tmp_path):
    script = f"""
        import coinrun
        def stumble(update):
            if (update.rank, update.step) == (1, {4 * BATCH}):
                open({str(tmp_path / "fault")!r}, "w").close()
                raise OSError(5, "the disk caught fire")
        tiny = dict(architecture="nature", num_envs=4, num_steps=8, num_minibatches=2, save_interval=1)
        coinrun.train(coinrun.Settings(run_id="a", save_dir={str(tmp_path)!r}, **tiny), callbacks=[stumble])
    """
    done = jobs.run_script(script, ranks=2)
    assert time.time() - (tmp_path / "fault").stat().st_mtime < 10
    assert done.returncode != 0
    assert done.stderr.count("Traceback") == done.stderr.count("[Errno 5] the disk caught fire") == 1
    assert latest(tmp_path).step == 2 * BATCH


def test_a_killed_rank_ends_the_job_and_frees_the_run(tmp_path):
    with jobs.running(tmp_path, ranks=2) as job:
        jobs.wait_for_save(job, tmp_path)
        os.kill(jobs.descendants(job.pid)[-1], signal.SIGKILL)
        output = "".join(job.communicate(timeout=10))
    assert job.returncode != 0 and output.count("EXIT CODE: 9") == 1
    step = latest(tmp_path).step
    train(tmp_path, "--resume", "--stop-after", 1, ranks=2)
    assert latest(tmp_path).step == step + 2 * BATCH


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system cannot confine a job to two cores")
@pytest.mark.long
def test_eight_ranks_make_progress_on_two_cores(tmp_path):
    cores = host.usable_cores()
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        train(tmp_path, "--stop-after", 5, ranks=8)
    finally:
        os.sched_setaffinity(0, cores)
    assert latest(tmp_path).step == 5 * 8 * BATCH


@pytest.mark.skipif(not shutil.which("ip"), reason="this needs the ip command of iproute2")
def test_two_hosts_that_share_no_folder_train_and_resume_as_one_does(tmp_path):
    apart, flags = tmp_path / "apart", ["--total-timesteps", 8 * BATCH, "--resume"]
    apart.mkdir()
    script = Path(__file__).with_name("two_hosts.sh").read_text()
    for _ in range(2):
        line = jobs.command_line(apart, *flags, "--stop-after", 2, ranks=2)
        done = jobs.isolated(script, *line, SAVE_DIR=str(apart), TMPDIR=str(tmp_path))
        assert done.returncode == 0, done.stdout + done.stderr
    (wire,) = json.loads((tmp_path / "traffic.json").read_text())
    assert wire["stats64"]["rx"]["bytes"] > 4 * sum(array.nbytes for array in latest(apart).weights)  # 4 gradients
    train(tmp_path / "together", *flags, ranks=2)
    jobs.assert_same_run(apart, tmp_path / "together")
