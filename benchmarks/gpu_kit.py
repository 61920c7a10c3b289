"""Gathers into gpu-kit/ what `python -m benchmarks.gpu` needs on an offline host that has JAX, pip and a compiler."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from benchmarks.gpu import KIT
from benchmarks.harness import ROOT

_MOST_BYTES = 64_000_000  # for the kit and the checkout together
_WITH_JAX = {"numpy", "scipy", "ml-dtypes"}
_UNUSED = {
    "tensorflow",
    "mpi4py",
    "mpich",
    "pygame-ce",
    "imageio",
    "matplotlib",
    "flask",
    "grpcio",
    "tensorboard-data-server",
}
_LEFT_OUT = _WITH_JAX | _UNUSED
_GLIBC_MINORS = range(5, 29)  # pip takes only the platforms that are named


def gather_wheels(python: str, machine: str) -> None:
    project = tomli.loads((ROOT / "pyproject.toml").read_text())
    declared = map(Requirement, project["build-system"]["requires"] + project["project"]["dependencies"])
    names = [requirement.name for requirement in declared if canonicalize_name(requirement.name) not in _LEFT_OUT]
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in _GLIBC_MINORS)]
    target = [f"--python-version={python}", *(f"--platform={platform}_{machine}" for platform in platforms)]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={KIT}"]
    if subprocess.run([*download, *target, f"--constraint={ROOT / 'constraints.txt'}", *names]).returncode:
        sys.exit(f"error: pip could not fetch the wheels for Python {python} on {machine}")
    for wheel in KIT.glob("*.whl"):
        if parse_wheel_filename(wheel.name)[0] in _LEFT_OUT:
            wheel.unlink()


def gather_references(shared: Path) -> None:
    for name in ("learner", "agents"):
        shutil.copytree(shared / "reference" / name, KIT / "reference" / name, copy_function=shutil.copyfile)


def bytes_to_send() -> int:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\0")
    files = {*(ROOT / name for name in names), *KIT.rglob("*")}
    return sum(file.stat().st_size for file in files if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.12", help="the host's version (default: %(default)s)")
    parser.add_argument("--machine", default="x86_64", choices=("x86_64", "aarch64"), help="default: %(default)s")
    flags = parser.parse_args()
    shutil.rmtree(KIT, ignore_errors=True)
    gather_wheels(flags.python, flags.machine)
    if shared := os.environ.get("COINRUN_SHARED"):
        gather_references(Path(shared))
    else:
        print("warning: COINRUN_SHARED is unset, so the host will not check the 2018 references", file=sys.stderr)
    size = bytes_to_send()
    if size > _MOST_BYTES:
        sys.exit(f"error: the checkout and {KIT.name}/ take {size / 1e6:.1f} MB, over {_MOST_BYTES / 1e6:.0f} MB")
    print(f"Send the checkout with {KIT.name}/, {size / 1e6:.1f} MB in all. Git ignores the kit, so carry it too.")
    print("Run there: python3 -m benchmarks.gpu --out FOLDER [SECOND_FOLDER]")


if __name__ == "__main__":
    main()
