import dataclasses
import random
import shutil
import signal
import time
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coinrun.storage.checkpoint import read_checkpoint, write_checkpoint
from tests import commands
from tests.marks import long
from tests.resilience import jobs
from tests.resilience.jobs import BATCH, assert_same_run, latest, status, train

SIX_UPDATES = ["--total-timesteps", 6 * BATCH, "-si", 2]
LSTM = ["-lstm", 1, "-gamet", "platform"]
GATED = ["--use-gated-memory", "-gamet", "maze"]
REGULARISED = ["-arch", "impala", "-fs", 2, "-dropout", 0.1, "-eps", 0.3, "-norm", 1, "-uda", 1, "--env-groups", 2]
REPLAYED = ["-nlev", 20, "--level-sampler", "plr", "--sticky-actions", 0.3, "--eval-interval", 2, "--eval-episodes", 4]


def curves(save_dir):
    writer = EventAccumulator(str(save_dir / "logs/a_0")).Reload()
    tags = set(writer.Tags()["scalars"]) - {"fps"}
    assert "policy_loss" in tags
    return {tag: [(event.step, event.value) for event in writer.Scalars(tag)] for tag in tags}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One run made straight through, and the same one when half done and when resumed. Tests leave them unchanged."""
    straight, half, resumed = (tmp_path_factory.mktemp("runs") / "saved" for _ in range(3))
    train(straight, *SIX_UPDATES)
    train(half, *SIX_UPDATES, "--resume", "--stop-after", 3)
    shutil.copytree(half, resumed)
    commands.run("coinrun.train_agent", "--run-id", "a", "--save-dir", resumed, "--resume", "--threads", 1)
    return SimpleNamespace(straight=straight, half=half, resumed=resumed)


@pytest.fixture
def half(runs, tmp_path):
    return shutil.copytree(runs.half, tmp_path / "half")


def test_a_resumed_run_equals_a_straight_one_with_no_flag_repeated(runs):
    assert_same_run(runs.resumed, runs.straight)
    assert curves(runs.resumed) == curves(runs.straight)
    assert not np.array_equal(latest(runs.half).weights[0], latest(runs.straight).weights[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranks", "flags"),
    [long(1, LSTM), (2, GATED), long(2, []), long(2, LSTM), long(1, REGULARISED), (2, REPLAYED)],
    ids=["LSTM", "two ranks, gated memory", "two ranks", "two ranks, LSTM", "regularisers", "two ranks, level replay"],
)
def test_resuming_is_exact(tmp_path, ranks, flags):
    flags = [*flags, "--total-timesteps", 6 * BATCH * ranks, "--resume"]
    train(tmp_path / "straight", *flags, ranks=ranks)
    for updates in (3, 6):
        train(tmp_path / "resumed", *flags, "--stop-after", 3, ranks=ranks)
        assert latest(tmp_path / "resumed").step == updates * BATCH * ranks
    assert_same_run(tmp_path / "resumed", tmp_path / "straight")
    assert curves(tmp_path / "resumed") == curves(tmp_path / "straight")


def test_the_status_file_says_whether_the_run_is_finished(runs):
    assert status(runs.half) == {"format": 1, "finished": False, "step": 3 * BATCH, "total_timesteps": 6 * BATCH}
    assert status(runs.resumed) == status(runs.half) | {"finished": True, "step": 6 * BATCH}


def test_resuming_a_finished_run_says_so_and_changes_nothing(runs):
    before = jobs.files(runs.resumed)
    assert "already finished" in train(runs.resumed, "--resume").stdout
    assert jobs.files(runs.resumed) == before


def test_flags_that_contradict_the_run_are_named(half):
    before = jobs.files(half)
    line = jobs.refusal(half, "--resume", "-lr", 0.01, "-nlev", 5)
    assert "--learning-rate 0.01 (it has 0.0005)" in line and "--num-levels 5 (it has 0)" in line
    assert jobs.files(half) == before


@pytest.mark.slow
def test_a_damaged_checkpoint_costs_only_the_updates_since_the_previous(runs, half):
    (half / "sav_a_0").write_bytes((half / "sav_a_0").read_bytes()[:1000])
    assert "using the previous checkpoint" in train(half, "--resume").stderr
    assert_same_run(half, runs.straight)
    assert curves(half) == curves(runs.straight)


@pytest.mark.slow
def test_another_number_of_ranks_carries_the_learner_on_and_says_what_changed(runs, half):
    assert train(half, "--resume", "--stop-after", 1, ranks=2).stderr.count("had 1 ranks and now has 2") == 1
    before, after = latest(runs.half), latest(half)
    assert after.step == 5 * BATCH
    assert after.progress["adam"]["count"] == before.progress["adam"]["count"] + 2
    assert 0 < np.abs(after.weights[0] - before.weights[0]).max() < 0.01


@pytest.mark.slow
def test_starting_again_moves_the_old_run_aside_and_max_minutes_saves_the_new(runs, half):
    done = train(half, "--max-minutes", 0.001, "-si", 0)
    (aside,) = (half / "earlier").iterdir()
    assert str(aside) in done.stderr
    assert_same_run(aside, runs.half)
    assert curves(aside) == curves(runs.half)
    assert (latest(half).step, status(half)["step"], status(half)["finished"]) == (BATCH, BATCH, False)


@pytest.mark.slow
def test_a_resumed_run_keeps_snapshots_and_a_better_best_checkpoint(tmp_path):
    flags = ["--eval-interval", 1, "--eval-episodes", 4, "--keep-every", 2 * BATCH, "--resume", "--stop-after", 2]
    best = str(tmp_path / "sav_a_best_0")
    train(tmp_path, *flags)
    assert read_checkpoint(best).validation_score == jobs.metrics(tmp_path)["heldout_return"].max()
    write_checkpoint(best, dataclasses.replace(read_checkpoint(best), validation_score=11.0))  # past any real score
    train(tmp_path, *flags)
    assert read_checkpoint(best).validation_score == 11
    assert [read_checkpoint(f"{tmp_path}/sav_a_{step}steps_0").step for step in (64, 128)] == [64, 128]


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2])
def test_sigterm_and_ctrl_c_save_and_exit_promptly_and_lose_nothing(tmp_path, ranks):
    stopped, step = tmp_path / "stopped", 0
    for number in (signal.SIGTERM, signal.SIGINT):
        with jobs.running(stopped, "--resume", "-si", 0, ranks=ranks) as job:
            table = stopped / "sav_a_metrics.csv"
            jobs.wait_until(
                lambda t=table, s=step: t.exists() and jobs.metrics(stopped)["step"].max(initial=0) > s, job
            )
            job.send_signal(number)
            output, errors = job.communicate(timeout=10)
        assert job.returncode == 128 + number
        assert "--resume continues it" in output and "Traceback" not in errors
        assert latest(stopped).step > step
        step = latest(stopped).step
    train(tmp_path / "straight", "-si", 0, "--stop-after", step // BATCH // ranks, ranks=ranks)
    assert_same_run(stopped, tmp_path / "straight")


@pytest.mark.slow
@pytest.mark.parametrize("kills", [5, long(50)])
def test_kills_at_random_moments_leave_the_run_exact(tmp_path, kills):
    killed, chance, step, cut_writes = tmp_path / "killed", random.Random(0), 0, 0
    for kill in range(kills):
        with jobs.running(killed, "--resume", "-si", 1) as job:
            starting_up, writing = kill % 5 == 4, kill % 5 in (1, 3)
            if not starting_up:
                jobs.wait_for_save(job, killed, after=step)
            time.sleep(chance.uniform(0, 8 if starting_up else 0.5))
            if writing:
                jobs.stop_within_a_write(job, killed)
            job.kill()
            assert job.wait() == -signal.SIGKILL
        assert latest(killed).step >= step
        step = latest(killed).step
        cut_writes += any(killed.glob(".*.partial"))
    assert cut_writes, "no kill fell within a write"
    train(killed, "--resume", "--stop-after", 1)
    train(tmp_path / "straight", "-si", 0, "--stop-after", step // BATCH + 1)
    assert_same_run(killed, tmp_path / "straight")
    assert curves(killed) == curves(tmp_path / "straight")
