"""Recording Procgen's game with collect: random play against the original, and a symbolic agent. Needs Linux.

    python -m benchmarks.datasets [--frames N] [--peer-frames N]

Both draw Procgen's art, compress alike and write to the temporary folder, which needs about 2 KB for each frame.
The original records fewer frames, and its time is scaled up.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Row, answer, peers_python, show
from coinrun.settings.flags import whole_number

_MOST_GROWTH = 1.1
_RANDOM, _SYMBOLIC = ("--player", "random"), ("--pretrained", "procgen-symbolic")

_COLLECT = """
import sys
from coinrun import collect
collect.main(sys.argv[1:])
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(int(status["VmHWM"].split()[0]) * 1024)
"""


class _Job(NamedTuple):
    frames: int
    seconds: float
    peak_bytes: int
    stored_bytes: int


def _collect(episodes: int, art: str, player: tuple[str, str]) -> _Job:
    with tempfile.TemporaryDirectory(prefix="coinrun-benchmark-") as folder:
        flags = ["--game-type", "procgen", *player, "--episodes", str(episodes), "--art", art]
        start = time.perf_counter()
        peak = answer(sys.executable, "-c", _COLLECT, "--out", folder, *flags)
        seconds = time.perf_counter() - start
        counts = json.loads(Path(folder, "manifest.json").read_text())["counts"]["train"]
        stored = sum(file.stat().st_size for file in Path(folder).iterdir())
    return _Job(counts["steps"] + counts["episodes"], seconds, peak, stored)


def _small_and_large(frames: int, art: str, player: tuple[str, str], few_episodes: int) -> tuple[_Job, _Job]:
    small = _collect(few_episodes, art, player)
    return small, _collect(math.ceil(few_episodes * frames / small.frames), art, player)


def _memory(player: str, small: _Job, large: _Job) -> Row:
    growth = large.peak_bytes / small.peak_bytes
    found = f"{large.peak_bytes / 1e6:.0f} MB, {growth:.2f} times that of {small.frames:,} frames"
    return Row(f"peak memory, {player}", found, f"at most {_MOST_GROWTH} times", growth <= _MOST_GROWTH)


def rows(frames: int, peer_frames: int, peers: Path) -> list[Row]:
    with tempfile.NamedTemporaryFile(prefix="coinrun-benchmark-") as file:
        peer = answer(peers, "-m", "benchmarks.peer_datasets", str(peer_frames), file.name)
    small, large = _small_and_large(frames, peer["art"], _RANDOM, 200)
    few_wins, wins = _small_and_large(frames, peer["art"], _SYMBOLIC, 2000)  # its episodes are short
    peer_seconds = peer["seconds"] * large.frames / peer["frames"]
    share = (wins.frames / wins.seconds) / (large.frames / large.seconds)
    return [
        Row(
            f"collect, {large.frames:,} frames", f"{large.seconds:,.0f} s, {large.stored_bytes / 1e9:.1f} GB", "", None
        ),
        Row(
            f"the original, scaled up from {peer['frames']:,} frames",
            f"{peer_seconds:,.0f} s, {peer_seconds / large.seconds:.1f} times as long",
            "",
            None,
        ),
        Row(f"a symbolic agent, {wins.frames:,} frames", f"{share:.2f} times the rate", "at least 0.8", share >= 0.8),
        _memory("random play", small, large),
        _memory("a symbolic agent", few_wins, wins),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=whole_number, default=10_000_000, help="roughly, as episodes are whole")
    parser.add_argument("--peer-frames", type=whole_number, default=500_000)
    asked = parser.parse_args()
    show(rows(asked.frames, asked.peer_frames, peers_python("dataset_peers.txt")))
