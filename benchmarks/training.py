"""CPU training against Stable-Baselines3 on EnvPool, and memory. Needs Linux.

python -m benchmarks.training
"""

import statistics
import sys
import tempfile
from typing import Any

from benchmarks.harness import Row, answer, peers_python, show

_LEAST_RATIO = {"impala": 1.2, "nature": 1.0}
_UPDATES = 3  # the median passes over the first, which compiles
_STEPS_IN_AN_UPDATE = 32 * 256
_MOST_BATCH_RATIO = 2


def _ours(*flags: object) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return answer(sys.executable, "-m", "benchmarks.our_training", "--save-dir", folder, *map(str, flags))


def _memory_row(what: str, result: dict[str, Any], limit: int) -> Row:
    gigabytes = result["peak_bytes"] / 1e9
    return Row(f"peak memory of a rank, {what}", f"{gigabytes:.2f} GB", f"under {limit} GB", gigabytes < limit)


def speed_rows() -> list[Row]:
    peers, rows = peers_python("training_peers.txt"), []
    for name, least in _LEAST_RATIO.items():
        ours = _ours("--architecture", name, "--stop-after", _UPDATES)
        theirs = answer(peers, "-m", "benchmarks.peer_training", name, str(_UPDATES))
        rate, peer_rate = (
            _STEPS_IN_AN_UPDATE / statistics.median(result["update_seconds"]) for result in (ours, theirs)
        )
        ratio, outside = rate / peer_rate, ours["outside_network"]
        measured = f"{rate:,.0f} steps/s, {ratio:.2f} times Stable-Baselines3's {peer_rate:,.0f}"
        rows.append(Row(f"training {name}", measured, f"at least {least} times", ratio >= least))
        rows.append(Row(f"time outside the network, {name}", f"{outside:.1%}", "under 10%", outside < 0.1))
        rows.append(_memory_row(f"default settings, {name}", ours, 2))
    return rows


def paper_memory_row() -> Row:
    return _memory_row("--preset paper", _ours("--preset", "paper", "--stop-after", 1), 3)


def avx2_row() -> Row:
    ratios = answer(sys.executable, "-m", "benchmarks.batch_sizes", ONEDNN_MAX_CPU_ISA="AVX2")
    what = "with AVX2 alone, the most that a batch of 1 to 64 costs against a larger one"
    measured = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
    return Row(what, measured, f"at most {_MOST_BATCH_RATIO} times", max(ratios.values()) <= _MOST_BATCH_RATIO)


def rows() -> list[Row]:
    return [*speed_rows(), paper_memory_row(), avx2_row()]


if __name__ == "__main__":
    show(rows())
