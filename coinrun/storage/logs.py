"""A run's logs: TensorBoard events, written without TensorFlow, and a CSV table of metrics."""

import csv
import io
import itertools
import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from coinrun import files
from coinrun.errors import StorageError, warn
from coinrun.files.appended_file import AppendedFile

_EVENT_FILE_BYTES = 1 << 20  # then a new file starts, which bounds memory and each upload
_CLIP_FRAME_MS = 70  # the nearest that a GIF comes to the game's 15 steps a second


class TensorBoardWriter:
    """TensorBoard events in the folder `url`. Readers drop what earlier jobs logged after `resume_step`."""

    def __init__(self, url: str, resume_step: int | None = None) -> None:
        self.url = url
        first_step = 0 if resume_step is None else resume_step + 1
        self._file = AppendedFile(self._new_file_url(), _file_header())
        self._file.append(_record(first_step, session_log={"status": "START"}))
        self._file.store()

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        self._add(step, [{"tag": tag, "simple_value": float(value)} for tag, value in values.items()])

    def text(self, tag: str, text: str) -> None:
        # TensorBoard renders Markdown, in which an indented block is shown as it is.
        block = "\n".join(f"    {line}" for line in text.splitlines())
        tensor = {"dtype": "DT_STRING", "string_val": [block.encode(errors="backslashreplace")]}
        self._add(0, [{"tag": tag, "tensor": tensor, "metadata": {"plugin_data": {"plugin_name": "text"}}}])

    def clip(self, tag: str, step: int, frames: np.ndarray) -> None:
        """Log uint8 frames of shape (time, height, width, 3) as an animated GIF."""
        from PIL import Image

        first, *rest = (Image.fromarray(frame) for frame in frames)
        gif = io.BytesIO()
        first.save(gif, "GIF", save_all=True, append_images=rest, duration=_CLIP_FRAME_MS, loop=0)
        image = {"height": first.height, "width": first.width, "colorspace": 3, "encoded_image_string": gif.getvalue()}
        self._add(step, [{"tag": tag, "image": image}])

    def flush(self) -> None:
        self._file.flush()
        if self._file.is_stored and self._file.size > _EVENT_FILE_BYTES:
            self._file = AppendedFile(self._new_file_url(), _file_header())

    def close(self) -> None:
        """Store everything, or raise. Nothing is held open, so logging may go on."""
        self._file.store()

    def _add(self, step: int, values: list[dict[str, Any]]) -> None:
        self._file.append(_record(step, summary={"value": values}))

    def _new_file_url(self) -> str:
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)  # readers take files in the order of their names
        return files.join(self.url, f"events.out.tfevents.{seconds}.{nanoseconds:09}")


def _file_header() -> bytes:
    return _record(0, file_version="brain.Event:2")


def _record(step: int, **fields: Any) -> bytes:
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    record = io.BytesIO()
    RecordWriter(record).write(Event(wall_time=time.time(), step=int(step), **fields).SerializeToString())
    return record.getvalue()


class MetricsTable:
    """A CSV file with a column per metric. It starts empty or, on resuming, with the rows up to `resume_step`.

    A file that someone has made unreadable is renamed, since it must not stop the run.
    """

    def __init__(self, url: str, resume_step: int | None = None) -> None:
        self._columns = ["step"]
        self._rows: list[dict[str, float]] = []
        if resume_step is not None and files.is_file(url):
            self._take_rows(url, resume_step)
        self._file = AppendedFile(url, self._whole_table())
        self._file.store()

    def append(self, row: Mapping[str, float]) -> None:
        row = {"step": row["step"], **row}
        self._rows.append(row)
        if new_columns := [name for name in row if name not in self._columns]:
            self._columns += new_columns
            self._file.replace(self._whole_table())
        else:
            self._file.append(_csv_lines([self._cells(row)]))

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        """Store everything, or raise. Nothing is held open, so logging may go on."""
        self._file.store()

    def _take_rows(self, url: str, resume_step: int) -> None:
        data = files.read(url)
        try:
            columns, rows = _parse_table(_whole_lines(data, url))
            if all(row["step"] < resume_step for row in rows):  # rows are stored before their checkpoint is
                columns, rows = _parse_table(data)
        except ValueError as error:
            names = (f"{url.removesuffix('.csv')}-{number}.csv" for number in itertools.count(1))
            kept = next(name for name in names if not files.is_file(name))
            files.write(kept, data)
            warn(f"{url} cannot be continued ({error}): it is kept as {kept}, and a new table begins")
            return
        self._columns = columns
        self._rows = [row for row in rows if row["step"] <= resume_step]

    def _whole_table(self) -> bytes:
        return _csv_lines([self._columns, *map(self._cells, self._rows)])

    def _cells(self, row: Mapping[str, float]) -> list[str]:
        numbers = (float(row.get(name, math.nan)) for name in self._columns)
        return ["" if math.isnan(number) else repr(number).removesuffix(".0") for number in numbers]


def read_metrics(url: str) -> dict[str, np.ndarray]:
    """Each column of a run's CSV file as floats, with NaN for blank cells."""
    try:
        columns, rows = _parse_table(_whole_lines(files.read(url), url))
    except ValueError as error:
        raise StorageError(f"{url}: {error}; expected UTF-8 CSV with commas between its cells") from error
    return {name: np.array([row.get(name, math.nan) for row in rows], dtype=float) for name in columns}


def _csv_lines(lines: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode()


def _whole_lines(data: bytes, url: str) -> bytes:
    """A killed job can leave half a line, and half a number reads as another. Spreadsheets end lines with CR LF."""
    if b"\n" not in data or b"\r" in data or data.endswith(b"\n"):
        return data
    warn(f"the last line of {url} has no line end, and may be cut short")
    return data.rpartition(b"\n")[0]


def _parse_table(data: bytes) -> tuple[list[str], list[dict[str, float]]]:
    """Raises ValueError."""
    lines = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    try:
        columns = next(lines, [])
        rows = [
            {name: float(cell) for name, cell in zip(columns, cells, strict=True) if cell} for cells in lines if cells
        ]
    except (csv.Error, ValueError) as error:
        raise ValueError(f"line {lines.line_num} does not hold a number or a blank for each column") from error
    if "step" not in columns or len(set(columns)) < len(columns):
        raise ValueError("the first line must name each column once, and one of them 'step'")
    if not all(row.get("step", math.nan).is_integer() for row in rows):
        raise ValueError("a line has no whole number as its step")
    return columns, rows
