"""The exceptions that CoinRun raises, and its warnings. Commands print each as one line, without a traceback."""

import sys
import warnings


class CoinRunError(Exception):
    """Something that the user can put right; the message names the cause."""


class SettingsError(CoinRunError, ValueError):
    """An argument or flag, or a combination of them, cannot work."""


class ActionError(CoinRunError, ValueError):
    """Actions are out of range, not whole numbers, or of the wrong shape."""


class ArtError(CoinRunError, ValueError):
    """An art folder is missing, incomplete or damaged."""


class StateError(CoinRunError, ValueError):
    """A saved environment state is damaged or belongs to other settings."""


class ClosedError(CoinRunError, RuntimeError):
    """An environment was used after `close`."""


class CheckpointError(CoinRunError, ValueError):
    """A checkpoint is missing, damaged, unsafe or does not fit the network."""


class StorageError(CoinRunError, OSError):
    """A folder cannot be read or written, or another job holds it."""


class TrainingError(CoinRunError, RuntimeError):
    """A run cannot start or continue on this machine."""


class CoinRunWarning(UserWarning):
    """The category of all of CoinRun's warnings, for `warnings.filterwarnings`."""


def warn(message: str) -> None:
    """Points at the user's own line, however many of our calls lie between."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (frame.f_globals.get("__package__") or "").partition(".")[0] == "coinrun":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CoinRunWarning, stacklevel=level)
