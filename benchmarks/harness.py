"""What the benchmarks share: the peers' environment, measuring in another process, and the table of results."""

import json
import os
import subprocess
import venv
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PEERS = ROOT / ".venv-peers"


class Row(NamedTuple):
    what: str
    measured: str
    target: str  # empty for a figure that is only for information
    met: bool | None


def peers_python(requirements: str) -> Path:
    """Installs the peers in their own environment, if they are not there yet."""
    python = PEERS / "bin" / "python"
    if not python.exists():
        venv.create(PEERS, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", ROOT / "benchmarks" / requirements], check=True)
    return python


def answer(*command: str | Path, **variables: str) -> Any:
    """The JSON on the last line that the command prints."""
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"a benchmark's process failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def show(rows: list[Row]) -> None:
    print("| what | measured | target |\n| --- | --- | --- |")
    for row in rows:
        verdict = f"{row.target}: {'met' if row.met else 'missed'}" if row.target else ""
        print(f"| {row.what} | {row.measured} | {verdict} |")
