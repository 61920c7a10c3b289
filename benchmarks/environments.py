"""The environments' speed against EnvPool and Procgen, their scaling, memory and start-up. Needs Linux.

    python -m benchmarks.environments

Each figure is the median of several rounds, and each ratio is taken within a round.
"""

import concurrent.futures
import functools
import statistics
import sys
from pathlib import Path
from typing import Any

import gymnasium

import coinrun
from benchmarks.harness import Row, answer, peers_python, show
from benchmarks.stepping import procgen_figures, steps_per_second
from coinrun.env.options import NUM_ACTIONS
from coinrun.procgen import ProcgenEnv

ENVIRONMENTS = ("CoinRun", "Platforms", "Maze")
FRAME_BYTES = 64 * 64 * 3

_START_UP = """
import time
start = time.perf_counter()
import gymnasium
envs = gymnasium.make_vec("coinrun:coinrun/CoinRun-v0", num_envs={})
frames, _ = envs.reset()
seconds = time.perf_counter() - start
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print([seconds, *(int(status[name].split()[0]) * 1024 for name in ("VmHWM", "VmRSS"))])
"""


def _our_rate(name: str, num_envs: int, threads: int, seconds: float, **options: Any) -> float:
    envs = gymnasium.make_vec(f"coinrun:coinrun/{name}-v0", num_envs, threads=threads, **options)
    envs.reset()
    rate = steps_per_second(envs.step, num_envs, NUM_ACTIONS, seconds)
    envs.close()
    return rate


def _one_round(peers: Path, seconds: float) -> dict[str, float]:
    peer_rates, original, art = answer(peers, "-m", "benchmarks.peer_environments", "64", str(seconds))
    figures = dict(peer_rates)
    figures["original"], figures["original making"] = original
    figures["drop-in"], figures["making"] = procgen_figures(functools.partial(ProcgenEnv, art=art), 64, seconds)
    figures["drop-in ratio"] = figures["drop-in"] / figures["original"]
    for name in ENVIRONMENTS:
        figures[name] = _our_rate(name, 64, 1, seconds)
        figures[f"{name} ratio"] = figures[name] / max(peer_rates.values())
    written = [coinrun.generate_level("standard", seed) for seed in range(4000)]
    figures["written"] = _our_rate("CoinRun", 64, 1, seconds, levels=written) / figures["CoinRun"]
    at_256 = _our_rate("CoinRun", 256, 1, seconds)
    figures["threads"] = _our_rate("CoinRun", 256, 2, seconds) / at_256
    with concurrent.futures.ProcessPoolExecutor(2) as pool:  # what the machine allows, if its cores share parts
        halves = [pool.submit(_our_rate, "CoinRun", 128, 1, seconds) for _ in range(2)]
        figures["processes"] = sum(half.result() for half in halves) / at_256
    figures["scale"] = at_256 / _our_rate("CoinRun", 4096, 1, seconds)
    figures["seconds"], figures["peak"], few = answer(sys.executable, "-c", _START_UP.format(64))
    *_, many = answer(sys.executable, "-c", _START_UP.format(64 + 8192))
    figures["bytes"] = (many - few) / 8192 - FRAME_BYTES
    return figures


def rows(rounds: int = 5, seconds: float = 1.0) -> list[Row]:
    peers = peers_python("peers.txt")
    results = [_one_round(peers, seconds) for _ in range(rounds)]
    median = {name: statistics.median(result[name] for result in results) for name in results[0]}

    def speed(name: str) -> Row:
        what, rate = f"{name}, 64 environments, 1 thread", f"{median[name]:,.0f} steps/s"
        if name not in ENVIRONMENTS:
            return Row(what, rate, "", None)
        ratio = median[f"{name} ratio"]
        return Row(what, f"{rate}, {ratio:.0f} times the faster peer", "at least 25 times", ratio >= 25)

    threads, scale, size, start, peak = (median[name] for name in ("threads", "scale", "bytes", "seconds", "peak"))
    gain = median["drop-in ratio"]
    drop_in = f"{median['drop-in']:,.0f} steps/s, {gain:.1f} times the original's {median['original']:,.0f}"
    making = f"{median['making'] * 1000:.1f} ms, and the original {median['original making'] * 1000:.1f} ms"
    return [
        *(speed(name) for name in ("EnvPool", "Procgen", *ENVIRONMENTS)),
        Row("ProcgenEnv with Procgen's art, 64 environments, 1 thread", drop_in, "at least 10 times", gain >= 10),
        Row("making and resetting one more ProcgenEnv", making, "under 5 ms", median["making"] < 0.005),
        Row(
            "4,000 written levels against seeds",
            f"{median['written']:.2f} times",
            "at least 0.9",
            median["written"] >= 0.9,
        ),
        Row("2 threads against 1, 256 environments", f"{threads:.2f} times", "at least 1.7 times", threads >= 1.7),
        Row("the same, as 2 independent processes", f"{median['processes']:.2f} times", "", None),
        Row("cost of a step, 4,096 environments against 256", f"{scale:.2f} times", "at most 1.5 times", scale <= 1.5),
        Row("memory of an environment beside its frame", f"{size / 1000:.1f} KB", "at most 16 KB", size <= 16_000),
        Row("import, make 64 environments and reset", f"{start:.2f} s", "under 1 s", start < 1),
        Row("peak memory of that", f"{peak / 1e6:.0f} MB", "under 150 MB", peak < 150e6),
    ]


if __name__ == "__main__":
    show(rows())
