"""Art folders: finding them, naming them and decoding their images."""

import dataclasses
import functools
import hashlib
import json
import os
from pathlib import Path

from PIL import Image

from coinrun.env.art_layouts import CLASSIC_FILES, OUR_FILES
from coinrun.env.checks import brief
from coinrun.errors import ArtError

PACK = Path(__file__).resolve().with_name("pack")
PACK_FORMAT = 1
MAX_IMAGE_SIDE = 4096


@dataclasses.dataclass(frozen=True)
class Art:
    name: str  # with its version
    digest: str  # of the images' files
    path: Path
    is_classic: bool

    def image(self, number: int) -> Image.Image:
        """Decodes one image as RGBA."""
        file = self.path / _files(self.is_classic)[number]
        try:
            with Image.open(file, formats=("PNG", "JPEG")) as image:
                if max(image.size) > MAX_IMAGE_SIDE:
                    raise ValueError(f"a side is over the limit of {MAX_IMAGE_SIDE} pixels")
                if image.mode == "I;16":  # Pillow would clip its greys to white
                    raise ValueError("save it with 8 bits to a channel")
                return image.convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise ArtError(f"the image {file} cannot be used: {error}") from None


def load_art(folder: str | os.PathLike[str] | None = None) -> Art:
    """The art in `folder`, else in COINRUN_ART, else our pack. A folder is read once in a process."""
    named = folder or os.environ.get("COINRUN_ART") or PACK
    path = os.path.expanduser(named)  # noqa: PTH111 (unlike Path's, this and isdir never raise)
    if not os.path.isdir(path):  # noqa: PTH112
        raise ArtError(f"the art folder {named} does not exist" + ("" if folder else " (COINRUN_ART names it)"))
    return _read_folder(Path(path).resolve())


def _files(is_classic: bool) -> tuple[str, ...]:
    return CLASSIC_FILES if is_classic else OUR_FILES


@functools.cache
def _read_folder(path: Path) -> Art:
    digest = hashlib.sha256()
    try:
        is_classic = not (path / "pack.json").exists()
        if is_classic and not (path / "kenney").is_dir():
            raise ArtError(f"{path} is not an art folder: it has neither a pack.json nor the classic folder kenney")
        name = "classic" if is_classic else _pack_name(path / "pack.json")
        for file in _files(is_classic):
            with (path / file).open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    except OSError as error:
        raise ArtError(f"the art folder {path} is incomplete: {error.filename}: {error.strerror}") from None
    return Art(name, digest.hexdigest()[:16], path, is_classic)


def _pack_name(file: Path) -> str:
    try:
        about = json.loads(file.read_bytes())
        pack_format, name, version = about["format"], about["name"], about["version"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ArtError(f"{file} must be a JSON object with a format, a name and a version") from None
    if pack_format != PACK_FORMAT:
        raise ArtError(f"{file} has format {brief(pack_format)}, and this release reads only format {PACK_FORMAT}")
    if not f"{name}{version}".isprintable():
        raise ArtError(f"the name and version in {file} must be printable text")
    return f"{name}-{version}"
