"""What a method keeps, in files beside the checkpoint. Each rollout is written once, at the next save."""

import hashlib
import io
from typing import Any

import numpy as np

from coinrun import files
from coinrun.cluster.communicator import Communicator
from coinrun.errors import CheckpointError
from coinrun.plugins.trainer import KeptRollouts
from coinrun.storage.folder import RunFolder


class KeptFiles:
    """Only the root touches the folder, and one rollout travels at a time. A file is named by its digest."""

    def __init__(self, folder: RunFolder, comm: Communicator) -> None:
        self._folder, self._comm = folder, comm
        self._saved: list[tuple[dict[str, np.ndarray], str]] = []  # of this rank
        self._needed: list[set[str]] = [set(), set()]  # by the previous checkpoint and by the latest

    def load(self, digests_by_rank: list[list[str]]) -> KeptRollouts:
        """Nothing, if the number of ranks has changed."""
        self._needed[1] = {digest for digests in digests_by_rank for digest in digests}
        if len(digests_by_rank) != self._comm.size:
            return ()
        for rank, digests in enumerate(digests_by_rank):
            for digest in digests:
                arrays = self._comm.on_root(lambda digest=digest: self._read(digest))  # type: ignore[misc]
                self._saved += [(arrays, digest)] * (rank == self._comm.rank)
        return tuple(arrays for arrays, _ in self._saved)

    def save(self, kept: KeptRollouts) -> list[list[str]]:
        """Returns each rank's digests, for the checkpoint."""
        known = {id(arrays): digest for arrays, digest in self._saved}
        new = [arrays for arrays in kept if id(arrays) not in known]
        for place in range(max(self._comm.allgather(len(new)))):
            everyones = self._comm.gather(new[place] if place < len(new) else None) or []
            digests = self._comm.on_root(lambda parts=everyones: [part and self._write(part) for part in parts])  # type: ignore[misc]
            if place < len(new):
                known[id(new[place])] = digests[self._comm.rank]
        self._saved = [(arrays, known[id(arrays)]) for arrays in kept]
        by_rank = self._comm.allgather([digest for _, digest in self._saved])
        self._needed = [self._needed[1], {digest for digests in by_rank for digest in digests}]
        return by_rank

    def remove_unneeded(self, is_finished: bool) -> None:
        """On the root, once the checkpoint is written."""
        for digest in self._folder.kept_digests():
            if is_finished or not any(digest in needed for needed in self._needed):
                files.remove(self._folder.kept_url(digest))

    def _write(self, arrays: dict[str, Any]) -> str:
        file = io.BytesIO()
        np.savez(file, *arrays.values(), names=list(arrays))
        digest = _digest(file.getvalue())
        files.write(self._folder.kept_url(digest), file.getvalue())
        return digest

    def _read(self, digest: str) -> dict[str, np.ndarray]:
        url = self._folder.kept_url(digest) if digest in self._folder.kept_digests() else None
        if not url or _digest(data := files.read(url)) != digest:
            raise CheckpointError(
                f"the run's method needs the file {files.base_name(self._folder.kept_url(digest))} beside its "
                "checkpoint, and that is missing or damaged; to start a new run from the weights, use --restore-id"
            )
        with np.load(io.BytesIO(data)) as stored:
            return {str(name): stored[f"arr_{place}"] for place, name in enumerate(stored["names"])}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
