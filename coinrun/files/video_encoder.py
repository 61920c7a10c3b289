"""Frames to a local mp4 or GIF, streamed through ffmpeg so that length costs no memory."""

import contextlib
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from coinrun.env.screen import STEPS_PER_SECOND

_EVEN_SIDES = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
_PALETTE_PER_FRAME = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_ENCODINGS = {
    "mp4": f"-vcodec libx264 -pix_fmt yuv420p -crf 18 -preset veryfast -vf {_EVEN_SIDES}",
    "gif": f"-vcodec gif -pix_fmt pal8 -vf {_PALETTE_PER_FRAME}",
}


class Encoder:
    """Any failure of ffmpeg is an OSError with its reason. imageio's own writer never looks at the exit status."""

    def __init__(self, path: Path, file_format: str, height: int, width: int) -> None:
        import imageio_ffmpeg

        try:
            program = imageio_ffmpeg.get_ffmpeg_exe()
        except RuntimeError as error:
            raise OSError(str(error)) from error
        source = f"-y -v error -xerror -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {STEPS_PER_SECOND} -i -"
        command = [program, *source.split(), *_ENCODINGS[file_format].split(), "-f", file_format, f"file:{path}"]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it; a pipe could fill up and stall ffmpeg)
        # In a session of its own, ffmpeg outlives a Ctrl-C, so that the video so far can still be saved.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=self._log, start_new_session=True)

    def add(self, frames: np.ndarray) -> None:
        """Takes one uint8 RGB frame, or several."""
        assert self._process.stdin
        try:
            self._process.stdin.write(np.ascontiguousarray(frames).data)
        except BrokenPipeError:
            raise self._failure() from None

    def finish(self) -> None:
        self._process.communicate()
        if self._process.returncode:
            raise self._failure()

    def close(self) -> None:
        """Abandons the file, unless it is finished."""
        self._process.kill()
        with contextlib.suppress(BrokenPipeError), self._process:  # closes the pipe, and waits
            self._log.close()

    def _failure(self) -> OSError:
        status = self._process.wait()
        self._log.seek(0)
        reason = self._log.readline().decode(errors="replace").strip()
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return OSError(f"ffmpeg failed: {reason or ending}")
