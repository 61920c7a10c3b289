"""A dataset's shards again, as two world-model projects' loaders read it. We write pickles, and read none."""

import io
import itertools
import json
import math
import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from coinrun import files
from coinrun.data.dataset import Dataset
from coinrun.data.manifest import SPLITS
from coinrun.env.game_table import GAME_TABLE

_RECORD_FRAMES, _FILE_RECORDS = 160, 100
_JASMINE_FOLDERS = {"train": "train", "test": "test", "validation": "val"}


def write_jafar(dataset: Dataset, folder: Path) -> None:
    """The train split goes into the folder itself, and each other into one of its name."""
    for split in filter(dataset.files, SPLITS):
        place, listed = folder if split == "train" else folder / split, []
        for number, episode in enumerate(dataset.episodes(split)):
            _save(path := place / f"episode_{number}.npy", episode.frames)
            listed.append({"path": str(path), "length": len(episode.frames)})
        _save(place / "metadata.npy", np.array(listed, object))


def write_jasmine(dataset: Dataset, folder: Path) -> None:
    from array_record.python.array_record_module import ArrayRecordWriter

    for split, name in _JASMINE_FOLDERS.items():
        records = _records(dataset, split)
        files.make_folder(folder / name)
        for number, first in enumerate(records):
            draft = folder / ".records.partial"
            writer = ArrayRecordWriter(str(draft), "group_size:1")
            try:
                for record in itertools.chain([first], itertools.islice(records, _FILE_RECORDS - 1)):
                    writer.write(record)
                writer.close()
            except RuntimeError as error:  # such as a full disk
                raise OSError(str(error)) from error
            draft.replace(folder / name / f"data_{number:04}.array_record")
    game, counts = dataset.manifest["settings"]["environment"]["game"], dataset.manifest["counts"]
    about = {"env": "coinrun", "num_actions": len(GAME_TABLE[game].actions)}
    about |= {f"num_episodes_{name}": counts[split]["episodes"] for split, name in _JASMINE_FOLDERS.items()}
    files.write(str(folder / "metadata.json"), json.dumps(about, indent=1).encode())


def _records(dataset: Dataset, split: str) -> Iterator[bytes]:
    """An episode is cut into equal parts, as the loader skips a short one. Its last frame has no action to go with."""
    for number, episode in enumerate(dataset.episodes(split)):
        steps = len(episode.actions)
        for part in np.array_split(np.arange(steps), math.ceil(steps / _RECORD_FRAMES)):
            record = {
                "raw_video": episode.frames[part].tobytes(),
                "sequence_length": len(part),
                "actions": episode.actions[part].astype(np.int32),
                "episode": number,
                "offset": int(part[0]),
            }
            yield pickle.dumps(record, 4)


def _save(path: Path, array: np.ndarray) -> None:
    np.save(file := io.BytesIO(), array)
    files.write(str(path), file.getvalue())


LAYOUTS = {"jafar": write_jafar, "jasmine": write_jasmine}
