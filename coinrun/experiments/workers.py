"""Calls made side by side in processes of their own, with their output passed on line by line."""

import concurrent.futures
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, TextIO

from typing_extensions import Self

from coinrun.cluster import gpus

_COMMAND = (sys.executable, "-m", "coinrun.study", "--worker")  # which calls `serve`
_PATIENCE_SECONDS = 0.2


class _Child(NamedTuple):
    number: int
    process: subprocess.Popen[bytes]
    readers: list[concurrent.futures.Future[None]]


def serve() -> None:
    """A worker reads its call from its input, which then ends only when the parent does, even of SIGKILL."""
    sys.argv, call = pickle.load(sys.stdin.buffer)  # a run records the study's command as its own

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    call()


class Workers:
    """Up to `jobs` at once, each with its share of the GPUs. Leaving asks the rest to save and stop, and waits."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._running: dict[int, _Child] = {}  # by slot
        self._readers = concurrent.futures.ThreadPoolExecutor(2 * jobs)
        self._printing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for child in self._running.values():
            child.process.terminate()
        for child in self._running.values():
            child.process.communicate()
        self._readers.shutdown()

    @property
    def running(self) -> int:
        return len(self._running)

    def start(self, number: int, call: Callable[[], object]) -> None:
        slot = min(set(range(self._jobs)) - self._running.keys())
        share = gpus.share_of_gpus(slot, self._jobs)
        environment = os.environ | ({gpus.VISIBLE: ",".join(share)} if share else {})
        sources, (out, err) = zip(os.pipe(), os.pipe(), strict=True)
        # The child holds the reading ends too, or with no parent its next line would end it before it could save.
        process = subprocess.Popen(
            _COMMAND, stdin=subprocess.PIPE, stdout=out, stderr=err, pass_fds=sources, env=environment
        )
        os.close(out)
        os.close(err)
        streams = zip(sources, (sys.stdout, sys.stderr), strict=True)
        readers = [self._readers.submit(self._pass_on, source, target, number) for source, target in streams]
        self._running[slot] = _Child(number, process, readers)
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):  # if it has failed already, its status will say so
            pickle.dump((sys.argv, call), process.stdin)
            process.stdin.flush()

    def ended(self) -> dict[int, int]:
        """Waits a moment, and returns the exit status of each that has ended, by its number."""
        time.sleep(_PATIENCE_SECONDS)
        statuses = {}
        for slot, (number, process, readers) in list(self._running.items()):
            # A reader's result raises its error, as in `| head`.
            done = [reader.result() for reader in readers if reader.done()]
            if len(done) == len(readers):
                process.communicate()
                statuses[number] = process.returncode
                del self._running[slot]
        return statuses

    def _pass_on(self, source: int, target: TextIO, number: int) -> None:
        with open(source, errors="replace") as lines:
            for line in lines:
                with self._printing:
                    print(f"[{number}] {line.rstrip()}", file=target, flush=True)
