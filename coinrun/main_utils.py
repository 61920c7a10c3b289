"""The helpers of 2018 programs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from coinrun import coinrunenv, files, wrappers
from coinrun.cluster.communicator import join
from coinrun.config import Config, _rank
from coinrun.env.checks import whole_number


def make_general_env(num_env: int, seed: int = 0, use_sub_proc: bool = True) -> coinrunenv._VecEnv:
    """The game of `Config`, with its frame stack and epsilon.

    Programs pass their rank as `seed`, so it only varies the levels; `Config.SEED` is what makes them repeat.
    """
    settings = Config._settings()
    seeds = Config._next_seed(whole_number("seed", seed, 0, 2**64 - 1))
    env: coinrunenv._VecEnv = coinrunenv.CoinRunVecEnv(settings.game_type, num_env, _seeds=seeds)
    if settings.frame_stack > 1:
        env = wrappers._FrameStack(env, settings.frame_stack)
    if settings.epsilon_greedy and not Config.is_test_rank():
        env = wrappers.EpsilonGreedyWrapper(env, settings.epsilon_greedy)
    return env


def setup_mpi_gpus() -> None:
    """Shows each rank only its own GPU. Every rank must call it, before TensorFlow or PyTorch looks for one."""
    join().claim_gpu()


def is_mpi_root() -> bool:
    return _rank() == 0


def mpi_print(*values: object, **options: Any) -> None:
    if is_mpi_root():
        print(*values, **options)


def mpi_average(values: npt.ArrayLike) -> np.ndarray:
    """The mean over all ranks, each of which must call it."""
    comm = join()
    return comm.sum(np.asarray(values, float)) / comm.size


def mpi_average_train_test(values: npt.ArrayLike) -> np.ndarray:
    """The mean over the training ranks or, on a test rank, over the test ranks. Each of those must call it."""
    own = np.array(values, float)
    if join().size == 1:
        return own
    peers = Config.TRAIN_TEST_COMM
    return peers.allreduce(own) / peers.size


def process_ep_buf(
    epinfobuf: Iterable[Mapping[str, Any]], tb_writer: Any = None, suffix: str = "", step: int = 0
) -> float:
    """The mean return of these `info['episode']` entries, averaged over the ranks as `mpi_average_train_test` does.

    A `tb_writer` is anything with `log_scalar(value, name, step)`.
    """
    returns = [episode["r"] for episode in epinfobuf]
    mean = float(np.nanmean(returns)) if returns else math.nan
    if Config.SYNC_FROM_ROOT:
        mean = float(mpi_average_train_test([mean])[0])
    if tb_writer is not None:
        tb_writer.log_scalar(mean, f"rew_mean{suffix}", step)
    return mean


def file_to_path(filename: str) -> str:
    """A file's path in `Config.WORKDIR`, which is made if need be: programs open the path for writing."""
    folder = Config.WORKDIR
    if not files.is_remote(folder):
        with files.explained("make", folder):
            files.make_folder(files.local_path(folder))
        folder = str(files.local_path(folder))
    return files.join(folder, filename)
