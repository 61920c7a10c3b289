"""A run's logs: TensorBoard events, written without TensorFlow, and a CSV table of metrics."""

import csv
import io
import itertools
import logging
import math
import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from coinrun.errors import StorageError
from coinrun.runs import storage
from coinrun.runs.folder import file_stem
from coinrun.runs.journal import Journal

_EVENT_FILE_BYTES = 1 << 20  # then a new file starts, which bounds memory and each upload
_CLIP_FRAME_MS = 70  # the nearest that a GIF comes to the game's 15 steps a second


def board_url(log_dir: str, run_id: str, rank: int) -> str:
    return storage.join(log_dir, f"{file_stem(run_id)}_{rank}")


def existing_boards(log_dir: str, run_id: str) -> list[str]:
    """The run's TensorBoard folders, however many ranks wrote them."""
    ours = re.compile(rf"{re.escape(file_stem(run_id))}_[0-9]+")
    return [storage.join(log_dir, name) for name in storage.list_names(log_dir) if ours.fullmatch(name)]


class Board:
    """TensorBoard events in the folder `url`. Readers drop what earlier jobs logged after `resume_step`."""

    def __init__(self, url: str, resume_step: int | None = None) -> None:
        self.url = url
        first_step = 0 if resume_step is None else resume_step + 1
        self._journal = Journal(self._new_file_url(), _file_header())
        self._journal.append(_record(first_step, session_log={"status": "START"}))
        self._journal.store()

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
        self._journal.flush()
        if self._journal.is_stored and self._journal.size > _EVENT_FILE_BYTES:
            self._journal = Journal(self._new_file_url(), _file_header())

    def close(self) -> None:
        """Store everything, or raise. Nothing is held open, so logging may go on."""
        self._journal.store()

    def _add(self, step: int, values: list[dict[str, Any]]) -> None:
        self._journal.append(_record(step, summary={"value": values}))

    def _new_file_url(self) -> str:
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)  # readers take files in the order of their names
        return storage.join(self.url, f"events.out.tfevents.{seconds}.{nanoseconds:09}")


def _file_header() -> bytes:
    return _record(0, file_version="brain.Event:2")


def _record(step: int, **fields: Any) -> bytes:
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    record = io.BytesIO()
    RecordWriter(record).write(Event(wall_time=time.time(), step=int(step), **fields).SerializeToString())
    return record.getvalue()


class MetricsTable:
    """A CSV file with a column per metric. It starts empty or, on resuming, with the rows up to `resume_step`."""

    def __init__(self, url: str, resume_step: int | None = None) -> None:
        self._columns = ["step"]
        self._rows: list[dict[str, float]] = []
        if resume_step is not None and storage.is_file(url):
            self._columns, rows = _read_table(url)
            self._rows = [row for row in rows if row["step"] <= resume_step]
        self._journal = Journal(url, self._whole_table())
        self._journal.store()

    def append(self, row: Mapping[str, float]) -> None:
        row = {"step": row["step"], **row}
        self._rows.append(row)
        if new_columns := [name for name in row if name not in self._columns]:
            self._columns += new_columns
            self._journal.replace(self._whole_table())
        else:
            self._journal.append(_csv_lines([self._cells(row)]))

    def flush(self) -> None:
        self._journal.flush()

    def close(self) -> None:
        """Store everything, or raise. Nothing is held open, so logging may go on."""
        self._journal.store()

    def _whole_table(self) -> bytes:
        return _csv_lines([self._columns, *map(self._cells, self._rows)])

    def _cells(self, row: Mapping[str, float]) -> list[str]:
        numbers = (float(row.get(name, math.nan)) for name in self._columns)
        return ["" if math.isnan(number) else repr(number).removesuffix(".0") for number in numbers]


def read_metrics(url: str) -> dict[str, np.ndarray]:
    """Each column of a run's CSV file as floats, with NaN for blank cells."""
    columns, rows = _read_table(url)
    return {name: np.array([row.get(name, math.nan) for row in rows], dtype=float) for name in columns}


def _csv_lines(lines: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode()


def _read_table(url: str) -> tuple[list[str], list[dict[str, float]]]:
    def refuse(problem: str) -> StorageError:
        return StorageError(f"{url}: {problem}; expected UTF-8 CSV with commas between cells and points in decimals")

    try:
        text = storage.read(url).decode("utf-8-sig")
        # A killed job can leave half a line, and half a number reads as another. Spreadsheets end lines with \r\n.
        if "\n" in text and "\r" not in text and not text.endswith("\n"):
            logging.getLogger(__name__).warning("warning: the last line of %s has no line end and is left out", url)
            text = text.rpartition("\n")[0]
        table = [[cell.strip() for cell in cells] for cells in csv.reader(io.StringIO(text, newline=""))]
    except (UnicodeDecodeError, csv.Error) as error:
        raise refuse(str(error)) from error
    lines = [(number, cells) for number, cells in enumerate(table, 1) if any(cells)]
    header = lines[0][1] if lines else []
    columns = [name for name in header if name]
    if "step" not in columns:
        raise refuse(f"the first line, {','.join(header)[:60]!r}, has no column 'step'")
    if len(set(columns)) < len(columns):
        raise refuse("two columns have the same name")
    rows = []
    for number, cells in lines[1:]:
        try:
            row = {name: float(cell) for name, cell in itertools.zip_longest(header, cells, fillvalue="") if cell}
        except ValueError as error:
            raise refuse(f"line {number}: {str(error)[:100]}") from error
        if "" in row:
            raise refuse(f"line {number} has a value in a column with no name")
        if not row.get("step", math.nan).is_integer():
            raise refuse(f"line {number} has no whole number as its step")
        rows.append(row)
    return columns, rows
