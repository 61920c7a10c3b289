"""Reading what `python -m coinrun.collect` recorded."""

import os
from collections.abc import Iterator
from pathlib import Path

from coinrun import files
from coinrun.data.manifest import NAME, SPLITS, first_unlisted, local_folder, read_manifest, video_name
from coinrun.data.shards import digest, shard_format
from coinrun.data.trajectories import RecordedEpisode
from coinrun.env.checks import one_of
from coinrun.env.levels.level import Level
from coinrun.errors import StorageError, warn


class Dataset:
    """Recorded episodes, as `record_dataset` and `load_dataset` return them.

    The episodes are divided into the splits `"train"`, `"test"` and `"validation"`, and stored in files called shards.

    Attributes:
        manifest: A dict of the dataset's settings, counts and shards. docs/formats.md describes its keys.
    """

    def __init__(self, _folder: Path) -> None:
        self._folder = _folder
        self.manifest = read_manifest(_folder)
        if self.manifest["complete"] and (name := first_unlisted(self.manifest)):
            raise StorageError(f"{_folder / NAME} lacks {name}: repeat the command that recorded it, which restores it")

    def files(self, split: str = "train") -> list[str]:
        """Returns the paths of a split's shards, in order."""
        one_of("split", split, SPLITS)
        return [str(self._folder / name) for name, shard in self.manifest["shards"].items() if shard["split"] == split]

    def videos(self, split: str = "train") -> list[str]:
        """Returns the paths of a split's videos, in order. There are none unless it was recorded with `--mp4`."""
        filmed = {name for name, shard in self.manifest["shards"].items() if "mp4_sha256" in shard}
        return [video_name(file) for file in self.files(split) if Path(file).name in filmed]

    def episodes(self, split: str = "train") -> Iterator[RecordedEpisode]:
        """Iterates over a split's `RecordedEpisode`s, holding one in memory at a time.

        Each shard's checksum is verified before it is read, and a damaged shard raises `StorageError`.
        """
        read = shard_format(self.manifest["settings"]["file_format"]).read
        return (episode for file in self.files(split) for episode in read(self._checked(Path(file))))

    def level(self, level_seed: int) -> Level | int:
        """Returns the written `Level` that an episode's `level_seed` stands for, or the seed of a generated level.

        An environment's `reset` accepts either.
        """
        text = self.manifest["settings"].get("written_levels", {}).get(str(level_seed))
        return Level.from_text(text) if text else level_seed

    def _checked(self, path: Path) -> Path:
        with files.explained("read", str(path)):
            found = digest(path)
        if found != self.manifest["shards"][path.name]["sha256"]:
            raise StorageError(f"{path} is damaged: repeat the command that recorded it, which replaces that shard")
        return path


def load_dataset(folder: str | os.PathLike[str]) -> Dataset:
    """Opens a dataset that `record_dataset` or `coinrun collect` wrote, in any of their formats.

    If the recording is unfinished, it warns and reads the episodes that are there.

    Args:
        folder: The dataset's folder.

    Returns:
        The `Dataset`.

    Example:
        import coinrun

        coinrun.record_dataset("data", "random", episodes=2, time_limit=20)
        for episode in coinrun.load_dataset("data").episodes("train"):
            print(episode.frames.shape, episode.actions.shape, episode.solved)
    """
    dataset = Dataset(local_folder(folder))
    if not dataset.manifest["complete"]:
        warn(f"the dataset in {folder} is unfinished: repeat its command to record the rest")
    return dataset
