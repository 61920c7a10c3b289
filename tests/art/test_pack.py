"""The pack that ships: its slots, its pinned pixels, and how well it reads in 64 x 64."""

import hashlib
import json
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from assets.build import PACK, build

# Scores depend on these pixels. Never change a released line: add one, under a new version.
DIGESTS = {("bramble", 1): "1616c9aa9aa353049bd6d58d18f45851b21bf20609f00bc1f5c43d0cbc593049"}

GROUNDS = [f"grounds/{n}/{tile}" for n in range(6) for tile in ("earth", "surface", "ledge_left", "ledge_right")]
TILES = [f"tiles/{tile}" for tile in ("crate0", "crate1", "crate2", "crate3", "ladder", "lava", "lava_top", "coin")]
POSES = "stand", "walk0", "walk1", "climb0", "climb1", "jump", "duck"
PLAYERS = [f"players/{n}/{pose}" for n in range(5) for pose in POSES]
MONSTERS = [f"monsters/{name}_{n}" for name in ("saw", "flyer", *(f"walker{n}" for n in range(9))) for n in (0, 1)]
BACKGROUNDS = [f"backgrounds/{n:02}" for n in range(34)]
SIZES = (
    dict.fromkeys(GROUNDS + TILES + MONSTERS, (128, 128))
    | dict.fromkeys(PLAYERS, (128, 256))
    | dict.fromkeys(BACKGROUNDS, (640, 640))
)


def picture(slot, folder=PACK):
    """With premultiplied alpha, as the renderer sees it."""
    return Image.open(folder / f"{slot}.png").convert("RGBA").convert("RGBa")


def pixels(slot, folder=PACK):
    return np.asarray(picture(slot, folder), float)


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def views():
    """Colours from the part of each background that is most often behind the player: (34, rows, columns, 3)."""
    return np.array([pixels(slot)[340:470:8, 134:400:8, :3] for slot in BACKGROUNDS])


def test_every_slot_is_filled_at_its_size_and_nothing_else_ships():
    assert files(PACK) == {"pack.json", *(f"{slot}.png" for slot in SIZES)}
    assert {slot: picture(slot).size for slot in SIZES} == SIZES
    assert sum((PACK / name).stat().st_size for name in files(PACK)) <= 4_500_000


def test_pixels_change_only_under_a_new_version():
    manifest = json.loads((PACK / "pack.json").read_text())
    digest = hashlib.sha256()
    for slot in sorted(SIZES):
        digest.update(Image.open(PACK / f"{slot}.png").convert("RGBA").tobytes())
    assert digest.hexdigest() == DIGESTS[manifest["name"], manifest["version"]]


def test_no_two_slots_hold_the_same_picture():
    assert len({picture(slot).tobytes() for slot in SIZES}) == len(SIZES)


def test_backgrounds_differ_where_the_camera_looks(views):
    for a, b in combinations(range(len(views)), 2):
        assert np.linalg.norm(views[a] - views[b], axis=-1).mean() > 20, (a, b)


def test_backgrounds_are_bright_and_dark_plain_and_busy(views):
    brightness = views.mean(axis=(1, 2, 3))
    detail = abs(np.diff(views, axis=2)).mean(axis=(1, 2, 3))
    for kind in brightness > 170, brightness < 70, detail < 3, detail > 6:
        assert kind.sum() >= 5


def test_backgrounds_meet_themselves_at_the_sides():
    for slot in BACKGROUNDS:
        image = pixels(slot)
        steps = abs(image - np.roll(image, 1, axis=1)).mean(axis=(0, 2))
        assert steps[0] <= steps[1:].max(), slot


def test_coins_hazards_and_players_stand_out_from_every_background_in_64_by_64(views):
    behind = views.reshape(len(views), -1, 1, 3)
    for slot in ["tiles/coin", "tiles/lava", "tiles/lava_top", *MONSTERS, *PLAYERS]:
        shrunk = picture(slot).reduce(16)
        sprite = np.asarray(shrunk.resize((5, 5 * shrunk.height // 8), Image.Resampling.BOX), float).reshape(-1, 4)
        change = np.linalg.norm(sprite[:, :3] - behind * sprite[:, 3:] / 255, axis=-1)
        clear_pixels = np.median((change > 60).sum(axis=-1), axis=1)
        assert clear_pixels.min() >= 8, f"{slot} on background {clear_pixels.argmin()}"


def test_every_earth_stands_out_from_every_background(views):
    for slot in GROUNDS[::4]:
        colour = pixels(slot)[..., :3].mean(axis=(0, 1))
        contrast = np.median(np.linalg.norm(views - colour, axis=-1), axis=(1, 2))
        assert contrast.min() > 60, f"{slot} on background {contrast.argmin()}"


@pytest.mark.slow
def test_the_pack_is_what_its_source_draws(tmp_path):
    build(tmp_path)
    assert files(tmp_path) == files(PACK)
    assert (tmp_path / "pack.json").read_text() == (PACK / "pack.json").read_text()
    for slot in SIZES:
        # NumPy's sines differ in the last bit between processors, which can tip a rounding.
        assert abs(pixels(slot, tmp_path) - pixels(slot)).max() <= 1, slot
