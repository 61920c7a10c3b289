"""What a process can tell without MPI: who launched it, and which cores and memory are its own."""

import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

# Name, rank variable, size variable. MPI's own launchers come first, since they may themselves run under Slurm.
_LAUNCHERS = (
    ("Open MPI's mpiexec", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("a PMI launcher (MPICH, Intel MPI or srun)", "PMI_RANK", "PMI_SIZE"),
    ("Slurm's srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),  # a batch script has SLURM_NTASKS, but not this
)


@dataclass(frozen=True)
class Launch:
    launcher: str
    rank: int
    size: int | None  # PMIx does not say


def find_launch(environment: Mapping[str, str] = os.environ) -> Launch | None:
    """How this process was started, if it may be one of several."""
    for launcher, rank_variable, size_variable in _LAUNCHERS:
        rank, size = environment.get(rank_variable, "0"), environment.get(size_variable, "")
        in_slurm_shell = rank_variable == "SLURM_PROCID" and "SLURM_PTY_PORT" in environment  # srun --pty
        if rank.isdecimal() and size.isdecimal():
            return Launch(launcher, int(rank), int(size)) if int(size) > 1 and not in_slurm_shell else None
    rank = environment.get("PMIX_RANK", "")
    return Launch("a PMIx launcher", int(rank), None) if rank.isdecimal() else None


def usable_cores() -> frozenset[int]:
    if hasattr(os, "sched_getaffinity"):
        return frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


def core_quota(root: Path = Path("/")) -> float | None:
    """How many cores' worth of time the tightest control group around this process allows."""
    quotas = []
    for group in _control_groups(root, "cpu"):
        limit = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if limit and limit[0].isdecimal():  # no limit is "max" in version 2 and -1 in version 1
            quotas.append(int(limit[0]) / int(limit[1]))
    return min(quotas, default=None)


def available_memory(root: Path = Path("/")) -> int | None:
    """The bytes that this host, and each control group around this process, can still give. None if unknown."""
    host = _counters(root / "proc/meminfo")
    amounts = [1024 * host["MemAvailable:"]] if "MemAvailable:" in host else []
    for group in _control_groups(root, "memory"):
        limit = _words(group / "memory.max") or _words(group / "memory.limit_in_bytes")
        if limit and limit[0].isdecimal():
            usage = _counters(group / "memory.stat")  # cached files do not count, since they give way
            amounts.append(max(int(limit[0]) - usage.get("anon", usage.get("total_rss", 0)), 0))
    return min(amounts, default=None)


def share_of_cores(own: frozenset[int], on_host: list[frozenset[int]], quota: float | None) -> int:
    """Each core is divided among the ranks that may run on it, so ranks that a launcher has bound keep their own."""
    share = int(sum(Fraction(1, sum(core in cores for cores in on_host)) for core in own))
    if quota is not None:
        share = min(share, int(quota / len(on_host)))
    return max(share, 1)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / level for level in (group, *group.parents))


def _counters(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value in itertools.pairwise(_words(path)) if value.isdecimal()}


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
