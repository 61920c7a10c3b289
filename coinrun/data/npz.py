"""An npz archive whose arrays were deflated beforehand, which `zipfile` can only do itself, slowly, on one thread."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

_RAW_DEFLATE = -15  # the window's bits; negative leaves out zlib's wrapper


class Member(NamedTuple):
    deflated: bytes
    size: int
    crc: int


def deflate(value: npt.ArrayLike) -> Member:
    """The value as an npy file. Other threads run meanwhile."""
    from isal import isal_zlib  # ordinary deflate, several times faster than zlib's

    array, header = np.asarray(value, order="C"), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    head, body = header.getvalue(), array.reshape(-1).view(np.uint8).data
    compressor = isal_zlib.compressobj(wbits=_RAW_DEFLATE)
    deflated = compressor.compress(head) + compressor.compress(body) + compressor.flush()
    return Member(deflated, len(head) + len(body), isal_zlib.crc32(body, isal_zlib.crc32(head)))


def write_archive(path: Path, members: Iterable[tuple[str, Member]]) -> None:
    with path.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for key, member in members:
            entry = zipfile.ZipInfo(f"{key}.npy")
            archive.writestr(entry, member.deflated)
            # The bytes went in as they are; now the entry is labelled with what they hold. Closing writes the index.
            entry.compress_type, entry.file_size, entry.CRC = zipfile.ZIP_DEFLATED, member.size, member.crc
            file.seek(entry.header_offset)
            file.write(entry.FileHeader())
            file.seek(0, io.SEEK_END)
