"""Art folders: finding them, naming them and decoding their images."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from coinrun.env.art.layouts import CLASSIC_FILES, OUR_FILES, PROCGEN_FILES
from coinrun.env.checks import brief
from coinrun.errors import ArtError, warn

PACK = Path(__file__).resolve().parents[1] / "pack"
PACK_FORMAT = 1
MAX_IMAGE_SIDE = 4096
MAX_IMAGE_BYTES = 100_000_000

_FILES = {"pack": OUR_FILES, "classic": CLASSIC_FILES, "procgen": PROCGEN_FILES}
_ORIGINALS = {"classic": "db006046d1983440", "procgen": "2d97bfd0c42bcf46"}  # their digests
_ASSETS_IN_WHEEL = "procgen/data/assets/"

_Folder = Path | zipfile.Path


@dataclasses.dataclass(frozen=True)
class Art:
    name: str  # with its version
    digest: str  # of the images' files
    path: Path  # a folder, or Procgen's wheel
    layout: str  # pack, classic or procgen

    @property
    def is_classic(self) -> bool:
        return self.digest == _ORIGINALS["classic"]

    @property
    def has_procgen_layout(self) -> bool:
        return self.layout == "procgen"

    def images(self, numbers: Iterable[int]) -> Iterator[Image.Image]:
        """Decodes images as RGBA, one at a time. They are numbered as in their layout."""
        with _opened(self.path) as folder:
            for number in numbers:
                yield _decoded(folder / _FILES[self.layout][number])


def load_art(folder: str | os.PathLike[str] | None = None, variable: str = "COINRUN_ART") -> Art:
    """The art in `folder`, else in the one that `variable` names, else our pack. It is read once in a process."""
    named = folder or os.environ.get(variable) or PACK
    path = os.path.expanduser(named)  # noqa: PTH111 (unlike Path's, this, isdir and isfile never raise)
    if not (os.path.isdir(path) or os.path.isfile(path)):  # noqa: PTH112, PTH113
        raise ArtError(f"the art folder {named} does not exist" + ("" if folder else f" ({variable} names it)"))
    return _read_art(Path(path).resolve())


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[_Folder]:
    try:
        if path.is_dir():
            yield path
        else:
            with zipfile.ZipFile(path) as wheel:
                yield zipfile.Path(wheel, _ASSETS_IN_WHEEL)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last is for an encrypted one
        raise ArtError(f"{path} is neither an art folder nor an undamaged copy of Procgen's wheel: {error}") from None
    except OSError as error:
        raise ArtError(f"the art in {path} cannot be read: {error}") from None


@functools.cache
def _read_art(path: Path) -> Art:
    digest = hashlib.sha256()
    with _opened(path) as folder:
        layout = _layout(folder, path)
        name = _pack_name(path / "pack.json") if layout == "pack" else layout
        for file in _FILES[layout]:
            if not (folder / file).is_file():
                raise ArtError(f"the art in {path} is incomplete: there is no {file}")
            digest.update(hashlib.sha256(_contents(folder / file)).digest())
    short = digest.hexdigest()[:16]
    if _ORIGINALS.get(layout, short) != short:
        name += "-altered"
        warn(f"some images in {path} differ from the original {layout} art, so results will call this art {name}")
    return Art(name, short, path, layout)


def _layout(folder: _Folder, path: Path) -> str:
    for layout, mark in {"pack": "pack.json", "procgen": "platform_backgrounds", "classic": "kenney"}.items():
        if (folder / mark).exists():
            return layout
    raise ArtError(
        f"{path} is not an art folder: expected a pack with its pack.json, the 2018 assets, "
        "or Procgen's data/assets or wheel"
    )


def _contents(file: _Folder) -> bytes:
    with file.open("rb") as stream:
        contents = stream.read(MAX_IMAGE_BYTES + 1)
    if len(contents) > MAX_IMAGE_BYTES:
        raise ArtError(f"the image {file} cannot be used: it is over the limit of {MAX_IMAGE_BYTES // 10**6} MB")
    return contents


def _decoded(file: _Folder) -> Image.Image:
    contents = _contents(file)
    try:
        with Image.open(io.BytesIO(contents), formats=("PNG", "JPEG")) as image:
            if max(image.size) > MAX_IMAGE_SIDE:
                raise ValueError(f"a side is over the limit of {MAX_IMAGE_SIDE} pixels")
            if image.mode == "I;16":  # Pillow would clip its greys to white
                raise ValueError("save it with 8 bits to a channel")
            return image.convert("RGBA")
    except Image.UnidentifiedImageError:
        raise ArtError(f"the image {file} cannot be used: it is neither PNG nor JPEG") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ArtError(f"the image {file} cannot be used: {error}") from None


def _pack_name(file: Path) -> str:
    try:
        about = json.loads(file.read_bytes())
        pack_format, name = about["format"], f"{about['name']}-{about['version']}"
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ArtError(f"{file} must be a JSON object with a format, a name and a version") from None
    if pack_format != PACK_FORMAT:
        raise ArtError(f"{file} has format {brief(pack_format)}, and this release reads only format {PACK_FORMAT}")
    if not name.isprintable():
        raise ArtError(f"the name and version in {file} must be printable text")
    return name
