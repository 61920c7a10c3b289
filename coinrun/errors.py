"""The exceptions that CoinRun raises. Commands print these as one line, without a traceback."""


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
