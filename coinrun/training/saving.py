"""Saving a run on all ranks together, and rescuing it if the save folder fails."""

import dataclasses
import tempfile
from collections.abc import Callable

from coinrun import files
from coinrun.cluster.communicator import Communicator
from coinrun.errors import StorageError
from coinrun.plugins.trainer import KeptRollouts
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder
from coinrun.training.kept_rollouts import KeptFiles
from coinrun.training.recorder import Recorder


class Saver:
    def __init__(self, folder: RunFolder, comm: Communicator) -> None:
        self._folder, self._comm = folder, comm
        self.kept_files = KeptFiles(folder, comm)

    def save(self, checkpoint: Callable[[], Checkpoint], kept: KeptRollouts, recorder: Recorder | None) -> None:
        """Only the root has a recorder, and makes the checkpoint. On a full disk, all goes to a temporary folder."""
        try:
            # The logs go first: resuming drops rows that are ahead of the checkpoint, but cannot make up missing ones.
            self._comm.on_root(lambda: recorder.store_logs() if recorder else None)
            step = self._write(checkpoint, kept)
        except StorageError as error:
            raise StorageError(f"{error}; {self._rescue(checkpoint, kept)}") from error
        if recorder:
            recorder.note_saved(step)

    def _write(self, make_checkpoint: Callable[[], Checkpoint], kept: KeptRollouts) -> int:
        digests = self.kept_files.save(kept)

        def write() -> int:
            checkpoint = make_checkpoint()
            progress = checkpoint.progress and checkpoint.progress | {"kept": digests}
            self._folder.save(dataclasses.replace(checkpoint, progress=progress))
            self.kept_files.remove_unneeded(is_finished=not progress)
            return checkpoint.step

        return self._comm.on_root(write)

    def _rescue(self, checkpoint: Callable[[], Checkpoint], kept: KeptRollouts) -> str:
        try:
            spare = RunFolder(self._comm.on_root(_temporary_folder), self._folder.run_id)
            Saver(spare, self._comm)._write(checkpoint, kept)
        except StorageError as error:
            return f"nor could the run be saved elsewhere ({error}), so --resume goes on from its last checkpoint"
        return f"the run is safe in {spare.save_dir}: copy the files there to the save folder, then --resume"


def _temporary_folder() -> str:
    with files.explained("write to", "the temporary folder"):
        return tempfile.mkdtemp(prefix="coinrun-rescue-")
