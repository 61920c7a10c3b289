"""The processes that train together, and how one's failure ends them all. MPI is loaded only under a launcher.

`join` and every method that communicates must be called by all ranks, in the same order.
"""

import atexit
import contextlib
import ctypes
import functools
import importlib.metadata
import os
import platform
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from coinrun.cluster import gpus, host
from coinrun.errors import CoinRunError, TrainingError

T = TypeVar("T")

_EAGER_SECONDS = 0.001  # a rank polls without sleeping for this long, since ranks mostly arrive together
_LONGEST_NAP = 0.005
_GIVE_UP_SECONDS = 6.0  # after this long, a failed rank ends the job whatever the others are doing


class Communicator:
    """The ranks of an MPI communicator or, without one, this process alone."""

    def __init__(self, communicator: Any = None) -> None:
        self._communicator = communicator
        self._has_claimed_gpu = False
        self.rank: int = communicator.rank if communicator else 0
        self.size: int = communicator.size if communicator else 1
        self.is_root = self.rank == 0
        name, cores = platform.node(), host.usable_cores()
        places = self.allgather((name, cores))
        neighbours = [rank for rank, place in enumerate(places) if place[0] == name]
        self.local_rank = neighbours.index(self.rank)
        self.local_size = len(neighbours)
        self.cores = host.share_of_cores(cores, [places[rank][1] for rank in neighbours], host.core_quota())
        self.gpu_sharers = 1  # the ranks that use this one's GPU, itself included; known after `claim_gpu`
        views = self.allgather(gpus.view() if self.local_size > 1 else None)
        self._seeing_same_gpus = [local for local, rank in enumerate(neighbours) if views[rank] == views[self.rank]]

    def sum(self, array: np.ndarray) -> np.ndarray:
        """A new array with the sum over ranks, the same to the last bit on each."""
        own = np.asarray(array, order="C")
        if self.size == 1:
            return own.copy()
        total = np.empty_like(own)
        self._meet()
        request = self._communicator.Iallreduce(own, total)
        while not request.Test():  # data moves only while ranks poll, so give way to others without sleeping
            os.sched_yield()
        return total

    def broadcast(self, value: T, sender: int = 0) -> T:
        """The sender's value."""
        if self.size == 1:
            return value
        self._meet()
        received = self._communicator.bcast(value if self.rank == sender else None, sender)
        return value if self.rank == sender else received

    def gather(self, value: T) -> list[T] | None:
        """Every rank's value on the root, and None elsewhere."""
        if self.size == 1:
            return [value]
        self._meet()
        return self._communicator.gather(value)

    def allgather(self, value: T) -> list[T]:
        if self.size == 1:
            return [value]
        self._meet()
        return self._communicator.allgather(value)

    def on_root(self, function: Callable[[], T]) -> T:
        """Call `function` on the root alone; every rank gets its result, or its CoinRunError."""
        outcome: Any = None
        if self.is_root:
            try:
                outcome = function(), None
            except CoinRunError as raised:
                outcome = None, raised
        result, error = self.broadcast(outcome)
        if error is not None:
            raise error
        return result

    def claim_gpu(self) -> None:
        """Hide the other ranks' GPUs. This has an effect only before TensorFlow or JAX is loaded."""
        if self._has_claimed_gpu:
            return
        if own := gpus.share_of_gpus(self.local_rank, self.local_size):
            shares = [gpus.share_of_gpus(local, self.local_size) for local in self._seeing_same_gpus]
            self.gpu_sharers = sum(share[0] == own[0] for share in shares)
            os.environ[gpus.VISIBLE] = ",".join(own)
        self._has_claimed_gpu = True

    def _meet(self, leaving: bool = False) -> None:
        """Sleep until every rank is here. MPI's own waits spin, on cores that the ranks still at work may need."""
        own, leavers = np.array([leaving], np.int32), np.zeros(1, np.int32)
        request = self._communicator.Iallreduce(own, leavers)
        start = time.monotonic()
        while not request.Test():
            waited = time.monotonic() - start
            if waited < _EAGER_SECONDS:
                os.sched_yield()
            else:
                time.sleep(min(waited / 50, _LONGEST_NAP))
        if leavers[0] and not leaving:
            raise TrainingError(f"{leavers[0]} of {self.size} ranks exited while the others were still at work")

    def _leave(self) -> None:
        if not _mpi().Is_finalized():
            self._meet(leaving=True)


