import concurrent.futures
import time

import pytest

from coinrun.errors import StorageError
from coinrun.storage import files
from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import MetricsTable
from tests.storage.samples import checkpoint_at

pytestmark = pytest.mark.filterwarnings("error::coinrun.CoinRunWarning")


def count_requests(s3, status):
    requests = []
    s3.refusal = lambda *request: requests.append(request) or status
    return requests


def test_a_save_waits_out_an_outage(s3):
    run = RunFolder(s3.url, "a")
    run.save(checkpoint_at(1))
    with concurrent.futures.ThreadPoolExecutor() as pool, s3.stopped():
        saving = pool.submit(run.save, checkpoint_at(2))
        time.sleep(1)
        assert not saving.done()
    saving.result()
    assert run.load().step == 2


@pytest.mark.parametrize("outage", ["stopped", "paused"])
def test_an_outage_that_lasts_ends_in_an_error_and_spares_the_checkpoint(s3, monkeypatch, outage):
    monkeypatch.setattr(files, "RETRY_SECONDS", 0.5)
    run = RunFolder(s3.url, "a")
    run.save(checkpoint_at(1))
    with concurrent.futures.ThreadPoolExecutor() as pool, getattr(s3, outage)(), monkeypatch.context() as hurry:
        hurry.setattr(files, "ATTEMPT_SECONDS", 1)
        saving = pool.submit(run.save, checkpoint_at(2))
        with pytest.raises(StorageError, match=f"cannot write {s3.url}/sav_a_"):
            saving.result(timeout=12)  # sooner than the client's own time-out
    assert run.load().step == 1


def test_the_clients_own_retries_do_not_multiply_ours(s3):
    requests = count_requests(s3, "503 Slow Down")
    with pytest.raises(StorageError):
        files.write(f"{s3.url}/file", b"data", retry=False)
    assert len(requests) == 1


def test_an_outage_is_never_taken_for_a_missing_run(s3, monkeypatch):
    monkeypatch.setattr(files, "RETRY_SECONDS", 0)
    with s3.stopped(), pytest.raises(StorageError, match="cannot read"):
        RunFolder(s3.url, "a").exists()


def test_a_refusal_is_not_retried(s3):
    requests = count_requests(s3, "403 Forbidden")
    with pytest.raises(StorageError, match=r"cannot write .*Forbidden"), RunFolder(s3.url, "a").claim():
        pass
    assert len(requests) == 1


def test_a_mistyped_bucket_is_reported_not_created(s3):
    with pytest.raises(StorageError, match="bucket does not exist"), RunFolder(f"{s3.url}x/runs", "a").claim():
        pass


def test_logs_warn_once_in_an_outage_do_not_hold_training_up_and_catch_up(s3, recwarn):
    table = MetricsTable(f"{s3.url}/m.csv")
    requests = count_requests(s3, "503 Slow Down")
    for step in (1, 2, 3):
        table.append({"step": step})
        table.flush()
    assert len(requests) == sum("will be sent later" in str(warning.message) for warning in recwarn) == 1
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
    with pytest.raises(StorageError, match="cannot open s4://runs"):
        files.list_names("s4://runs")
