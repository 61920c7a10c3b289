import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

from coinrun.cluster import host

MPIEXEC = Path(sys.executable).with_name("mpiexec")
PRELUDE = """
import json, os, sys, time
import numpy as np
from coinrun.errors import SettingsError
from coinrun.cluster.communicator import fail, join
"""


def run(ranks, script, *arguments, **environment):
    launcher = [MPIEXEC, "-np", str(ranks)] if ranks else []
    command = [*launcher, sys.executable, "-c", PRELUDE + textwrap.dedent(script), *arguments]
    environment = os.environ | {"MPIEXEC_TIMEOUT": "60"} | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=90)


def test_a_lone_process_has_a_communicator_without_mpi():
    script = """
        comm = join()
        print(comm.size, comm.sum(np.arange(2)), comm.gather(5), comm.on_root(int), "mpi4py" in sys.modules)
    """
    assert run(0, script).stdout == "1 [0 1] [5] 0 False\n"


@pytest.fixture(scope="module")
def three_ranks():
    script = """
        import hashlib
        comm = join()
        comm.claim_gpu()
        comm.claim_gpu()
        random = np.random.default_rng(comm.rank)
        sums = [comm.sum(random.standard_normal(size, np.float32)) for size in (5, 700_000)]
        def refuse():
            raise SettingsError(f"from {comm.rank}")
        try:
            comm.on_root(refuse)
        except SettingsError as error:
            refusal = str(error)
        found = comm.gather({
            "digest": hashlib.sha256(b"".join(sums)).hexdigest(), "sum": sums[0].tolist(),
            "shared": [comm.broadcast(comm.rank + 7), comm.allgather(comm.rank), refusal],
            "place": [comm.local_rank, comm.local_size, os.environ["CUDA_VISIBLE_DEVICES"]], "cores": comm.cores,
            "sharers": comm.gpu_sharers,
        })
        if found:
            print(json.dumps(found))
    """
    job = run(3, script, CUDA_VISIBLE_DEVICES="4,5")
    assert (job.returncode, job.stderr) == (0, "")
    return json.loads(job.stdout)


def test_every_rank_gets_the_same_sum_to_the_last_bit(three_ranks):
    expected = sum(np.random.default_rng(rank).standard_normal(5, np.float32) for rank in range(3))
    assert three_ranks[0]["sum"] == pytest.approx(expected, abs=1e-6)
    assert len({rank["digest"] for rank in three_ranks}) == 1


def test_values_and_the_roots_errors_reach_every_rank(three_ranks):
    assert [rank["shared"] for rank in three_ranks] == [[7, [0, 1, 2], "from 0"]] * 3


def test_ranks_divide_the_host(three_ranks):
    assert [rank["place"] for rank in three_ranks] == [[0, 3, "4"], [1, 3, "5"], [2, 3, "4"]]
    assert [rank["sharers"] for rank in three_ranks] == [2, 1, 2]
    cores = min(len(host.usable_cores()), host.core_quota() or np.inf)
    assert [rank["cores"] for rank in three_ranks] == [max(cores // 3, 1)] * 3


def test_ranks_that_each_call_another_gpu_0_do_not_share_it(tmp_path):
    tool = tmp_path / "nvidia-smi"
    tool.write_text('#!/bin/sh\necho "GPU 0: A (UUID: GPU-$((PMI_RANK / 2)))"\n')
    tool.chmod(0o755)
    script = """
        comm = join()
        comm.claim_gpu()
        if sharers := comm.gather(comm.gpu_sharers):
            print(sharers)
    """
    assert run(3, script, CUDA_VISIBLE_DEVICES="0", PATH=f"{tmp_path}:{os.environ['PATH']}").stdout == "[2, 2, 1]\n"


@pytest.mark.parametrize(
    ("ranks", "fault", "others", "cause"),
    [
        ("0", "1 / 0", "comm.sum(np.ones(1))", "ZeroDivisionError"),
        ("2", "1 / 0", "time.sleep(99)", "rank 2: Traceback"),
        ("012", "raise SettingsError('no good')", "pass", "error: no good"),
        ("12", "raise SettingsError('no good')", "comm.sum(np.ones(1))", "error: no good"),
        ("1", "os.kill(os.getpid(), 9)", "comm.sum(np.ones(1))", "EXIT CODE: 9"),
        ("1", "sys.exit()", "comm.sum(np.ones(1))", "1 of 3 ranks exited"),
    ],
    ids=[
        "root raises",
        "last raises while others work",
        "all raise",
        "all but the root raise",
        "one is killed",
        "one leaves",
    ],
)
def test_a_fault_on_any_rank_ends_the_job_with_its_cause_once(tmp_path, ranks, fault, others, cause):
    script = f"""
        comm = join()
        open(sys.argv[1], "w").close()
        if str(comm.rank) in {ranks!r}:
            {fault}
        {others}
    """
    job = run(3, script, tmp_path / "fault")
    assert time.time() - (tmp_path / "fault").stat().st_mtime < 10
    assert job.returncode != 0
    assert (job.stdout + job.stderr).count(cause) == 1
    if "error" in cause:
        assert job.stderr == f"{cause}\n"


def test_a_mistake_found_before_joining_is_one_line():
    job = run(3, "fail(SettingsError('no good'))")
    assert (job.returncode, job.stderr) == (1, "error: no good\n")


@pytest.mark.slow
def test_a_rank_that_fails_before_the_others_join_ends_the_job(tmp_path):
    script = """
        if os.environ["PMI_RANK"] == "1":
            open(sys.argv[1], "w").close()
            fail(SettingsError("no good"))
        time.sleep(99)
    """
    job = run(2, script, tmp_path / "fault")
    assert time.time() - (tmp_path / "fault").stat().st_mtime < 10
    assert job.returncode != 0
    assert job.stderr.count("error: no good") == 1


@pytest.mark.parametrize("pmix", [{}, {"PMIX_RANK": "0", "PMIX_NAMESPACE": "job"}], ids=["without PMIx", "with PMIx"])
def test_a_launcher_of_another_mpi_is_detected_and_explained_once(pmix):
    script = """
        try:
            join()
        except Exception as error:
            fail(error)
    """
    first, second = (run(0, script, OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE="2", **pmix) for rank in "01")
    assert (first.returncode, second.returncode, second.stderr) == (1, 1, "")
    (line,) = first.stderr.splitlines()
    assert "Open MPI's mpiexec started 2 processes" in line and "cluster's own MPI" in line


@pytest.mark.parametrize(
    ("script", "output"),
    [("print(join().size, end='')", "22"), ("fail(SettingsError('no good'))", "error: no good\n")],
    ids=["joining", "failing"],
)
def test_the_bundled_mpiexec_works_within_a_pmix_allocation(script, output):
    job = run(2, script, PMIX_RANK="0", PMIX_NAMESPACE="slurm.pmix.7.0")
    assert job.stdout + job.stderr == output
