"""On a GPU host with JAX, offline: checks the references, sweeps for throughput, trains with the fastest, and scores.

Results are written as they come, and the same command goes on from them. `benchmarks.gpu_kit` gathers what a host
lacks. This process needs only the standard library; each step is a process of its own, so one failure spares the rest.
"""

import argparse
import csv
import dataclasses
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.gpu_call import HUNG, Call, OutOfTime
from benchmarks.harness import ROOT

KIT = ROOT / "gpu-kit"
_KEPT = ("table.md", "sav_gpu_0", "sav_gpu_metrics.csv", "score.json", "results.json")
_SMALL = ["--architecture=nature", "--total-envs=8", "--num-steps=16", "--num-minibatches=2", "--time-limit=10"]
_PAPER_STEPS = 256_000_000
_SWEEP_UPDATES = 6
_STEP_SECONDS = 360  # a check or a measurement that takes longer has failed; it is less than a call, or none would end
_SAVING_SECONDS = 45  # allowed for the trainer to start and to save
_PACKAGES = "filelock, fsspec, gymnasium, joblib, keras, PIL, rich, setuptools, tensorboard, tomli_w, typing_extensions"
_TRUE_FLOAT32 = {"JAX_DEFAULT_MATMUL_PRECISION": "highest"}
_MULTIPLY = """import jax, numpy as np
x = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
exact = np.maximum(x, 0).astype(float) @ x
found = np.asarray(jax.jit(lambda x: jax.nn.relu(x) @ x)(x))
with open({file!r}, "w") as file:
    file.write(str(np.linalg.norm(found - exact) / np.linalg.norm(exact)))"""
_DESCRIBE_HOST = """import jax
with open({file!r}, "w") as file:
    file.write(jax.devices({device!r})[0].device_kind + ", JAX " + jax.__version__)"""


@dataclasses.dataclass
class Results:
    host: str
    references: str | None = None
    rates: dict[str, float] = dataclasses.field(default_factory=dict)  # steps a second, by the flags that gave them
    failures: dict[str, str] = dataclasses.field(default_factory=dict)
    training: list[str] = dataclasses.field(default_factory=list)  # its flags, fixed when it starts
    training_rate: float | None = None  # of the median update
    training_seconds: float = 0  # of all its calls, with starting, compiling, logging and saving
    whole_rate: float | None = None
    profile: dict[str, float] = dataclasses.field(default_factory=dict)  # each operation's share of the device's time
    product_errors: dict[str, float] = dataclasses.field(default_factory=dict)  # by the variable that was set

    def table(self) -> str:
        lines = [f"{self.host}. References: {self.references or 'not checked'}.", ""]
        lines += ["| `--preset paper` with | steps/s |", "| --- | --- |"]
        lines += [f"| `{flags}` | {rate:,.0f} |" for flags, rate in self.rates.items()]
        if self.training_rate:
            lines.append(f"| `{' '.join(self.training)}`, its median update | {self.training_rate:,.0f} |")
        if self.whole_rate:
            lines.append(f"| that whole run, with starting, logging and saving | {self.whole_rate:,.0f} |")
        if self.profile:
            lines += ["", "| operation, with the fastest | share of the device's time |", "| --- | --- |"]
            lines += [f"| `{name}` | {share:.1%} |" for name, share in self.profile.items()]
        if self.product_errors:
            lines += ["", "| a float32 product with | relative error |", "| --- | --- |"]
            lines += [f"| {setting} | {error:.0e} |" for setting, error in self.product_errors.items()]
        lines += [f"\nFailed: `{step}`: {cause}" for step, cause in self.failures.items()]
        return "\n".join(lines) + "\n"


