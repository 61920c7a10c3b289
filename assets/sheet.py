"""Draw the contact sheet in docs/art.md: a corner of each background, with the sprites in turn standing on it."""

from PIL import Image

from assets.backgrounds import BACKGROUNDS
from assets.build import PACK

SHEET = PACK.parents[2] / "docs" / "images" / "art.png"
CELL = 32
CARD = 4 * CELL
COLUMNS = 7
VIEW = (170, 384, 282, 496)
MONSTERS = ["saw", "flyer", *(f"walker{look}" for look in range(9))]
PROPS = ["coin", "crate0", "ladder", "coin", "crate1", "crate2", "coin", "crate3"]
POSES = ["stand", "walk0", "jump", "walk1"]


def card(number: int) -> Image.Image:
    picture = Image.open(PACK / f"backgrounds/{number:02}.png").resize((CARD, CARD), box=VIEW).convert("RGBA")
    ground = f"grounds/{number % 6}"
    floor = [f"{ground}/ledge_left", f"{ground}/surface", f"{ground}/surface", f"{ground}/ledge_right"]
    if number % 5 == 3:
        floor[2] = "tiles/lava_top"
    cast = [
        f"players/{number % 5}/{POSES[number % len(POSES)]}",
        f"monsters/{MONSTERS[number % len(MONSTERS)]}_0",
        None,
        f"tiles/{PROPS[number % len(PROPS)]}",
    ]
    for bottom, slots in (CARD, floor), (CARD - CELL, cast):
        for column, slot in enumerate(slots):
            if slot:
                sprite = Image.open(PACK / f"{slot}.png").reduce(128 // CELL)
                picture.alpha_composite(sprite, (column * CELL, bottom - sprite.height))
    return picture


if __name__ == "__main__":
    sheet = Image.new("RGB", (COLUMNS * (CARD + 2), 5 * (CARD + 2)), "white")
    for number in range(len(BACKGROUNDS)):
        row, column = divmod(number, COLUMNS)
        sheet.paste(card(number), (column * (CARD + 2) + 1, row * (CARD + 2) + 1))
    palette = sheet.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=4)
    sheet.quantize(palette=palette, dither=Image.Dither.FLOYDSTEINBERG).save(SHEET, optimize=True)
