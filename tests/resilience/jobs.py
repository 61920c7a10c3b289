"""Training jobs that a test watches and disturbs, and what they leave behind. Every run here is called "a"."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import time
import warnings
from pathlib import Path

import pytest
from numpy.testing import assert_equal

from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import read_metrics
from tests import commands

BATCH = 32  # steps in one rank's update
RUN = ["--run-id", "a", "--time-limit", 11]  # so that episodes end, and not in step with the rollouts


def command_line(save_dir, *flags, ranks=1):
    return commands.command_line(
        "coinrun.train_agent", *commands.TINY, *RUN, "--save-dir", save_dir, *flags, ranks=ranks
    )


def train(save_dir, *flags, **options):
    return commands.train(save_dir, *RUN, *flags, **options)


def refusal(save_dir, *flags, **options):
    done = train(save_dir, *flags, check=False, **options)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def run_script(script, ranks=1):
    launcher = [commands.MPIEXEC, "-np", str(ranks)] if ranks > 1 else []
    line = [*launcher, sys.executable, "-c", textwrap.dedent(script)]
    return commands.run_line(line, check=False)


@contextlib.contextmanager
def running(save_dir, *flags, ranks=1):
    line, pipe = command_line(save_dir, *flags, ranks=ranks), subprocess.PIPE
    with subprocess.Popen(line, env=commands.environment(), stdout=pipe, stderr=pipe, text=True) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                for process in [*descendants(job.pid), job.pid]:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process, signal.SIGKILL)


def descendants(parent):
    """Parents come before their children."""
    listing = subprocess.run(["pgrep", "-P", str(parent)], capture_output=True, text=True).stdout
    return [process for child in map(int, listing.split()) for process in (child, *descendants(child))]


def wait_until(condition, job):
    deadline = time.monotonic() + 300
    while not condition():
        assert job.poll() is None, job.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_save(job, save_dir, after=0):
    wait_until(lambda: (status(save_dir) or {}).get("step", 0) > after, job)


def stop_within_a_write(job, save_dir):
    def stopped_there():
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        is_writing = any(save_dir.glob(".*.partial"))
        if not is_writing:
            job.send_signal(signal.SIGCONT)
        return is_writing

    wait_until(stopped_there, job)


def status(save_dir):
    path = Path(RunFolder(str(save_dir), "a").status_url)
    return json.loads(path.read_text()) if path.exists() else None


def latest(save_dir):
    """Fails the test if this is damaged, even when the previous checkpoint is whole."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # the previous checkpoint will not do
        return RunFolder(str(save_dir), "a").load()


def metrics(save_dir):
    table = read_metrics(RunFolder(str(save_dir), "a").metrics_url)
    return {name: column for name, column in table.items() if name != "fps"}


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_same_run(first, second):
    def contents(save_dir):
        saved = latest(save_dir)
        arrays = [array.tobytes() for array in (*saved.weights, *saved.statistics)]
        return [saved.step, saved.datapoints, metrics(save_dir), saved.progress], arrays

    (records, arrays), (other_records, other_arrays) = contents(first), contents(second)
    assert [one == other for one, other in zip(arrays, other_arrays, strict=True)] == [True] * len(arrays)
    assert_equal(records, other_records)


def isolated(script, *arguments, as_real_root=False, **options):
    """Runs a shell script with a network, mounts and processes of its own, all of which end with it."""
    user = [] if as_real_root else ["--map-root-user"]
    unshare = ["unshare", *user, "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
    try:
        subprocess.run([*unshare, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this needs the unshare command, and the privilege to make Linux namespaces")
    line = [*unshare, "sh", "-ec", script, "sh", *map(str, arguments)]
    return commands.run_line(line, check=False, **options)
