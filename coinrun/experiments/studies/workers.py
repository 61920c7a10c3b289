"""A call made in a process of its own, with its output passed on line by line."""

import concurrent.futures
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TextIO

import cloudpickle

from coinrun.cluster import gpus
from coinrun.errors import SettingsError

_COMMAND = (sys.executable, "-m", "coinrun.study", "--worker")  # which calls `serve`
_PRINTING = threading.Lock()


class Worker:
    def __init__(self, number: int, call: Callable[[], object], own_gpus: Sequence[str], threads: int) -> None:
        self.number = number
        try:
            pickled = cloudpickle.dumps(call)  # which can send a trainer that is written in a script or a notebook
        except (pickle.PicklingError, TypeError) as error:
            raise SettingsError(f"the trainer cannot be sent to another process ({error}): give --jobs 1") from None
        # PyTorch would otherwise take every core in each worker.
        environment = (
            {"OMP_NUM_THREADS": str(threads)}
            | dict(os.environ)
            | ({gpus.VISIBLE: ",".join(own_gpus)} if own_gpus else {})
        )
        sources, (out, err) = zip(os.pipe(), os.pipe(), strict=True)
        # It holds the reading ends too, or with no parent its next line would end it before it could save.
        self._process = subprocess.Popen(
            _COMMAND, stdin=subprocess.PIPE, stdout=out, stderr=err, pass_fds=sources, env=environment
        )
        os.close(out)
        os.close(err)
        self._threads = concurrent.futures.ThreadPoolExecutor(len(sources))
        streams = zip(sources, (sys.stdout, sys.stderr), strict=True)
        self._readers = [self._threads.submit(self._pass_on, source, target) for source, target in streams]
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # if it has failed already, its status will say so
            pickle.dump((sys.argv, sys.path, pickled), self._process.stdin)
            self._process.stdin.flush()

    def has_ended(self) -> bool:
        """Raises the error of a line that could not be passed on, as in `| head`."""
        return len([reader.result() for reader in self._readers if reader.done()]) == len(self._readers)

    def stop(self) -> None:
        """Asks it to save and end."""
        self._process.terminate()

    def wait(self) -> int:
        self._threads.shutdown()
        self._process.wait()
        self._process.communicate()  # which closes its input
        return self._process.returncode

    def _pass_on(self, source: int, target: TextIO) -> None:
        with open(source, errors="replace") as lines:
            for line in lines:
                with _PRINTING:
                    print(f"[{self.number}] {line.rstrip()}", file=target, flush=True)


def serve() -> None:
    """A worker reads its call from its input, which then ends only when the parent does, even of SIGKILL."""
    sys.argv, sys.path[:], pickled = pickle.load(sys.stdin.buffer)  # a run records the study's command as its own

    def stop_with_the_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_the_parent, daemon=True).start()
    pickle.loads(pickled)()
