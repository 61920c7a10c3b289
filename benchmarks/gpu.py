"""On a GPU host with JAX, offline: builds the engine, checks the references, sweeps for throughput, then trains.

Leaves table.md, curve.png, score.json and the checkpoint in --out. With --small it runs anywhere, in miniature.
"""

import argparse
import dataclasses
import itertools
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
_SMALL: dict[str, Any] = {
    "architecture": "nature",
    "total_envs": 8,
    "num_steps": 16,
    "num_minibatches": 2,
    "time_limit": 10,
}
_PAPER_STEPS = 256_000_000
_SWEEP_UPDATES = 6  # the first compiles, and the median passes over it


def python(*arguments: object, **variables: str) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, env=os.environ | variables, check=True)


def check_references() -> str:
    if not os.environ.get("COINRUN_SHARED"):
        return "not checked, as COINRUN_SHARED is unset"
    # The tolerances are for true float32; by default a GPU multiplies float32 numbers with shorter mantissas.
    python("-m", "benchmarks.references", "--backend", "jax", JAX_DEFAULT_MATMUL_PRECISION="highest")
    return "passed"


def throughput(settings: Any) -> float:
    import coinrun

    rates: list[float] = []
    coinrun.train(
        dataclasses.replace(settings, stop_after=_SWEEP_UPDATES),
        callbacks=[lambda update: rates.append(update.metrics["fps"])],
    )
    return statistics.median(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15, help="to train for (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=Path("results/gpu"), help="default: %(default)s")
    parser.add_argument("--groups", type=int, nargs="+", default=[1, 2, 4], help="values of --env-groups to sweep")
    parser.add_argument("--small", action="store_true", help="tiny settings, and no GPU needed")
    flags = parser.parse_args()
    out = flags.out.resolve()
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(ROOT / "build" / "jax"))

    python("setup.py", "--quiet", "build_ext", "--inplace")
    references = check_references()
    import jax

    import coinrun

    device, size = ("cpu", _SMALL) if flags.small else ("gpu", {})
    paper = coinrun.Settings(preset="paper", backend="jax", device=device, seed=0, save_dir=str(out / "sweep"), **size)
    swept = [
        dataclasses.replace(paper, precision=precision, env_groups=groups)
        for precision, groups in itertools.product(("float32", "bfloat16"), flags.groups)
    ]
    rates = {settings: throughput(settings) for settings in swept}
    lines = [f"{jax.devices(device)[0].device_kind}, JAX {jax.__version__}. References: {references}.", ""]
    lines += ["| precision | env groups | steps/s |", "| --- | --- | --- |"]
    lines += [f"| {settings.precision} | {settings.env_groups} | {rate:,.0f} |" for settings, rate in rates.items()]
    (out / "table.md").write_text("\n".join(lines) + "\n")
    print(*lines, sep="\n", flush=True)

    fastest = max(rates, key=lambda settings: rates[settings])
    # The schedules must reach 0 within the time, so the run is a little shorter than the rate allows.
    steps = min(round(0.9 * 60 * flags.minutes * rates[fastest]), _PAPER_STEPS)
    coinrun.train(
        dataclasses.replace(
            fastest,
            run_id="gpu",
            save_dir=str(out),
            total_timesteps=steps,
            max_minutes=flags.minutes,
            save_interval=100,
        )
    )
    from coinrun import enjoy, report

    report.main(["gpu", "--save-dir", str(out), "--out", str(out / "curve.png")])
    agent = ["--restore-id", "gpu", "--save-dir", str(out), "--precision", fastest.precision, "--device", device]
    unseen = ["--test-eval", "--test-distribution", "same", "--episodes", "20" if flags.small else "2000"]
    enjoy.main([*agent, *unseen, "--num-eval", "256", "--json", str(out / "score.json")])


if __name__ == "__main__":
    main()
