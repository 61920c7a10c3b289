"""What a run may be called."""

from coinrun.errors import SettingsError

MAX_RUN_ID_BYTES = 200  # file systems allow 255 in a name


def file_stem(run_id: str) -> str:
    """The run id as it appears in file names."""
    if not run_id.strip() or not run_id.isprintable():
        raise SettingsError(f"a run id must be printable text, got {run_id[:80]!r}")
    if (size := len(run_id.encode())) > MAX_RUN_ID_BYTES:
        raise SettingsError(f"a run id may be at most {MAX_RUN_ID_BYTES} bytes long, got {size}")
    if run_id in (".", "..") or has_path(run_id):
        raise SettingsError(f"a run id is a name, not a path, got {run_id!r}; --save-dir chooses the folder")
    return run_id.replace("-", "_")


def has_path(name: str) -> bool:
    return any(separator in name for separator in ("/", "\\", "::"))  # fsspec chains URLs with "::"