@functools.cache
def join() -> Communicator:
    """This process's communicator. With several ranks, an uncaught exception goes to `fail` from now on."""
    launch = host.find_launch()
    if launch is None and "mpi4py.MPI" not in sys.modules:
        return Communicator()
    world = _world(launch)
    comm = Communicator(world)
    if comm.size > 1:
        sys.excepthook = lambda _kind, error, _traceback: fail(error)
        atexit.register(comm._leave)
    return comm


def fail(error: BaseException) -> NoReturn:
    """Report `error` and exit with a non-zero status. Under a launcher, end every rank.

    A user's mistake fails them all. Higher ranks wait a little, so that they are ended before they repeat it.
    """
    if isinstance(error, SystemExit) and not error.code:
        raise error
    report, status = _describe(error)
    launch = host.find_launch()
    if launch is None and "mpi4py.MPI" not in sys.modules:
        _print(report)
        sys.exit(status)

    def give_up() -> None:
        _print(report)
        os.kill(os.getpid(), signal.SIGKILL)  # launchers end a job for this, but not always for a mere exit

    # Starting MPI waits for all ranks, and the others may never get that far.
    watchdog = threading.Timer(_GIVE_UP_SECONDS + _turn(launch.rank if launch else 0), give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        world = _world(launch, alongside_threads=True)
    except TrainingError:
        world = None
    watchdog.cancel()
    if world is None or world.size == 1:
        if launch is None or launch.rank == 0:
            _print(report)
        else:  # rank 0 cannot reach MPI either, and says so; exiting first could have it killed before it does
            time.sleep(2)
        sys.exit(status)
    time.sleep(_turn(world.rank))
    _print(report if isinstance(error, CoinRunError) or not report else f"rank {world.rank}: {report}")
    time.sleep(0.2)  # an abort discards output that the launcher has not yet passed on
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # MPI's own account of the abort would bury the cause
    world.Abort(status)
    os._exit(status)


def _turn(rank: int) -> int:
    """The seconds that a failed rank leaves to those below it."""
    return min(rank, 3)


def _mpi() -> Any:
    from mpi4py import MPI

    return MPI


def _world(launch: host.Launch | None, alongside_threads: bool = False) -> Any:
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        mpi = _mpi()
    except (ImportError, RuntimeError) as error:  # mpi4py raises the second when it finds no library
        raise TrainingError(f"cannot load MPI: {' '.join(str(error).split())}") from error
    if not mpi.Is_initialized():
        if "PMIX_NAMESPACE" in os.environ and _is_bundled(mpi):  # it has no PMIx, and aborts at that variable
            if launch and "PMI_RANK" not in os.environ:
                raise _mismatch(launch)
            os.environ.setdefault("MPIR_CVAR_PMI_VERSION", "1")  # the variable is left from an outer launcher
        if alongside_threads:  # mpi4py would hold the interpreter's lock while it waits; ctypes does not
            ctypes.CDLL(mpi.__file__).MPI_Init(None, None)
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # each rank would warn of the mismatch that is raised below
                mpi.Init_thread()
    if launch and mpi.COMM_WORLD.size == 1 and (launch.size or launch.rank):
        raise _mismatch(launch)
    return mpi.COMM_WORLD


def _is_bundled(mpi: Any) -> bool:
    installed = any(importlib.metadata.distributions(name="mpich"))
    return installed and mpi.get_vendor()[0] == "MPICH" and "MPI4PY_LIBMPI" not in os.environ


def _mismatch(launch: host.Launch) -> TrainingError:
    return TrainingError(
        f"{launch.launcher} started {launch.size or 'several'} processes, but the MPI library that is loaded "
        f"({_mpi().get_vendor()[0]}) does not match it, so they cannot work together. Use the mpiexec in "
        f"{Path(sys.executable).parent} or srun --mpi=pmi2; or, for the cluster's own MPI, set MPI4PY_LIBMPI "
        "to the path of its libmpi.so"
    )


def _describe(error: BaseException) -> tuple[str, int]:
    """What to print, and the exit status."""
    match error:
        case CoinRunError():
            return f"error: {' '.join(str(error).splitlines())}\n", 1
        case KeyboardInterrupt():
            return "interrupted\n", 128 + signal.SIGINT
        case SystemExit(code=int(status)):
            return "", status
        case SystemExit(code=message):
            return f"{message}\n", 1
    return "".join(traceback.format_exception(error)), 1


def _print(report: str) -> None:
    with contextlib.suppress(OSError):  # a closed pipe must not keep the job alive
        sys.stdout.flush()
    with contextlib.suppress(OSError):
        print(report, end="", file=sys.stderr, flush=True)
