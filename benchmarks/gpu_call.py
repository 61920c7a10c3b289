"""One call of the GPU benchmark: commands run against a deadline, in a folder whose results are copied as they grow."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import ROOT

HUNG = "stopped after"
_COPY_EVERY_SECONDS = 10


class OutOfTime(Exception):
    """The call is over, and another can go on from what it kept."""


class Call:
    def __init__(self, folder: Path, kept: Sequence[str], outs: Sequence[Path], seconds: float) -> None:
        """Fills `folder` from the first of `outs` that has a log, which is where an earlier call left its results."""
        self.folder, self._kept, self._outs = folder, [*kept, "log.txt"], outs
        self._deadline = time.monotonic() + seconds
        self.variables = {"PYTHONUNBUFFERED": "1"}
        for out in outs:
            out.mkdir(parents=True, exist_ok=True)
        if earlier := next((out for out in outs if (out / "log.txt").exists()), None):
            self._copy(earlier, folder)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def python(self, *arguments: object, limit: float = float("inf"), **variables: str) -> tuple[bool, str]:
        """Whether the command succeeded within `limit` seconds, and the last line that it printed."""
        words = list(map(str, arguments))
        heading = f"$ python {shlex.join(words)}"
        print(textwrap.shorten(heading, 200), flush=True)
        with (self.folder / "log.txt").open("a") as log:
            print(f"\n{heading}", file=log, flush=True)
            environment = os.environ | self.variables | variables
            process = subprocess.Popen([sys.executable, *words], cwd=ROOT, env=environment, stdout=log, stderr=log)
            try:
                ended = self._wait(process, min(limit, self.seconds_left))
            finally:
                process.kill()
                process.wait()
                self.publish()
        if not ended and self.seconds_left <= 0:
            raise OutOfTime
        if not ended:
            return False, f"{HUNG} {limit:.0f} s"
        return process.returncode == 0, (self.folder / "log.txt").read_text(errors="replace").splitlines()[-1]

    def publish(self) -> None:
        for out in self._outs:
            self._copy(self.folder, out)

    def _wait(self, process: subprocess.Popen[bytes], seconds: float) -> bool:
        end = time.monotonic() + seconds
        while process.poll() is None and time.monotonic() < end:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(min(end - time.monotonic(), _COPY_EVERY_SECONDS))
            self.publish()
        return process.poll() is not None

    def _copy(self, source: Path, target: Path) -> None:
        partial = target / "partial"  # so that a kill leaves each result whole
        for name in self._kept:
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(source / name, partial)
                partial.replace(target / name)