class Benchmark:
    def __init__(self, call: Call, small: bool) -> None:
        self._call, self._small = call, small
        self._device = "cpu" if small else "gpu"
        self._hardware = ["--backend=jax", f"--device={self._device}"]
        self._file = call.folder / "results.json"
        self._use_kit()
        host = self._describe_host()
        self.results = Results(**json.loads(self._file.read_text())) if self._file.exists() else Results(host)
        if self.results.host != host:
            sys.exit(f"error: the results so far are from {self.results.host}, and this is {host}: give another --out")
        self._require_packages()
        # What failed is tried again. What hung waits until the rest is done, or it could use up every call.
        self.hung = [step for step, cause in self.results.failures.items() if cause.startswith(HUNG)]
        self.results.failures = {step: self.results.failures[step] for step in self.hung}
        self._require("building the engine", "setup.py", "--quiet", "build_ext", "--inplace")

    def check_references(self) -> None:
        shared = str(KIT) if (KIT / "reference").exists() else os.environ.get("COINRUN_SHARED")
        if self.results.references == "passed" or "references" in self.results.failures or not shared:
            return
        # The tolerances are for true float32; by default a GPU multiplies float32 numbers with shorter mantissas.
        variables = {"COINRUN_SHARED": shared} | _TRUE_FLOAT32
        passed = self._attempt("references", "-m", "benchmarks.references", "--backend=jax", **variables)
        self.results.references = "passed" if passed else "FAILED"
        self._record()

    def measure(self, *flags: str) -> None:
        name = " ".join(flags)
        if name in self.results.rates or name in self.results.failures:
            return
        if self._attempt(name, *self._trainer("sweep"), *flags, f"--stop-after={_SWEEP_UPDATES}"):
            self.results.rates[name] = self._median_rate("sweep")
        self._record()

    def profile(self) -> None:
        if self.results.profile or "profile" in self.results.failures:
            return
        file = self._call.folder / "profile.json"
        flags = [*self._trainer("profile")[2:], *self._fastest.split()]
        # Inside a CUDA graph, kernels lose their operations' names.
        xla_flags = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_enable_command_buffer="
        if self._attempt("profile", "-m", "benchmarks.gpu_profile", file, *flags, XLA_FLAGS=xla_flags):
            self.results.profile = json.loads(file.read_text())
        self._record()

    def check_products(self) -> None:
        """TF32 shows as an error near 1e-4, and true float32 as one near 1e-7."""
        file = self._call.folder / "error.txt"
        for variables in ({}, {"NVIDIA_TF32_OVERRIDE": "0"}, _TRUE_FLOAT32):
            name = " ".join(f"`{key}={value}`" for key, value in variables.items()) or "nothing set"
            if name not in self.results.product_errors | self.results.failures:
                if self._attempt(name, "-c", _MULTIPLY.format(file=str(file)), **variables):
                    self.results.product_errors[name] = float(file.read_text())
                self._record()

    def train(self, minutes: float) -> None:
        results = self.results
        if not results.training:
            fastest = self._fastest
            steps = min(round(60 * minutes * results.rates[fastest]), _PAPER_STEPS)
            results.training = [*fastest.split(), f"--total-timesteps={steps}"]
            self._record()
        if results.training_rate:
            return
        seconds = self._call.seconds_left - _SAVING_SECONDS
        if seconds < _SAVING_SECONDS:
            raise OutOfTime
        pausing = ["--resume", f"--max-minutes={seconds / 60:.2f}", "--save-interval=100"]
        began = time.monotonic()
        try:
            self._require("training", *self._trainer("gpu"), *results.training, *pausing)
        finally:
            results.training_seconds += time.monotonic() - began
            self._record()
        status = json.loads((self._call.folder / "sav_gpu_status.json").read_text())
        if not status["finished"]:
            raise OutOfTime
        results.whole_rate = status["step"] / results.training_seconds
        results.training_rate = self._median_rate("gpu")
        self._record()

    def score(self) -> None:
        score = self._call.folder / "score.json"
        if score.exists():
            return
        agent = ["--restore-id=gpu", f"--save-dir={self._call.folder}", *self._hardware]
        unseen = ["--test-eval", "--test-distribution=same", f"--episodes={20 if self._small else 2000}"]
        self._require("scoring", "-m", "coinrun.enjoy", *agent, *unseen, "--num-eval=256", f"--json={score}")

    @property
    def _fastest(self) -> str:
        return max(self.results.rates, key=self.results.rates.__getitem__)

    def _require_packages(self) -> None:
        passed, last_line = self._call.python("-c", f"import {_PACKAGES}", KERAS_BACKEND="jax")
        if not passed:
            sys.exit(
                f"error: this host lacks a package ({last_line}). `python -m benchmarks.gpu_kit` gathers them in "
                f"{KIT.name}/, which git ignores: carry it here with the checkout"
            )

    def _use_kit(self) -> None:
        site = self._call.folder / "site"
        paths = [str(site), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._call.variables["PYTHONPATH"] = os.pathsep.join(paths)
        self._call.variables["JAX_COMPILATION_CACHE_DIR"] = str(ROOT / "build" / "jax")
        if wheels := sorted(wheel.relative_to(ROOT) for wheel in KIT.glob("*.whl")):
            offline = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
            self._require(f"installing {KIT.name}/", "-m", "pip", "install", *offline, f"--target={site}", *wheels)

    def _describe_host(self) -> str:
        file = self._call.folder / "host.txt"  # not its output, to which CUDA may add
        self._require("finding the device", "-c", _DESCRIBE_HOST.format(file=str(file), device=self._device))
        return file.read_text()

    def _trainer(self, run: str) -> list[str]:
        paper = ["--preset=paper", "--seed=0", *(_SMALL if self._small else [])]
        return [
            "-m",
            "coinrun.train_agent",
            *paper,
            *self._hardware,
            f"--run-id={run}",
            f"--save-dir={self._call.folder}",
        ]

    def _median_rate(self, run: str) -> float:
        with (self._call.folder / f"sav_{run}_metrics.csv").open(newline="") as table:
            rates = [float(row["fps"]) for row in csv.DictReader(table)]
        return statistics.median(rates[1:] or rates)  # the first update compiles

    def _attempt(self, step: str, *arguments: object, **variables: str) -> bool:
        passed, last_line = self._call.python(*arguments, limit=_STEP_SECONDS, **variables)
        if not passed:
            self.results.failures[step] = last_line
        return passed

    def _require(self, step: str, *arguments: object) -> None:
        passed, last_line = self._call.python(*arguments)
        if not passed:
            sys.exit(f"error: {step} failed, as log.txt shows: {last_line}")

    def _record(self) -> None:
        self._file.write_text(json.dumps(dataclasses.asdict(self.results), indent=2))
        (self._call.folder / "table.md").write_text(self.results.table())
        self._call.publish()


def run(benchmark: Benchmark, flags: argparse.Namespace) -> None:
    benchmark.check_references()
    for precision, groups in itertools.product(("bfloat16", "float32"), flags.groups):
        benchmark.measure(f"--precision={precision}", f"--env-groups={groups}")
    if benchmark.results.rates:
        benchmark.profile()
        benchmark.check_products()
        benchmark.train(flags.minutes)
        benchmark.score()
    if benchmark.hung:
        del benchmark.results.failures[benchmark.hung.pop()]
        run(benchmark, flags)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10, help="to train for, over all calls")
    parser.add_argument("--call-minutes", type=float, default=9.5, help="after which this call stops")
    parser.add_argument(
        "--out",
        type=Path,
        nargs="+",
        default=[Path("results/gpu")],
        help="folders that each get the results; a call goes on from the first that has any",
    )
    parser.add_argument("--groups", type=int, nargs="+", default=[1, 2, 4], help="values of --env-groups to sweep")
    parser.add_argument("--small", action="store_true", help="tiny settings, on the CPU")
    return parser.parse_args()


def main() -> None:
    flags = parse()
    with tempfile.TemporaryDirectory() as folder:
        call = Call(Path(folder), _KEPT, flags.out, 60 * flags.call_minutes)
        try:
            benchmark = Benchmark(call, flags.small)
            try:
                run(benchmark, flags)
            finally:
                print(benchmark.results.table())
        except OutOfTime:
            print("Out of time: run the same command again to go on.")
            return
    if benchmark.results.failures:
        sys.exit("error: finished, but some steps failed, as log.txt shows; the same command tries them again")
    print(f"Finished: the results are in {flags.out[0]}.")


if __name__ == "__main__":
    main()
