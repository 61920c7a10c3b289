"""How many cells a host can run at once, and how long they are likely to take."""

import math
import statistics
from collections.abc import Iterable, Sequence

from coinrun.cluster import gpus, host
from coinrun.cluster.communicator import Communicator
from coinrun.experiments.studies.cells import Cell
from coinrun.experiments.studies.grid import Task
from coinrun.ppo.memory import rollout_bytes
from coinrun.settings.settings import Settings, observation_shape

_BYTES_BESIDE_ROLLOUTS = 1_500_000_000


def likely_jobs(tasks: Sequence[Task], comm: Communicator) -> int:
    """One for each GPU or, without any, as many as there are cores and memory for."""
    devices, threads = {task.variant_settings.device for task in tasks}, tasks[0].variant_settings.threads or 1
    uses_gpu = "gpu" in devices or ("auto" in devices and gpus.visible_gpus())
    jobs = len(gpus.visible_gpus()) if uses_gpu else comm.cores // threads
    if (memory := host.available_memory()) is not None:
        jobs = min(jobs, memory // max(_bytes(settings) for settings in {task.variant_settings for task in tasks}))
    return max(jobs, 1)


def likely_time(waiting: int, finished: Iterable[Cell], jobs: int, cores: int) -> str:
    """For `jobs` of the waiting cells at once, each on `cores`."""
    if not (costs := [cell.core_seconds for cell in finished if cell.core_seconds]):
        return "the time is known once a cell has finished"
    seconds = math.ceil(waiting / jobs) * statistics.median(costs) / cores
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return "about a minute"


def _bytes(settings: Settings) -> int:
    envs = settings.total_envs or settings.num_envs
    return _BYTES_BESIDE_ROLLOUTS + rollout_bytes(settings, envs, observation_shape(settings))
