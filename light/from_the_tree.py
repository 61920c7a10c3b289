"""A build back end: setuptools, on a copy of the tree above with this folder's pyproject.toml in place of its own."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from setuptools import build_meta

_HERE = Path(__file__).resolve().parent


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    return _in_a_copy(build_meta.build_wheel, wheel_directory, config_settings)


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    return _in_a_copy(build_meta.build_sdist, sdist_directory, config_settings)


def _in_a_copy(build: Callable[..., str], target: str, config_settings: Any) -> str:
    target = str(Path(target).resolve())
    with tempfile.TemporaryDirectory() as folder:
        for name in ("coinrun", "cpp"):
            shutil.copytree(
                _HERE.parent / name, Path(folder, name), ignore=shutil.ignore_patterns("libcoinrun.*", "*.pyc")
            )
        for name in ("setup.py", "MANIFEST.in", "README.md", "LICENSE"):
            shutil.copy(_HERE.parent / name, folder)
        project = (_HERE / "pyproject.toml").read_text()
        usual = re.sub(r"build-backend = .*\nbackend-path = .*", 'build-backend = "setuptools.build_meta"', project)
        Path(folder, "pyproject.toml").write_text(usual)
        os.chdir(folder)
        try:
            return build(target, config_settings)
        finally:
            os.chdir(_HERE)
