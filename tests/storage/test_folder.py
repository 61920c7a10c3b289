import os
import subprocess
import sys

import pytest

from coinrun import files
from coinrun.errors import CheckpointError, CoinRunWarning, SettingsError, StorageError
from coinrun.storage.checkpoint import Checkpoint, NewerFormatError, read_checkpoint
from coinrun.storage.folder import RunFolder, find_checkpoint
from tests.storage.samples import checkpoint_at, room_for

pytestmark = pytest.mark.filterwarnings("error::coinrun.CoinRunWarning")


def saved(folder, *steps, run_id="a"):
    run = RunFolder(str(folder), run_id)
    for step in steps:
        run.save(checkpoint_at(step))
    return run


def latest_step(folder, name="a"):
    return find_checkpoint(name, str(folder)).step


def test_a_save_keeps_the_previous_checkpoint_across_jobs(place):
    saved(place, 1, 2, run_id="my-run")
    run = saved(place, 3, run_id="my-run")
    assert files.list_names(place) == ["sav_my_run_0", "sav_my_run_previous_0"]
    assert (latest_step(place, "my-run"), read_checkpoint(run.previous_url).step) == (3, 2)


@pytest.mark.parametrize("harm", [files.remove, lambda url: files.write(url, files.read(url)[:500])])
def test_a_damaged_checkpoint_gives_way_to_the_previous_and_never_replaces_it(tmp_path, harm):
    run = saved(tmp_path, 1, 2)
    harm(run.checkpoint_url)
    with pytest.warns(CoinRunWarning) as caught:
        assert run.load().step == 1
    (warning,) = (str(warning.message) for warning in caught)
    assert run.checkpoint_url in warning and run.previous_url in warning
    saved(tmp_path, 3)
    assert read_checkpoint(run.previous_url).step == 1


def test_two_damaged_checkpoints_are_both_named(tmp_path):
    for name in ("sav_a_0", "sav_a_previous_0"):
        (tmp_path / name).write_text("oops")
    with pytest.raises(CheckpointError, match=r"sav_a_0 .*sav_a_previous_0 "):
        latest_step(tmp_path)


def test_a_newer_format_is_neither_passed_over_nor_replaced(tmp_path, monkeypatch):
    run = saved(tmp_path, 1)
    with monkeypatch.context() as future:
        future.setattr("coinrun.storage.checkpoint.FORMAT_VERSION", 99)
        run.save(Checkpoint({}, checkpoint_at(2).weights))
    with pytest.raises(NewerFormatError):
        latest_step(tmp_path)
    with pytest.raises(NewerFormatError):
        saved(tmp_path, 3)


def test_a_file_is_synced_before_it_takes_its_name_and_its_folder_after(tmp_path, monkeypatch):
    visible = []
    monkeypatch.setattr(os, "fsync", lambda _: visible.append((tmp_path / "sav_a_0").exists()))
    saved(tmp_path, 1)
    assert visible == [False, True]


def test_a_full_disk_leaves_the_last_good_checkpoints_and_no_litter(tmp_path):
    run = saved(tmp_path, 1, 2)
    with pytest.raises(StorageError, match=r"cannot write .*sav_a_.*: File too large"), room_for(2000):
        run.save(checkpoint_at(3))
    assert files.list_names(str(tmp_path)) == ["sav_a_0", "sav_a_previous_0"]
    assert (latest_step(tmp_path), read_checkpoint(run.previous_url).step) == (2, 1)


def test_a_live_job_holds_its_run_and_a_killed_one_does_not(tmp_path):
    holder = f"from coinrun.storage.folder import *\nwith RunFolder({str(tmp_path)!r}, 'a-b').claim(): input('held\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder], **pipes) as job:
        assert job.stdout.readline() == b"held\n"
        with pytest.raises(StorageError, match="another job"), RunFolder(str(tmp_path), "a_b").claim():
            pass
        with RunFolder(str(tmp_path), "other").claim():
            job.kill()
    with RunFolder(str(tmp_path), "a_b").claim() as run:
        assert not run.exists()


@pytest.mark.parametrize("folder", ["file", "file/below"])
def test_a_folder_that_cannot_be_written_is_found_on_claiming(tmp_path, folder):
    (tmp_path / "file").touch()
    with (
        pytest.raises(StorageError, match=f"cannot write to .*{folder}"),
        RunFolder(f"{tmp_path}/{folder}", "a").claim(),
    ):
        pass


def everything_saved(place, run_id):
    run = saved(place, 1, 2, run_id=run_id)
    run.save_if_best(checkpoint_at(1, score=1.0))
    run.keep(checkpoint_at(2), 32_000_000)
    run.keep(checkpoint_at(2), 8192)
    run.write_status({"finished": False})
    files.write(run.metrics_url, b"step\n")
    files.write(run.config_url, b"gamma = 0.9\n")
    return run


