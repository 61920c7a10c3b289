"""The manual's batch script, as it stands, on a real Slurm of one node."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from coinrun import files
from coinrun.storage.folder import RunFolder
from tests import commands
from tests.resilience import jobs

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("slurmd"), reason="this needs Slurm and MUNGE")]

SUBMIT = """
    sbatch --nodes=1 --ntasks-per-node=2 --gpus-per-node=0 --cpus-per-task=1 job.sh
    await() { until "$@"; do sleep 0.1; done; }
    has_ended() { [ -z "$(squeue --noheader)" ]; }
"""


def run_job(folder, python, meanwhile):
    """Submits the script, with the shell code `python` as its `python`. Gives the job's last state and restarts."""
    manual = (commands.ROOT / "docs/clusters.md").read_text()
    (folder / "job.sh").write_text(re.search(r"^#!/bin/bash\n#SBATCH.*?(?=^```)", manual, re.M | re.S)[0])
    (folder / "python").write_text(f"#!/bin/bash\n{python}\n")
    (folder / "python").chmod(0o755)
    slurm = Path(__file__).with_name("slurm.sh").read_text()
    script = "\n".join([slurm, "PATH=$PWD:$PATH", SUBMIT, meanwhile, "await has_ended", "scontrol show job 1"])
    # slurmd sets its groups, which a user namespace forbids.
    done = jobs.isolated(script, as_real_root=True, cwd=folder, timeout=300, TMPDIR=str(folder))
    assert done.returncode == 0, done.stdout + done.stderr
    fields = dict(re.findall(r"(\w+)=(\S+)", done.stdout))
    return fields["JobState"], int(fields["Restarts"])


def test_a_job_that_is_preempted_with_grace_time_saves_is_requeued_and_resumes(tmp_path):
    small = ["-arch", "nature", "--total-envs", "8", "-ns", "8", "-nmb", "2", "-si", "0"]
    python = f"""
        [[ $SLURM_RESTART_COUNT == 2 ]] && exit 1
        exec {shlex.quote(sys.executable)} "$@" {shlex.join(small)} ${{SLURM_RESTART_COUNT:+--stop-after 1}}
    """
    preempt = """
        await grep -qs '^[0-9]' saved_models/sav_myrun_metrics.csv
        sbatch --partition=urgent --ntasks=2 --wrap=true
    """
    assert run_job(tmp_path, python, preempt) == ("FAILED", 2)
    output = (tmp_path / "slurm-1.out").read_text()
    preempted, paused = (int(step.replace(",", "")) for step in re.findall(r"saved step ([\d,]+)", output))
    assert (
        json.loads(files.read(RunFolder(str(tmp_path / "saved_models"), "myrun").status_url))["step"]
        == paused
        == preempted + 64
        > 64
    )


@pytest.mark.parametrize(
    ("python", "meanwhile", "state"),
    [
        ("""mkdir -p saved_models; echo '{"finished": true}' >saved_models/sav_myrun_status.json""", "", "COMPLETED"),
        ("touch started; exec sleep 600", "await test -e started; scancel 1", "CANCELLED"),
    ],
    ids=["finished", "cancelled"],
)
def test_a_job_that_is_over_is_not_requeued(python, meanwhile, state, tmp_path):
    assert run_job(tmp_path, python, meanwhile) == (state, 0)
