import io
import math

import numpy as np
import pytest
from numpy.testing import assert_equal
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coinrun import files
from coinrun.errors import CoinRunWarning, StorageError
from coinrun.storage import logs
from coinrun.storage.logs import MetricsTable, TensorBoardWriter, read_metrics
from tests.storage.samples import room_for


def log_rewards(writer, rewards):
    for step, reward in rewards.items():
        writer.scalars(step, {"rew_mean": reward})
        writer.flush()
    writer.close()


def rewards_in(folder):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars("rew_mean")]


def test_tensorboard_reads_scalars_text_and_clips(tmp_path):
    writer = TensorBoardWriter(str(tmp_path))
    writer.text("settings", "run_id: <b>*a*</b>\nseed: 1")
    writer.clip("play", 8, np.arange(3, dtype=np.uint8).repeat(4 * 6 * 3).reshape(3, 4, 6, 3) * 100)
    log_rewards(writer, {8: np.float32(1.5), 2**40: 2.5})
    assert rewards_in(tmp_path) == [(8, 1.5), (2**40, 2.5)]
    events = EventAccumulator(str(tmp_path)).Reload()
    assert events.SummaryMetadata("settings").plugin_data.plugin_name == "text"
    assert events.Tensors("settings")[0].tensor_proto.string_val == [b"    run_id: <b>*a*</b>\n    seed: 1"]
    clip = Image.open(io.BytesIO(events.Images("play")[0].encoded_image_string))
    assert (clip.size, clip.n_frames) == ((6, 4), 3)


def test_tensorboard_drops_what_was_logged_after_the_resumed_step(tmp_path):
    log_rewards(TensorBoardWriter(str(tmp_path)), {1: 1, 2: 2, 3: 3, 4: 4})
    log_rewards(TensorBoardWriter(str(tmp_path), resume_step=2), {3: 30})
    assert rewards_in(tmp_path) == [(1, 1), (2, 2), (3, 30)]


def test_a_long_log_is_split_without_loss(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_EVENT_FILE_BYTES", 200)
    log_rewards(TensorBoardWriter(str(tmp_path)), {step: step for step in range(20)})
    assert len(list(tmp_path.iterdir())) > 3
    assert rewards_in(tmp_path) == [(step, step) for step in range(20)]


def test_metrics_come_back_exactly_with_blanks_for_gaps(place):
    table = MetricsTable(f"{place}/m.csv")
    for row in [{"loss": 0.1 + 0.2, "step": 1}, {"step": 2, "loss": math.nan, "test": 1e-30}, {"step": 10**13}]:
        table.append(row)
        table.flush()
    assert files.read(f"{place}/m.csv") == b"step,loss,test\n1,0.30000000000000004,\n2,,1e-30\n10000000000000,,\n"
    assert_equal(read_metrics(f"{place}/m.csv")["loss"], [0.1 + 0.2, math.nan, math.nan])


def test_resuming_drops_later_rows_and_half_a_line(tmp_path, recwarn):
    path = tmp_path / "m.csv"
    path.write_text("step,loss\n10,1\n20,2\n30,3\n4")
    table = MetricsTable(str(path), resume_step=20)
    table.append({"step": 30, "loss": 9})
    table.close()
    assert path.read_text() == "step,loss\n10,1\n20,2\n30,9\n"
    assert "last line" in str(recwarn.pop(CoinRunWarning).message)


def test_an_append_cut_off_by_a_full_disk_is_made_good(tmp_path):
    path = tmp_path / "m.csv"
    table = MetricsTable(str(path))
    table.append({"step": 123456})
    with pytest.raises(StorageError, match=r"m\.csv"), room_for(8):
        table.flush()
    table.close()
    assert path.read_text() == "step\n123456\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffstep,loss\r\n1,0.5\r\n2,3",
        '"step",loss\n\n1.0,5E-1\n2,"3"\n',
        "step,loss\r1,.5\r2,3\r",
    ],
)
def test_a_table_saved_by_a_spreadsheet_reads_the_same(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert_equal(read_metrics(str(tmp_path / "m.csv")), {"step": [1, 2], "loss": [0.5, 3]})
    MetricsTable(str(tmp_path / "m.csv"), resume_step=2)
    assert (tmp_path / "m.csv").read_text() == "step,loss\n1,0.5\n2,3\n"


def test_a_last_row_that_only_lost_its_line_end_is_kept_on_resuming(tmp_path):
    (tmp_path / "m.csv").write_text("step,loss\n10,1\n20,2")
    MetricsTable(str(tmp_path / "m.csv"), resume_step=20)
    assert (tmp_path / "m.csv").read_text() == "step,loss\n10,1\n20,2\n"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"Steps,loss\n1,5\n", "one of them 'step'"),
        (b"step;loss\n1;0,5\n", "line 2.*commas between its cells"),
        (b"step\tloss\n1\t0.5\n", "line 2.*commas between its cells"),
        (b"step,note\n1,good\n", "line 2"),
        (b'step,loss\n1,"0,5"\n', "line 2"),
        (b"step,loss\n1,0,5\n", "line 2"),
        (b"step,loss\n,1\n", "no whole number"),
        (b"step,loss,loss\n", "each column once"),
        ("step\n".encode("utf-16"), "utf-8"),
    ],
)
def test_an_ambiguous_table_is_not_read_and_does_not_stop_the_run(tmp_path, data, reason, recwarn):
    (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(StorageError, match=rf"m\.csv: .*{reason}"):
        read_metrics(str(tmp_path / "m.csv"))
    (tmp_path / "m-1.csv").write_text("from the last time")
    table = MetricsTable(str(tmp_path / "m.csv"), resume_step=5)
    table.append({"step": 6})
    table.close()
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {"m.csv": b"step\n6\n", "m-1.csv": b"from the last time", "m-2.csv": data}
    assert any("m-2.csv" in str(warning.message) for warning in recwarn if warning.category is CoinRunWarning)