def test_starting_again_moves_all_of_a_run_aside_and_nothing_else(place):
    run = everything_saved(place, "a")
    names = files.list_names(place)
    assert {"sav_a_32M_0", "sav_a_8192steps_0", "sav_a_best_0", "sav_a_config.toml"} < set(names)
    saved(place, 9, run_id="a_1")
    files.write(f"{place}/logs/a_0/events", b"curves")
    aside = run.set_aside()
    assert files.list_names(aside) == ["logs", *names]
    assert files.read(f"{aside}/logs/a_0/events") == b"curves"
    assert files.list_names(f"{place}/logs") == []
    assert (latest_step(aside), latest_step(place, "a_1")) == (2, 9)
    assert run.set_aside() is None
    run.save(checkpoint_at(5))
    assert not files.is_file(run.previous_url)
    assert latest_step(run.set_aside()) == 5
    assert latest_step(aside) == 2


def test_no_run_is_lost_however_often_the_default_id_is_used(tmp_path):
    asides = [saved(tmp_path, step, run_id="tmp").set_aside() for step in (1, 2, 3)]
    assert [latest_step(aside, "tmp") for aside in asides] == [1, 2, 3]


def test_a_runs_logs_are_told_from_those_of_similar_runs(place):
    for name in ("a_0", "a_1", "a_1_0", "a_1_1", "a_1_0_0"):
        files.write(f"{place}/logs/{name}/events", b"curves")
    assert files.list_names(f"{RunFolder(place, 'a-1').set_aside()}/logs") == ["a_1_0", "a_1_1"]
    assert files.list_names(f"{place}/logs") == ["a_0", "a_1", "a_1_0_0"]


def test_logs_that_belong_to_another_save_folder_are_left_alone(tmp_path):
    files.write(f"{tmp_path}/boards/a_0/events", b"curves")
    saved(tmp_path / "first", 1)
    with RunFolder(f"{tmp_path}/first", "a", f"{tmp_path}/boards").claim():
        pass
    with (
        pytest.raises(SettingsError, match="logs of a run 'a' that is not in"),
        RunFolder(f"{tmp_path}/second", "a", f"{tmp_path}/boards").claim(),
    ):
        pass


def test_only_a_better_score_replaces_the_best_even_in_a_later_job(place):
    scores = [None, float("nan"), 0.0, 5.0, 4.0, 5.0]
    taken = [RunFolder(place, "a").save_if_best(checkpoint_at(step, score)) for step, score in enumerate(scores)]
    assert taken == [False, False, True, True, False, False]
    assert latest_step(place, "a_best") == 3


def test_a_run_that_starts_again_has_no_best_score_to_beat(tmp_path):
    run = RunFolder(str(tmp_path), "a")
    assert [run.save_if_best(checkpoint_at(1, score)) for score in (5.0, 4.0)] == [True, False]
    run.set_aside()
    assert run.save_if_best(checkpoint_at(1, 4.0))


def test_no_run_may_take_the_name_of_another_runs_extra_checkpoint(tmp_path):
    everything_saved(str(tmp_path), "a")
    extras = [path.name[4:-2] for path in tmp_path.glob("sav_a_*_0")]
    assert len(extras) == 4
    for name in [*extras, "a-best"]:
        with pytest.raises(SettingsError, match="reserved"), RunFolder(str(tmp_path), name).claim():
            pass


@pytest.mark.parametrize("run_id", ["", " ", "..", "../a", "a/b", "a\\b", "zip::a", "a\nb", "\udcff", "é" * 101])
def test_a_run_id_must_be_a_name(run_id):
    with pytest.raises(SettingsError, match="run id"):
        RunFolder(".", run_id)


@pytest.mark.parametrize("run_id", ["é" * 100, "lr=0.1 [a]*", "50% (b)+#1", "a?b"])
def test_odd_run_ids_are_taken_literally(place, run_id):
    with RunFolder(place, run_id).claim() as run:
        run.save(checkpoint_at(1))
        assert latest_step(run.set_aside(), run_id) == 1


def test_a_checkpoint_is_found_by_run_file_name_or_path(place):
    saved(place, 4)
    assert [latest_step(place, name) for name in ("a", "sav_a_0", f"{place}/sav_a_0")] == [4, 4, 4]


def test_a_file_that_was_given_a_hyphen_is_found_by_the_name_that_is_listed(tmp_path):
    saved(tmp_path, 4)
    (tmp_path / "sav_a_0").rename(tmp_path / "sav_my-run_0")
    with pytest.raises(CheckpointError, match=r"holds my-run$"):
        latest_step(tmp_path)
    assert latest_step(tmp_path, "my-run") == 4


def test_a_missing_run_lists_those_that_exist(place):
    with pytest.raises(CheckpointError, match="holds no runs"):
        latest_step(place)
    saved(place, 1, 2, run_id="b").keep(checkpoint_at(2), 10**6)
    saved(place, 1, run_id="c")
    with pytest.raises(CheckpointError, match=r"no run 'a' in .*holds b, c, b_1M$"):
        latest_step(place)
