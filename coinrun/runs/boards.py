"""Which TensorBoard folders are a run's own. Runs in different save folders may share an id and a log folder."""

import hashlib
import logging
import re

from coinrun.runs import storage
from coinrun.runs.folder import RunFolder, file_stem
from coinrun.runs.logs import Board, owner_of


def own_boards(log_dir: str, folder: RunFolder) -> list[str]:
    """The run's TensorBoard folders, however many ranks wrote them."""
    ours = re.compile(rf"{re.escape(_name(log_dir, folder))}_[0-9]+")
    return [storage.join(log_dir, name) for name in storage.list_names(log_dir) if ours.fullmatch(name)]


def open_boards(log_dir: str, folder: RunFolder, ranks: int, resume_step: int | None) -> list[Board]:
    """One for each rank, in `<run>_<rank>` or, if that holds another run's logs, in `<run>-<tag>_<rank>`."""
    name = _name(log_dir, folder)
    if name != file_stem(folder.run_id):
        logging.getLogger(__name__).warning(
            "warning: %s holds the logs of another run called %s, so this one's are in %s_0",
            *(log_dir, folder.run_id, name),
        )
    tag = _tag(log_dir, folder)
    return [Board(storage.join(log_dir, f"{name}_{rank}"), resume_step, tag) for rank in range(ranks)]


def _name(log_dir: str, folder: RunFolder) -> str:
    plain, tag = file_stem(folder.run_id), _tag(log_dir, folder)
    tagged = f"{plain}-{tag}"  # no run's stem has a hyphen
    if storage.list_names(storage.join(log_dir, f"{tagged}_0")):
        return tagged
    owners = {owner_of(name) for name in storage.list_names(storage.join(log_dir, f"{plain}_0"))}
    if tag in owners or not owners:
        return plain
    is_untagged = owners == {None}  # earlier releases wrote no tag, so only a checkpoint can speak for such logs
    return plain if is_untagged and folder.exists() else tagged


def _tag(log_dir: str, folder: RunFolder) -> str:
    """Stands for the save folder. With the logs inside it, the two may be moved together."""
    logs, saves = _absolute(log_dir), _absolute(folder.save_dir)
    place = ".." if logs.rpartition("/")[0] == saves else saves
    return hashlib.sha256(place.encode(errors="surrogateescape")).hexdigest()[:8]


def _absolute(url: str) -> str:
    return url.rstrip("/") if storage.is_remote(url) else str(storage.local_path(url).resolve())
