"""The GPU benchmark, as a dry run on a CPU."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import joblib
import pytest

from benchmarks.gpu_call import Call, OutOfTime
from tests import commands


def test_a_call_ends_on_time_and_the_next_finds_what_it_kept(tmp_path):
    first, second, emptied, lasting = (tmp_path / name for name in ("first", "second", "emptied", "lasting"))
    first.mkdir()
    second.mkdir()
    (first / "kept").write_text("so far")
    (first / "scratch").touch()
    with pytest.raises(OutOfTime):
        Call(first, ["kept"], [emptied, lasting], seconds=0.2).python("-c", "import time; time.sleep(600)")
    assert {path.name for path in emptied.iterdir()} == {"kept", "log.txt"}
    shutil.rmtree(emptied)
    Call(second, ["kept"], [emptied, lasting], seconds=1)
    assert (second / "kept").read_text() == "so far"


def test_a_step_that_fails_or_hangs_says_why_and_spares_the_call(tmp_path):
    call = Call(tmp_path, [], [], seconds=600)
    assert call.python("-c", "1 / 0") == (False, "ZeroDivisionError: division by zero")
    assert call.python("-c", "import time; time.sleep(600)", limit=1) == (False, "stopped after 1 s")
    assert call.python("-c", "print(7)") == (True, "7")


@pytest.fixture
def bare_python(tmp_path):
    """Has JAX and a setuptools too old for this project, and nothing else."""
    folder = tmp_path / "host"
    commands.run("venv", folder)
    packages = ["--constraints", commands.ROOT / "constraints.txt", "jax"]
    for wanted in (packages, ["setuptools==68.1.2"]):
        commands.run("uv", "pip", "install", "--no-config", "--python", folder, *wanted)
    return folder / "bin" / "python"


@pytest.mark.slow
@pytest.mark.long
def test_the_kit_is_all_that_a_bare_host_needs_and_a_killed_call_is_continued(tmp_path, bare_python):
    copy, out = tmp_path / "copy", tmp_path / "out"
    unsent = shutil.ignore_patterns(".venv*", ".git", ".*_cache", "build", "*.so", "saved_models", "results", "gpu-kit")
    shutil.copytree(commands.ROOT, copy, ignore=unsent)
    commands.run_line(["git", "init", copy])
    lacking = subprocess.run(
        [bare_python, "-m", "benchmarks.gpu", "--small", "--out", out],
        cwd=copy,
        env={"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert "carry it here" in lacking.stderr and not (out / "results.json").exists()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    commands.run("benchmarks.gpu_kit", "--python", version, "--machine", os.uname().machine, cwd=copy, PYTHONPATH="")

    line = [bare_python, "-m", "benchmarks.gpu", "--small", "--minutes=0.05", "--groups", "1", "2", "--out", out]
    host = {"cwd": copy, "env": {"PATH": os.defpath, "TMPDIR": str(tmp_path)}}
    with subprocess.Popen(line, start_new_session=True, **host) as first:
        try:
            while not (out / "table.md").exists() or "bfloat16" not in (out / "table.md").read_text():
                assert first.poll() is None
                time.sleep(0.1)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
    assert not (out / "score.json").exists()
    results = json.loads((out / "results.json").read_text())
    results["failures"] = {"--precision=float32 --env-groups=1": "no memory", "profile": "stopped after 360 s"}
    (out / "results.json").write_text(json.dumps(results))
    subprocess.run(line, check=True, timeout=1500, **host)

    table = (out / "table.md").read_text()
    assert ("References: passed" in table) == bool(os.environ.get("COINRUN_SHARED"))
    assert len(re.findall(r"\| `--precision=(float32|bfloat16) --env-groups=[12]` \| [0-9,]+ \|", table)) == 4
    assert (out / "log.txt").read_text().count("--precision=bfloat16 --env-groups=1 --stop-after") == 1
    assert json.loads((out / "score.json").read_text())["step"] == joblib.load(out / "sav_gpu_0")["step"] > 0
    results = json.loads((out / "results.json").read_text())
    assert 0 < results["whole_rate"] < results["training_rate"]
    assert 0.5 < sum(results["profile"].values()) < 1.001
    assert max(results["product_errors"].values()) < 1e-5
    assert len(list(out.iterdir())) <= 8
