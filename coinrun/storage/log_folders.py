"""Which TensorBoard folders are a run's own. Runs in different save folders may share an id and a log folder."""

import hashlib
import re

from coinrun.errors import warn
from coinrun.settings.run_ids import file_stem
from coinrun.storage import files
from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import TensorBoardWriter, owner_of


def own_log_folders(log_dir: str, folder: RunFolder) -> list[str]:
    """The run's TensorBoard folders, however many ranks wrote them."""
    ours = re.compile(rf"{re.escape(_name(log_dir, folder))}_[0-9]+")
    return [files.join(log_dir, name) for name in files.list_names(log_dir) if ours.fullmatch(name)]


def open_writers(log_dir: str, folder: RunFolder, ranks: int, resume_step: int | None) -> list[TensorBoardWriter]:
    """One for each rank, in `<run>_<rank>` or, if that holds another run's logs, in `<run>-<tag>_<rank>`."""
    name = _name(log_dir, folder)
    if name != file_stem(folder.run_id):
        warn(f"{log_dir} holds the logs of another run called {folder.run_id}, so this one's are in {name}_0")
    tag = _tag(log_dir, folder)
    return [TensorBoardWriter(files.join(log_dir, f"{name}_{rank}"), resume_step, tag) for rank in range(ranks)]


def _name(log_dir: str, folder: RunFolder) -> str:
    plain, tag = file_stem(folder.run_id), _tag(log_dir, folder)
    tagged = f"{plain}-{tag}"  # no run's stem has a hyphen
    if files.list_names(files.join(log_dir, f"{tagged}_0")):
        return tagged
    owners = {owner_of(name) for name in files.list_names(files.join(log_dir, f"{plain}_0"))}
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
    return url.rstrip("/") if files.is_remote(url) else str(files.local_path(url).resolve())
