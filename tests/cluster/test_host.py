import pytest

from coinrun.cluster import host

GIB = 2**30
MEMINFO = {"proc/meminfo": f"MemTotal: 99999999 kB\nMemAvailable: {16 * 2**20} kB\nHugePages_Total: 0\n"}


def system(root, files):
    for name, text in files.items():
        path = root / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(text))
    return root


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, None),
        ({"PMI_RANK": "0", "PMI_SIZE": "1"}, None),
        ({"PMI_RANK": "2", "PMI_SIZE": "4"}, (2, 4)),
        ({"PMIX_RANK": "3"}, (3, None)),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, None),  # a batch script
        ({"SLURM_PROCID": "5", "SLURM_STEP_NUM_TASKS": "8"}, (5, 8)),
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "1"}, None),
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "1", "PMIX_RANK": "0"}, None),
        ({"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4", "SLURM_STEP_NUM_TASKS": "2"}, (3, 4)),
    ],
)
def test_launchers_are_recognised(environment, expected):
    launch = host.find_launch(environment)
    assert (launch and (launch.rank, launch.size)) == expected


@pytest.mark.parametrize(
    ("ranks", "quota", "share"),
    [
        ([range(8)], None, 8),
        ([range(8)] * 3, None, 2),
        ([range(2)] * 8, None, 1),
        ([range(4), range(4, 8)], None, 4),  # bound by the launcher
        ([range(64)] * 2, 6.5, 3),
    ],
)
def test_ranks_divide_the_cores(ranks, quota, share):
    assert host.share_of_cores(frozenset(ranks[0]), [frozenset(cores) for cores in ranks], quota) == share


def test_the_tightest_version_2_group_limits_cores_and_memory(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job/step\n",
        "job/cpu.max": "250000 100000",
        "job/memory.max": 4 * GIB,
        "job/memory.stat": f"anon {GIB}\nfile {3 * GIB}\n",
        "job/step/cpu.max": "max 100000",
        "job/step/memory.max": "max",
    }
    root = system(tmp_path, MEMINFO | files)
    assert (host.core_quota(root), host.available_memory(root)) == (2.5, 3 * GIB)


def test_version_1_groups_limit_cores_and_memory(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/job\n1:cpu,cpuacct:/job\n",
        "cpu,cpuacct/job/cpu.cfs_quota_us": 300000,
        "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        "memory/job/memory.limit_in_bytes": 8 * GIB,
        "memory/job/memory.stat": f"rss 0\ntotal_rss {2 * GIB}\n",
    }
    root = system(tmp_path, MEMINFO | files)
    assert (host.core_quota(root), host.available_memory(root)) == (3, 6 * GIB)


def test_without_groups_only_the_host_sets_a_limit(tmp_path):
    assert (host.core_quota(tmp_path), host.available_memory(tmp_path)) == (None, None)
    assert host.available_memory(system(tmp_path, MEMINFO)) == 16 * GIB
