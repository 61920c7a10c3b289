"""Where a figure and its tables go. They replace only files that are just as CoinRun wrote them."""

import hashlib

from coinrun import files
from coinrun.errors import StorageError
from coinrun.files.replacing import FIGURE_FORMATS, file_format


class Destination:
    """A hidden file beside the figure lists the digest of all that was written under its name."""

    def __init__(self, url: str) -> None:
        self.format = file_format(url, FIGURE_FORMATS)
        stem = url.rpartition(".")[0]
        folder, slash, name = stem.rpartition("/")
        self.urls = (url, f"{stem}.md", f"{stem}.csv")
        self._list_url = f"{folder}{slash}.{name}.coinrun-digests"

    def require_free(self) -> None:
        found = {url: files.read(url) for url in self.urls if files.is_file(url)}
        ours = self._listed()
        if others := [url for url, contents in found.items() if contents and _digest(contents) not in ours]:
            raise StorageError(
                f"will not replace {', '.join(others)}, which may hold your own work: give another --out, or move "
                f"{'them' if len(others) > 1 else 'it'} away"
            )

    def write(self, figure: bytes, markdown: bytes, csv: bytes) -> None:
        self.require_free()
        # The list goes first, so that a job which is killed here leaves no file that seems to be the user's.
        files.write(self._list_url, b"\n".join(sorted(self._listed() | set(map(_digest, (figure, markdown, csv))))))
        for url, contents in zip(self.urls, (figure, markdown, csv), strict=True):
            files.write(url, contents)

    def _listed(self) -> set[bytes]:
        return set(files.read(self._list_url).split()) if files.is_file(self._list_url) else set()


def _digest(contents: bytes) -> bytes:
    return hashlib.sha256(contents).hexdigest()[:16].encode()
