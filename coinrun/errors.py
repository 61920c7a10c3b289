"""The exceptions that CoinRun raises, and its warnings. Commands print each as one line, without a traceback."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any


class CoinRunError(Exception):
    """The base class of CoinRun's errors. Each is a problem that you can put right, and its message names the cause.

    Example:
        import warnings

        import coinrun

        warnings.filterwarnings("ignore", category=coinrun.CoinRunWarning)
        try:
            coinrun.Settings(gamma=2)
        except coinrun.CoinRunError as error:
            print(type(error).__name__, error)
    """


class SettingsError(CoinRunError, ValueError):
    """An argument or a flag is invalid, or several of them cannot be used together."""


class ActionError(CoinRunError, ValueError):
    """Actions are out of range, not whole numbers, or of the wrong shape."""


class ArtError(CoinRunError, ValueError):
    """An art folder is missing, incomplete or damaged."""


class StateError(CoinRunError, ValueError):
    """A saved environment state is damaged, or was saved under other options."""


class ClosedError(CoinRunError, RuntimeError):
    """An environment was used after `close`."""


class CheckpointError(CoinRunError, ValueError):
    """A checkpoint is missing, damaged or unsafe to load, or does not fit the network."""


class StorageError(CoinRunError, OSError):
    """A file or folder cannot be read or written, or another job is using it."""


class TrainingError(CoinRunError, RuntimeError):
    """A run cannot start or continue, for example because memory is short or the loss has become NaN."""


class CoinRunWarning(UserWarning):
    """The category of all of CoinRun's warnings, for `warnings.filterwarnings`."""


def warn(message: str) -> None:
    """Points at the user's own line, however many of our calls lie between."""
    frame, level = sys._getframe(), 1
    while frame.f_back and _is_ours(frame.f_globals):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CoinRunWarning, stacklevel=level)


def _is_ours(module: dict[str, Any]) -> bool:
    is_a_decorator = module is vars(contextlib)  # such as `naming_what_to_install`
    return is_a_decorator or (module.get("__package__") or "").partition(".")[0] == "coinrun"


class MissingPackageError(ModuleNotFoundError, CoinRunError):
    """Something needs a package that the light distribution leaves out."""


_OF_THE_FULL_INSTALL = "fsspec joblib keras mpi4py rich tensorboard tensorflow tomli_w"
_INSTALL = dict.fromkeys(
    _OF_THE_FULL_INSTALL.split(),
    "the full distribution: pip uninstall coinrun-light, and then pip install . in a clone",
) | {
    "matplotlib": "the extra study: pip install matplotlib scipy",
    "scipy": "the extra study: pip install matplotlib scipy",
    "flask": "pip install flask",
    "imageio_ffmpeg": "pip install imageio-ffmpeg",
    "pygame": "pip install pygame-ce",
    "isal": "pip install isal",
    "array_record": "the extra jasmine: pip install array-record",
}


@contextlib.contextmanager
def naming_what_to_install() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _INSTALL:
            raise
        raise MissingPackageError(f"this needs {package}, which comes with {_INSTALL[package]}", name=package) from None
