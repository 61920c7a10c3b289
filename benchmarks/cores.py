"""The leading presets as typed, on one core and on two. Needs Linux: python -m benchmarks.cores"""

import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Row, show
from coinrun.storage.logs import read_metrics

_UPDATES = {"symbolic-v2": 30, "laptop-v2": 14, "maze": 20}
_ROUNDS = 3
_LEAST_RATIO = 1.6


def rate(preset: str, *cores: int) -> float:
    """The steps a second of the median update."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "coinrun.train_agent"]
        flags = [f"--preset={preset}", f"--stop-after={_UPDATES[preset]}", f"--save-dir={folder}", "--quiet"]
        subprocess.run([*command, *flags], check=True)
        return statistics.median(read_metrics(f"{folder}/sav_tmp_metrics.csv")["fps"])


def preset_row(preset: str) -> Row:
    """Two separate runs, on a core each, show what the machine allows."""
    cores, rounds = sorted(os.sched_getaffinity(0))[:2], []
    for _ in range(_ROUNDS):
        with ThreadPoolExecutor() as threads:
            separate = sum(threads.map(lambda core: rate(preset, core), cores))
        one, two = rate(preset, cores[0]), rate(preset, *cores)
        rounds.append((one, two, two / one, separate / one))
    one, two, ratio, most = map(statistics.median, zip(*rounds, strict=True))
    measured = f"{one:,.0f} and {two:,.0f} steps/s, {ratio:.2f} times; two separate runs reach {most:.2f}"
    return Row(
        f"--preset {preset} on one core and two", measured, f"at least {_LEAST_RATIO} times", ratio >= _LEAST_RATIO
    )


def memory_row() -> Row:
    cores = sorted(os.sched_getaffinity(0))[:2]
    rounds = [(own := rate("maze", *cores), own / rate("symbolic-v2", *cores)) for _ in range(_ROUNDS)]
    own, ratio = map(statistics.median, zip(*rounds, strict=True))
    measured = f"{own:,.0f} steps/s, {ratio:.2f} times"
    return Row("--preset maze, with memory, against symbolic-v2", measured, "at least 0.5 times", ratio >= 0.5)


def rows() -> list[Row]:
    return [preset_row("symbolic-v2"), preset_row("laptop-v2"), memory_row()]


if __name__ == "__main__":
    show(rows())
