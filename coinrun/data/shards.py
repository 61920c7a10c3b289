"""The two kinds of shard file. Both are written and read one episode at a time."""

import hashlib
import importlib.util
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coinrun.data.trajectories import RecordedEpisode
from coinrun.env.episodes import Ending
from coinrun.errors import SettingsError
from coinrun.runs.frameworks import import_framework

_COMPRESSION = 1  # zlib's fastest level, and still most of the time that recording takes


class Format(NamedTuple):
    write: Callable[[Path, Iterable[RecordedEpisode]], None]
    read: Callable[[Path], Iterator[RecordedEpisode]]


def shard_format(name: str) -> Format:
    if name == "tfrecord" and importlib.util.find_spec("tensorflow") is None:
        raise SettingsError("the tfrecord format needs TensorFlow, which is not installed; npz does not")
    return FORMATS[name]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_npz(path: Path, episodes: Iterable[RecordedEpisode]) -> None:
    # np.savez would need the whole shard in memory.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION) as archive:
        for number, episode in enumerate(episodes):
            for field, value in episode._asdict().items():
                with archive.open(f"{number}/{field}.npy", "w") as file:
                    np.save(file, value, allow_pickle=False)


def _read_npz(path: Path) -> Iterator[RecordedEpisode]:
    fields = RecordedEpisode._fields
    with np.load(path, allow_pickle=False) as arrays:
        for number in range(len(arrays) // len(fields)):
            level, noise, frames, actions, rewards, ending = (arrays[f"{number}/{field}"] for field in fields)
            yield RecordedEpisode(int(level), int(noise), frames, actions, rewards, Ending(int(ending)))


def _write_tfrecord(path: Path, episodes: Iterable[RecordedEpisode]) -> None:
    tf = import_framework("tensorflow")
    try:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for episode in episodes:
                example = tf.train.Example()
                features = example.features.feature
                for field in ("level_seed", "noise_seed", "ending"):
                    features[field].int64_list.value.append(getattr(episode, field))
                features["frames"].bytes_list.value.append(zlib.compress(episode.frames.data, _COMPRESSION))
                features["shape"].int64_list.value.extend(episode.frames.shape)
                features["actions"].int64_list.value.extend(episode.actions.tolist())
                features["rewards"].float_list.value.extend(episode.rewards.tolist())
                writer.write(example.SerializeToString(deterministic=True))
    except tf.errors.OpError as error:  # such as a full disk
        raise OSError(error.message) from error


def _read_tfrecord(path: Path) -> Iterator[RecordedEpisode]:
    tf = import_framework("tensorflow")
    for serialised in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
        features = tf.train.Example.FromString(serialised).features.feature
        level, noise, ending = (features[field].int64_list.value[0] for field in ("level_seed", "noise_seed", "ending"))
        pixels = bytearray(zlib.decompress(features["frames"].bytes_list.value[0]))
        frames = np.frombuffer(pixels, np.uint8).reshape(features["shape"].int64_list.value)
        actions = np.array(features["actions"].int64_list.value, np.uint8)
        rewards = np.array(features["rewards"].float_list.value, np.float32)
        yield RecordedEpisode(level, noise, frames, actions, rewards, Ending(ending))


FORMATS = {"npz": Format(_write_npz, _read_npz), "tfrecord": Format(_write_tfrecord, _read_tfrecord)}
