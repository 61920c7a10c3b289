"""Frames to an mp4 or a GIF, streamed through ffmpeg so that length costs no memory."""

import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np

from coinrun.env.screen import STEPS_PER_SECOND
from coinrun.runs import storage
from coinrun.view.outputs import VIDEO_FORMATS, file_format

_PALETTE_PER_FRAME = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_ENCODINGS: dict[str, dict[str, Any]] = {
    "mp4": {"codec": "libx264", "macro_block_size": 2, "output_params": ["-crf", "18", "-preset", "veryfast"]},
    "gif": {"codec": "gif", "macro_block_size": 1, "pix_fmt_out": "pal8", "output_params": ["-vf", _PALETTE_PER_FRAME]},
}


class Video:
    """Nothing at `url` changes until `save`."""

    def __init__(self, url: str) -> None:
        self.url, self.frames = url, 0
        self._format = file_format(url, VIDEO_FORMATS)
        storage.write(f"{url}.probe", b"")  # better to be refused now than after the recording
        storage.remove(f"{url}.probe")
        self._folder = tempfile.TemporaryDirectory(prefix="coinrun-video-")
        self._draft = Path(self._folder.name, f"draft.{self._format}")
        self._encoder: Generator[None, bytes | None, None] | None = None

    def add(self, frame: np.ndarray) -> None:
        if self._encoder is None:
            size, encoding = (frame.shape[1], frame.shape[0]), _ENCODINGS[self._format]
            self._encoder = imageio_ffmpeg.write_frames(
                str(self._draft), size, fps=STEPS_PER_SECOND, quality=None, ffmpeg_log_level="error", **encoding
            )
            self._encoder.send(None)
        self._encoder.send(frame.tobytes())
        self.frames += 1

    def save(self) -> None:
        if self._encoder is not None:
            self._encoder.close()
            storage.write(self.url, self._draft.read_bytes())
            print(f"wrote {self.url}: {self.frames:,} frames, {self.frames / STEPS_PER_SECOND:.1f} seconds", flush=True)
        self.close()

    def close(self) -> None:
        if self._encoder is not None:
            self._encoder.close()
        self._folder.cleanup()
