"""Draw the art pack and write it into the package."""

import argparse
import json
from itertools import chain
from pathlib import Path

from assets import backgrounds, grounds, monsters, players, tiles

PACK = Path(__file__).resolve().parents[1] / "coinrun" / "env" / "pack"
MANIFEST = {"format": 1, "name": "bramble", "version": 1}


def build(folder: Path) -> None:
    pictures = chain(grounds.sprites(), tiles.sprites(), players.sprites(), monsters.sprites(), backgrounds.pictures())
    for slot, image in pictures:
        path = folder / f"{slot}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, optimize=True)
    (folder / "pack.json").write_text(json.dumps(MANIFEST) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m assets.build", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PACK, help="where to write (default: the package)")
    build(parser.parse_args().folder)
