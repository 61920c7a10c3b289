"""How many cells a host can run at once, and how long they are likely to take."""

import contextlib
import statistics
from collections.abc import Mapping, Sequence

from coinrun.cluster import gpus, host
from coinrun.cluster.communicator import Communicator
from coinrun.errors import StorageError
from coinrun.experiments.cells import Cell
from coinrun.experiments.grid import Study, Task
from coinrun.ppo.memory import rollout_bytes
from coinrun.settings.catalogue import ARCHITECTURES
from coinrun.settings.settings import Settings, observation_shape, save_folder
from coinrun.storage.folder import RunFolder

_BYTES_BESIDE_ROLLOUTS = 1_500_000_000
_PASSES_IN_AN_EPOCH = 3  # a backward pass costs two forward ones
_STEPS_IN_AN_EPISODE = 100
_START_SECONDS = 20


def uses_gpu(tasks: Sequence[Task]) -> bool:
    devices = {task.variant_settings.device for task in tasks}
    return "gpu" in devices or ("auto" in devices and bool(gpus.visible_gpus()))


def likely_jobs(tasks: Sequence[Task], comm: Communicator) -> int:
    """One for each GPU or, without any, as many as there are cores and memory for."""
    threads = tasks[0].variant_settings.threads or 1
    jobs = len(gpus.visible_gpus()) if uses_gpu(tasks) else comm.cores // threads
    if (memory := host.available_memory()) is not None:
        jobs = min(jobs, memory // max(_bytes(settings) for settings in {task.variant_settings for task in tasks}))
    return max(jobs, 1)


def steps_done(task: Task) -> int:
    with contextlib.suppress(StorageError):  # the status file is only a hint
        status = RunFolder(save_folder(task.variant_settings), task.run_id).read_status() or {}
        if isinstance(step := status.get("step"), int):
            return step
    return 0


def likely_time(study: Study, tasks: Sequence[Task], finished: Mapping[str, Cell], jobs: int, cores: int) -> str:
    """For `jobs` of the tasks at once, each on `cores`. Finished cells correct a first guess from the settings."""
    guesses = {variant.prefix: _guess(settings, study.episodes) for variant, settings in study.variants}
    corrections: dict[str, list[float]] = {}
    for cell in finished.values():
        if cell.core_seconds:
            corrections.setdefault(cell.variant.prefix, []).append(cell.core_seconds / guesses[cell.variant.prefix])
    if not corrections and uses_gpu(tasks):
        return "the time on a GPU is known once a cell has finished"
    of_any_variant = [ratio for ratios in corrections.values() for ratio in ratios] or [1.0]
    busy_until = [0.0] * jobs
    for task in tasks:
        correction = statistics.median(corrections.get(task.variant.prefix, of_any_variant))
        share_left = max(1 - steps_done(task) / task.variant_settings.total_timesteps, 0)
        busy_until[busy_until.index(min(busy_until))] += guesses[task.variant.prefix] * correction * share_left / cores
    basis = "going by the finished cells" if corrections else "a rough guess until a cell has finished"
    return f"about {_duration(max(busy_until))}, {basis}"


def _bytes(settings: Settings) -> int:
    envs = settings.total_envs or settings.num_envs
    return _BYTES_BESIDE_ROLLOUTS + rollout_bytes(settings, envs, observation_shape(settings))


def _guess(settings: Settings, episodes: int) -> float:
    """The seconds that one core would take over a cell."""
    rate = ARCHITECTURES[settings.architecture].passes_a_second
    training = settings.total_timesteps * (1 + _PASSES_IN_AN_EPOCH * settings.ppo_epochs * settings.sample_share)
    scoring = 2 * episodes * _STEPS_IN_AN_EPISODE
    return _START_SECONDS + (training + scoring) / rate


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return "a minute"
