from coinrun import CoinRunWarning
from coinrun.storage import files
from coinrun.storage.folder import RunFolder
from coinrun.storage.log_folders import open_writers, own_log_folders
from tests.storage.samples import checkpoint_at


def start(logs, save_dir, run_id="a", ranks=1):
    """Does as the trainer does, and returns the names of the boards."""
    folder = RunFolder(str(save_dir), run_id)
    folder.set_aside(own_log_folders(str(logs), folder))
    boards = open_writers(str(logs), folder, ranks, None)
    folder.save(checkpoint_at(1))
    return [files.base_name(writer.url) for writer in boards]


def test_a_runs_log_folders_are_told_from_those_of_similar_runs(place):
    for run_id in ("a", "a-1", "a_1_0"):
        start(f"{place}/logs", place, run_id, ranks=2)
    assert own_log_folders(f"{place}/logs", RunFolder(place, "a-1")) == [f"{place}/logs/a_1_0", f"{place}/logs/a_1_1"]


def test_a_run_of_the_same_name_in_another_save_folder_neither_moves_nor_joins_the_logs(place, recwarn):
    logs = f"{place}/logs"
    assert start(logs, f"{place}/first") == ["a_0"]
    first = files.list_names(f"{logs}/a_0")
    (name,) = start(logs, f"{place}/second")
    assert name in str(recwarn.pop(CoinRunWarning).message)
    assert start(logs, f"{place}/second/") == [name]
    assert (files.list_names(logs), files.list_names(f"{logs}/a_0")) == ([name, "a_0"], first)
    assert len(files.list_names(f"{logs}/{name}")) == 1
    assert start(logs, f"{place}/first") == ["a_0"]
    assert files.list_names(f"{logs}/a_0") != first


def test_logs_stay_a_runs_own_when_they_move_with_it(tmp_path):
    start(tmp_path / "here/logs", tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert own_log_folders(f"{moved}/logs", RunFolder(str(moved), "a")) == [f"{moved}/logs/a_0"]


def test_logs_of_earlier_releases_belong_to_a_run_that_has_a_checkpoint(tmp_path):
    files.write(f"{tmp_path}/logs/a_0/events.out.tfevents.1.2", b"")
    folder = RunFolder(f"{tmp_path}/saved", "a")
    assert own_log_folders(f"{tmp_path}/logs", folder) == []
    folder.save(checkpoint_at(1))
    assert own_log_folders(f"{tmp_path}/logs", folder) == [f"{tmp_path}/logs/a_0"]
