import errno

import pytest

from coinrun import files
from coinrun.errors import CoinRunWarning, StorageError
from coinrun.files import appended_file
from coinrun.files.locking import locked
from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import MetricsTable
from tests.storage.samples import checkpoint_at

pytestmark = pytest.mark.filterwarnings("error::coinrun.CoinRunWarning")


def count_requests(s3, status):
    requests = []
    s3.refusal = lambda *request: requests.append(request) or status
    return requests


def test_the_client_tries_a_save_again(s3):
    refusals = ["503 Slow Down"]
    s3.refusal = lambda method, _: refusals.pop() if refusals and method == "PUT" else None
    run = RunFolder(s3.url, "a")
    run.save(checkpoint_at(1))
    assert (refusals, run.load().step) == ([], 1)


@pytest.mark.parametrize("outage", ["stopped", "paused"])
def test_an_outage_that_lasts_ends_in_an_error_and_spares_the_checkpoint(s3, monkeypatch, outage):
    run = RunFolder(s3.url, "a")
    run.save(checkpoint_at(1))
    with getattr(s3, outage)(), monkeypatch.context() as hurry:
        hurry.setattr(files, "TRANSFER_SECONDS", 0.5)
        with pytest.raises(StorageError, match=f"cannot write {s3.url}/sav_a_"):
            run.save(checkpoint_at(2))
    assert run.load().step == 1


def test_an_outage_is_never_taken_for_a_missing_run(s3, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with s3.stopped(), pytest.raises(StorageError, match=r"cannot read.*Could not connect"):
        RunFolder(s3.url, "a").exists()


def test_a_refusal_is_not_retried(s3):
    requests = count_requests(s3, "403 Forbidden")
    with pytest.raises(StorageError, match=r"cannot write .*Forbidden"), RunFolder(s3.url, "a").claim():
        pass
    assert len(requests) == 1


def test_a_mistyped_bucket_is_reported_not_created(s3):
    with pytest.raises(StorageError, match="bucket does not exist"), RunFolder(f"{s3.url}x/runs", "a").claim():
        pass


def test_logs_warn_once_in_an_outage_do_not_hold_training_up_and_catch_up(s3, recwarn, monkeypatch):
    monkeypatch.setattr(appended_file, "FLUSH_SECONDS", 0.5)
    table = MetricsTable(f"{s3.url}/m.csv")
    requests = count_requests(s3, "503 Slow Down")
    table.append({"step": 1})
    table.flush()
    requests.clear()
    for step in (2, 3):
        table.append({"step": step})
        table.flush()
    assert requests == []
    assert sum("will be sent later" in str(warning.message) for warning in recwarn) == 1
    count_requests(s3, None)
    table.close()
    assert files.read(f"{s3.url}/m.csv") == b"step\n1\n2\n3\n"


def test_folders_move_between_disk_and_bucket(s3, tmp_path):
    files.write(f"file://{tmp_path}/from/inner/file", b"data")
    files.move(f"{tmp_path}/from", f"{s3.url}/between")
    files.move(f"{s3.url}/between", f"{tmp_path}/to")
    assert (tmp_path / "to/inner/file").read_bytes() == b"data"
    assert (files.list_names(str(tmp_path)), files.list_names(s3.url)) == (["to"], [])


def test_a_file_system_that_is_no_bucket_works_too(tmp_path):
    run = RunFolder(f"memory://{tmp_path.name}/runs", "a")
    with run.claim():
        run.save(checkpoint_at(1))
        assert RunFolder(run.set_aside(), "a").load().step == 1


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    files.write("~/file", b"data")
    assert (tmp_path / "file").read_bytes() == b"data"


def test_an_unknown_protocol_is_named():
    with pytest.raises(StorageError, match="cannot list s4://runs: Protocol not known"):
        files.list_names("s4://runs")


def test_a_file_system_without_locks_gets_a_warning_and_no_soft_lock(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.warns(CoinRunWarning, match="cannot lock"), locked(tmp_path, "held"), locked(tmp_path, "held"):
        pass
