"""One run's files in a save folder: their names, and how they are replaced without ever losing the last good one."""

import contextlib
import itertools
import json
import math
import re
import time
from collections.abc import Iterator
from typing import Any

from coinrun import files
from coinrun.errors import CheckpointError, SettingsError, warn
from coinrun.files.locking import locked
from coinrun.settings.run_ids import file_stem, has_path
from coinrun.storage.checkpoint import Checkpoint, NewerFormatError, decode, encode, read_checkpoint, write_checkpoint

_LABEL = r"best|previous|[0-9]+M|[0-9]+steps"  # of a run's extra checkpoints, sav_<run>_<label>_0
_KEPT = r"kept-([0-9a-f]{16})\.npz"
_MOST_RUNS_LISTED = 30


def list_runs(save_dir: str) -> list[str]:
    """Every id that can be restored from the folder, best checkpoints and snapshots included."""
    matches = (re.fullmatch(r"sav_(.+?)(_previous)?_0", name) for name in files.list_names(save_dir))
    return sorted({match[1] for match in matches if match})


def find_checkpoint(name: str, save_dir: str) -> Checkpoint:
    """Load a run from `save_dir` by its id or, failing that, the file that `name` points to."""
    if has_path(name):
        return read_checkpoint(name)
    run = RunFolder(save_dir, name)
    if not run.exists():
        renamed = f"sav_{name}_0"  # by hand, since our own names have no hyphens
        for url in (name, files.join(save_dir, name), files.join(save_dir, renamed)):
            if files.is_file(url):
                return read_checkpoint(url)
    return run.load()


