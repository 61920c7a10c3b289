"""Draw the art pack and write it into the package."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from assets import backgrounds, grounds, monsters, players, tiles

PACK = Path(__file__).resolve().parents[1] / "coinrun" / "env" / "pack"
MANIFEST = {"format": 1, "name": "bramble", "version": 1}
PARTS = {
    "grounds": grounds.sprites,
    "tiles": tiles.sprites,
    "players": players.sprites,
    "monsters": monsters.sprites,
    "backgrounds": backgrounds.pictures,
}


def build(folder: Path, parts: Iterable[str] = PARTS) -> None:
    for part in parts:
        for slot, image in PARTS[part]():
            path = folder / f"{slot}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            image.save(path, optimize=True)
    (folder / "pack.json").write_text(json.dumps(MANIFEST) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m assets.build", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PACK, help="where to write (default: the package)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="draw just these parts")
    arguments = parser.parse_args()
    build(arguments.folder, arguments.only)
