"""A video that is recorded frame by frame, and stored only when it is whole."""

import tempfile
from pathlib import Path

import numpy as np

from coinrun import files
from coinrun.env.screen import STEPS_PER_SECOND
from coinrun.files.replacing import VIDEO_FORMATS, VIDEO_MARK, file_format
from coinrun.files.video_encoder import Encoder


class Video:
    """Nothing at `url` changes until `save`."""

    def __init__(self, url: str) -> None:
        self.url, self.frames = url, 0
        self._format = file_format(url, VIDEO_FORMATS)
        files.require_writable(url)
        self._folder = tempfile.TemporaryDirectory(prefix="coinrun-video-")
        self._draft = Path(self._folder.name, "draft")
        self._encoder: Encoder | None = None

    def add(self, frame: np.ndarray) -> None:
        with files.explained("write", self.url):
            if self._encoder is None:
                self._encoder = Encoder(self._draft, self._format, *frame.shape[:2])
            self._encoder.add(frame)
        self.frames += 1

    def save(self) -> None:
        if self._encoder is not None:
            with files.explained("write", self.url):
                self._encoder.finish()
            files.write(self.url, files.read(str(self._draft)) + VIDEO_MARK)
            print(f"wrote {self.url}: {self.frames:,} frames, {self.frames / STEPS_PER_SECOND:.1f} seconds", flush=True)
        self.close()

    def close(self) -> None:
        if self._encoder is not None:
            self._encoder.close()
            self._encoder = None
        self._folder.cleanup()