class RunFolder:
    def __init__(self, save_dir: str, run_id: str, log_dir: str | None = None) -> None:
        self.save_dir = save_dir
        self.log_dir = log_dir or files.join(save_dir, "logs")
        self.run_id = run_id
        self._stem = file_stem(run_id)
        self.checkpoint_url = self._url("0")
        self.previous_url = self._url("previous_0")
        self.best_url = self._url("best_0")
        self.metrics_url = self._url("metrics.csv")
        self.status_url = self._url("status.json")
        self.config_url = self._url("config.toml")
        self._last_saved: bytes | None = None  # spares each save a download
        self._best_score: float | None = None  # and each validation

    @contextlib.contextmanager
    def claim(self) -> Iterator["RunFolder"]:
        """Hold the run for training, having made sure that its name is free to use and its folder writable."""
        if clash := re.fullmatch(rf"(.+)_({_LABEL})", self._stem):
            raise SettingsError(
                f"the run id {self.run_id!r} is reserved for an extra checkpoint of the run {clash[1]!r}: "
                f"choose one that does not end in _{clash[2]}"
            )
        with contextlib.nullcontext() if files.is_remote(self.save_dir) else self._lock():
            for folder in (self.save_dir, self.log_dir):
                files.require_writable(files.join(folder, f"sav_{self._stem}"))
            self._require_own_name()
            yield self

    def exists(self) -> bool:
        return files.is_file(self.checkpoint_url) or files.is_file(self.previous_url)

    def log_url(self, rank: int) -> str:
        """The folder of that rank's TensorBoard events."""
        return files.join(self.log_dir, f"{self._stem}_{rank}")

    def set_aside(self) -> str | None:
        """Clear the way for a fresh start. Returns the save folder that now holds the old run, if there was one."""
        self._last_saved = self._best_score = None
        names, folders = self._file_names(), self._log_folders()
        if not names and not folders:
            return None
        aside = files.join(self.save_dir, "earlier", self._unused_aside_name())
        for folder in folders:
            files.move(folder, files.join(aside, "logs", files.base_name(folder)))
        # The latest checkpoint goes last: if this is cut off, no older one is left to be resumed in its place.
        for name in sorted(names, key=lambda name: name == files.base_name(self.checkpoint_url)):
            files.move(files.join(self.save_dir, name), files.join(aside, name))
        return aside

    def save(self, checkpoint: Checkpoint) -> None:
        """Copy the latest checkpoint to the previous, then replace it. Both steps are atomic."""
        data = encode(checkpoint)
        if outgoing := self._last_saved or self._latest_if_whole():
            files.write(self.previous_url, outgoing)
        files.write(self.checkpoint_url, data)
        self._last_saved = data

    def load(self) -> Checkpoint:
        if not self.exists():
            raise CheckpointError(f"there is no run {self.run_id!r} in {self.save_dir}; {self._describe_runs()}")
        try:
            return read_checkpoint(self.checkpoint_url)
        except CheckpointError as error:
            if isinstance(error, NewerFormatError) or not files.is_file(self.previous_url):
                raise
            problem = error
        try:
            previous = read_checkpoint(self.previous_url)
        except CheckpointError as error:
            raise CheckpointError(f"{problem}; and {error}") from error
        warn(f"{problem}; using the previous checkpoint, {self.previous_url}, from step {previous.step:,}")
        return previous

    def keep(self, checkpoint: Checkpoint, step: int) -> str:
        """Write a snapshot, such as sav_<run>_32M_0 or sav_<run>_8192steps_0, and return where."""
        millions, rest = divmod(step, 1_000_000)
        url = self._url(f"{millions}M_0" if millions and not rest else f"{step}steps_0")
        write_checkpoint(url, checkpoint)
        return url

    def save_if_best(self, checkpoint: Checkpoint) -> bool:
        score = checkpoint.validation_score
        if score is None or math.isnan(score):
            return False
        if self._best_score is None:
            self._best_score = self._stored_best_score()
        if self._best_score is not None and score <= self._best_score:
            return False
        write_checkpoint(self.best_url, checkpoint)
        self._best_score = score
        return True

    def kept_url(self, digest: str) -> str:
        return self._url(f"kept-{digest}.npz")

    def kept_digests(self) -> list[str]:
        return [match[1] for name in self._file_names() if (match := re.search(f"{_KEPT}$", name))]

    def write_status(self, status: dict[str, Any]) -> None:
        files.write(self.status_url, (json.dumps(status, indent=2) + "\n").encode())

    def _url(self, ending: str) -> str:
        return files.join(self.save_dir, f"sav_{self._stem}_{ending}")

    def _file_names(self) -> list[str]:
        ours = re.compile(
            rf"sav_{re.escape(self._stem)}_(0|({_LABEL})_0|metrics(-[0-9]+)?\.csv|status\.json|config\.toml|{_KEPT})"
        )
        return [name for name in files.list_names(self.save_dir) if ours.fullmatch(name)]

    def _log_folders(self) -> list[str]:
        """Those that hold anything, however many ranks wrote them."""
        ours = re.compile(rf"{re.escape(self._stem)}_[0-9]+")
        folders = [files.join(self.log_dir, name) for name in files.list_names(self.log_dir) if ours.fullmatch(name)]
        return [folder for folder in folders if files.list_names(folder)]

    def _require_own_name(self) -> None:
        """Ids that differ only in hyphens and underscores share their files, and on some disks so do those in case."""
        if latest := self._latest_if_whole():
            stored = decode(latest, self.checkpoint_url)
            other = str(stored.args.get("run_id")) if stored.version else self.run_id  # 2018 kept only the stem
            if other != self.run_id and file_stem(other).casefold() == self._stem.casefold():
                raise SettingsError(
                    f"{self.checkpoint_url} is the run {other!r}, and {self.run_id!r} would have the same files: "
                    f"give --run-id {other} to mean that run, or choose another name"
                )
        if self.log_dir != files.join(self.save_dir, "logs") and self._log_folders() and not self._file_names():
            raise SettingsError(
                f"{self.log_dir} holds the logs of a run {self.run_id!r} that is not in {self.save_dir}: "
                "choose another --run-id or --log-dir"
            )

    def _unused_aside_name(self) -> str:
        taken = files.list_names(files.join(self.save_dir, "earlier"))
        first = f"{self._stem}_{time.strftime('%Y%m%d-%H%M%S')}"
        candidates = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
        return next(name for name in candidates if name not in taken)

    def _stored_best_score(self) -> float | None:
        try:
            return read_checkpoint(self.best_url).validation_score
        except NewerFormatError:
            raise
        except CheckpointError:  # missing or damaged
            return None

    def _latest_if_whole(self) -> bytes | None:
        if not files.is_file(self.checkpoint_url):
            return None
        data = files.read(self.checkpoint_url)
        try:
            decode(data, self.checkpoint_url)
        except NewerFormatError:
            raise
        except CheckpointError:
            return None
        return data

    def _describe_runs(self) -> str:
        runs = list_runs(self.save_dir)
        if not runs:
            return "it holds no runs (--save-dir chooses the folder)"
        runs.sort(key=lambda run: re.fullmatch(rf".+_({_LABEL})", run) is not None)  # snapshots must not crowd runs out
        more = f" and {len(runs) - _MOST_RUNS_LISTED} more" if len(runs) > _MOST_RUNS_LISTED else ""
        return f"it holds {', '.join(runs[:_MOST_RUNS_LISTED])}{more}"

    def _lock(self) -> contextlib.AbstractContextManager[None]:
        return locked(
            files.local_path(self.save_dir),
            f"another job is training the run {self.run_id!r} in {self.save_dir}: stop it, or change --run-id",
            f".sav_{self._stem}.lock",
        )
