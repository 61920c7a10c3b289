"""The two kinds of shard file. Both are written and read without holding more than a few episodes."""

import collections
import hashlib
import importlib.util
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from coinrun.cluster.frameworks import import_framework
from coinrun.data import npz
from coinrun.data.trajectories import RecordedEpisode
from coinrun.env.episodes import Ending
from coinrun.errors import SettingsError

T = TypeVar("T")

_PACKING_THREADS = 2  # enough to keep up with the one that plays


class Format(NamedTuple):
    write: Callable[[Path, Iterable[RecordedEpisode]], None]
    read: Callable[[Path], Iterator[RecordedEpisode]]


def shard_format(name: str) -> Format:
    if name == "tfrecord" and importlib.util.find_spec("tensorflow") is None:
        raise SettingsError("the tfrecord format needs TensorFlow, so pip install tensorflow; npz does not")
    return FORMATS[name]


def digest(path: Path) -> str:
    checksum = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**18):
            checksum.update(block)
    return checksum.hexdigest()


def _packed(pack: Callable[[RecordedEpisode], T], episodes: Iterable[RecordedEpisode]) -> Iterator[T]:
    """Compresses on other threads while the next episode is played. `Executor.map` would hold every episode at once."""
    with ThreadPoolExecutor(_PACKING_THREADS) as pool:
        under_way: collections.deque[Future[T]] = collections.deque()
        for episode in episodes:
            under_way.append(pool.submit(pack, episode))
            if len(under_way) > _PACKING_THREADS:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def _write_npz(path: Path, episodes: Iterable[RecordedEpisode]) -> None:
    def pack(episode: RecordedEpisode) -> dict[str, npz.Member]:
        return {field: npz.deflate(value) for field, value in (episode._asdict() | dict(episode.extras)).items()}

    numbered = enumerate(_packed(pack, episodes))
    npz.write_archive(path, ((f"{number}/{field}", fields[field]) for number, fields in numbered for field in fields))


def _read_npz(path: Path) -> Iterator[RecordedEpisode]:
    fields = RecordedEpisode._fields
    with np.load(path, allow_pickle=False) as arrays:
        names = [key.removeprefix("0/") for key in arrays if key.startswith("0/")]
        for number in range(len(arrays) // max(len(names), 1)):
            extras = {name: arrays[f"{number}/{name}"] for name in names if name not in fields}
            level, noise, frames, actions, rewards, ending = (arrays[f"{number}/{field}"] for field in fields)
            yield RecordedEpisode(int(level), int(noise), frames, actions, rewards, Ending(int(ending)))._with(extras)


def _write_tfrecord(path: Path, episodes: Iterable[RecordedEpisode]) -> None:
    from isal import isal_zlib

    tf = import_framework("tensorflow")

    def pack(episode: RecordedEpisode) -> bytes:
        example = tf.train.Example()
        features = example.features.feature
        for field in ("level_seed", "noise_seed", "ending"):
            features[field].int64_list.value.append(getattr(episode, field))
        features["frames"].bytes_list.value.append(isal_zlib.compress(episode.frames.data))
        features["shape"].int64_list.value.extend(episode.frames.shape)
        features["actions"].int64_list.value.extend(episode.actions.tolist())
        features["rewards"].float_list.value.extend(episode.rewards.tolist())
        for name, array in episode.extras.items():
            np.save(file := io.BytesIO(), array)
            features[f"extras/{name}"].bytes_list.value.append(isal_zlib.compress(file.getvalue()))
        return example.SerializeToString(deterministic=True)

    try:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for serialised in _packed(pack, episodes):
                writer.write(serialised)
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
        stored = {name: features[name].bytes_list.value[0] for name in sorted(features) if name.startswith("extras/")}
        extras = {
            name.removeprefix("extras/"): np.load(io.BytesIO(zlib.decompress(data))) for name, data in stored.items()
        }
        yield RecordedEpisode(level, noise, frames, actions, rewards, Ending(ending))._with(extras)


FORMATS = {"npz": Format(_write_npz, _read_npz), "tfrecord": Format(_write_tfrecord, _read_tfrecord)}
