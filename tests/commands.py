"""Running CoinRun's commands as users do."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))
# 32 steps an update, on the cheapest network.
TINY = ["-arch", "nature", "-ne", "4", "-ns", "8", "-nmb", "2", "-ppoeps", "1", "--seed", "1", "--threads", "1"]


def command_line(module, *flags, ranks=1):
    launcher = [MPIEXEC, "-np", str(ranks)] if ranks > 1 else []
    return [*launcher, sys.executable, "-m", module, *map(str, flags)]


def environment(**changes):
    return os.environ | {"PYTHONPATH": str(ROOT)} | changes


def run_line(line, *, cwd=None, check=True, timeout=600, **variables):
    done = subprocess.run(line, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=timeout)
    assert not check or done.returncode == 0, f"{done.args}\n{done.stdout}{done.stderr}"
    return done


def run(module, *flags, ranks=1, **options):
    return run_line(command_line(module, *flags, ranks=ranks), **options)


def train(save_dir, *flags, **options):
    return run("coinrun.train_agent", *TINY, "--save-dir", save_dir, *flags, **options)


def refusal(module, *flags, **options):
    """The one line with which a command refuses."""
    done = run(module, *flags, check=False, **options)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line
