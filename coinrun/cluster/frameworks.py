"""Importing TensorFlow or JAX, which read their options once and write to the terminal as they load."""

import contextlib
import gc
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType


def import_framework(name: str) -> ModuleType:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on some CPUs, and several times faster
    with quietly(), _collector_paused():  # TensorFlow's C++ announces itself before it reads its log level
        return importlib.import_module(name)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Searching the new modules for garbage, again and again, takes a sixth of the import's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Drops what is written to standard error, by C++ too."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
