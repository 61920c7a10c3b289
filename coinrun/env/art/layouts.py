"""The files of an art folder, in the order in which the engine numbers its images."""

from coinrun.env.art.looks import COUNTS

_GROUND_TILES = ("earth", "surface", "ledge_left", "ledge_right")
_PROPS = ("crate0", "crate1", "crate2", "crate3", "ladder", "lava", "lava_top", "coin")
_POSES = ("stand", "walk0", "walk1", "climb0", "climb1", "jump", "duck")
_MONSTERS = ("saw", "flyer", *(f"walker{look}" for look in range(COUNTS["walkers"])))

# The games of 2018, in the order of cpp/render/sprites.h.
OUR_FILES = (
    *(f"grounds/{look}/{tile}.png" for look in range(COUNTS["grounds"]) for tile in _GROUND_TILES),
    *(f"tiles/{prop}.png" for prop in _PROPS),
    *(f"players/{look}/{pose}.png" for look in range(COUNTS["players"]) for pose in _POSES),
    *(f"monsters/{monster}_{frame}.png" for monster in _MONSTERS for frame in (0, 1)),
    *(f"backgrounds/{look:02}.png" for look in range(COUNTS["backgrounds"])),
)
FIRST_BACKGROUND = len(OUR_FILES) - COUNTS["backgrounds"]

# fmt: off
CLASSIC_FILES = (
    *(f"kenney/Ground/{theme}/{theme.lower()}{tile}.png"
      for theme in ("Dirt", "Grass", "Planet", "Sand", "Snow", "Stone")
      for tile in ("Center", "Mid", "Cliff_left", "Cliff_right")),
    *(f"kenney/Tiles/boxCrate{kind}.png" for kind in ("", "_double", "_single", "_warning")),
    *(f"kenney/{prop}.png" for prop in ("Tiles/ladderMid", "Tiles/lava", "Tiles/lavaTop_low", "Items/coinGold")),
    *(f"kenney/Players/128x256/{colour}/alien{colour}_{pose}.png"
      for colour in ("Beige", "Blue", "Green", "Pink", "Yellow")
      for pose in ("stand", "walk1", "walk2", "climb1", "climb2", "jump", "duck")),
    *(f"kenney/Enemies/{monster}{frame}.png"
      for monster in ("sawHalf", "bee", "slimeBlock", "slimePurple", "slimeBlue", "slimeGreen", "mouse", "snail",
                      "ladybug", "wormGreen", "wormPink")
      for frame in ("", "_move")),
    *(f"kenney/Backgrounds/{name}.png"
      for name in ("blue_desert", "blue_grass", "blue_land", "blue_shroom", "colored_desert", "colored_grass",
                   "colored_land")),
    *(f"backgrounds/game-backgrounds/{name}.png"
      for name in ("seabed", "G049_OT000_002A__background", "Background", "Background (4)", "BG_only", "bg1",
                   "G154_OT000_002A__background", "Background (5)", "Background (2)", "Background (3)")),
    "backgrounds/background-from-glitch-assets/background.png",
    *(f"backgrounds/spacebackgrounds-0/{name}_01.png"
      for name in ("deep_space", "spacegen", "milky_way", "ez_space_lite", "meyespace_v1", "eye_nebula", "deep_sky",
                   "space_nebula")),
    *(f"backgrounds/space-backgrounds-3/Background-{number}.png" for number in range(1, 5)),
    *(f"backgrounds/background-2/airadventurelevel{number}.png" for number in range(1, 5)),
)
# fmt: on


def _numbers_of(*files: str) -> list[int]:
    return [OUR_FILES.index(file) for file in files]


# Procgen's game, in the order of cpp/render/procgen_scene.h. Its sprites have the same paths as in 2018.
_PROCGEN_SPRITES = _numbers_of(
    *(f"grounds/{look}/{tile}.png" for tile in ("earth", "surface") for look in range(COUNTS["grounds"])),
    *(f"tiles/{prop}.png" for prop in ("lava", "lava_top", "coin", "crate0", "crate1", "crate2", "crate3")),
    *(f"monsters/saw_{frame}.png" for frame in (0, 1)),
    *(f"monsters/walker{look}_{frame}.png" for frame in (0, 1) for look in range(COUNTS["walkers"])),
    *(f"players/{look}/{pose}.png" for pose in ("stand", "walk0", "walk1") for look in range(COUNTS["players"])),
)


def _numbered(name: str, last: int) -> list[str]:
    return [f"{name}{number}" for number in range(1, last + 1)]


# fmt: off
_PROCGEN_BACKGROUNDS = (
    *(f"platform_backgrounds/{name}.png"
      for name in ("alien_bg", "another_world_bg", "back_cave", "caverns", "cyberpunk_bg", "parallax_forest",
                   "scifi_bg", "scifi2_bg", "living_tissue_bg", *_numbered("airadventurelevel", 4), "cave_background",
                   "blue_desert", "blue_grass", "blue_land", "blue_shroom", "colored_desert", "colored_grass",
                   "colored_land", "colored_shroom", *_numbered("landscape", 4), *_numbered("battleback", 10),
                   "sunrise")),
    *(f"platform_backgrounds_2/{name}.png" for theme in ("beach", "fantasy", "candy") for name in _numbered(theme, 4)),
    *(f"space_backgrounds/{name}.png"
      for name in ("deep_space_01", "spacegen_01", "milky_way_01", "ez_space_lite_01", "meyespace_v1_01",
                   "eye_nebula_01", "deep_sky_01", "space_nebula_01", *_numbered("Background-", 4),
                   "parallax-space-backgound")),
)
# fmt: on
PROCGEN_FILES = (
    *(CLASSIC_FILES[number] for number in _PROCGEN_SPRITES),
    "misc_assets/iconCircle_white.png",
    *_PROCGEN_BACKGROUNDS,
)
PROCGEN_PUFF = len(_PROCGEN_SPRITES)
FIRST_PROCGEN_BACKGROUND = PROCGEN_PUFF + 1
PROCGEN_BACKGROUND_LOOKS = range(len(_PROCGEN_BACKGROUNDS))

# For each of Procgen's images but the puff, the image of a pack that stands in for it.
STAND_INS = dict(enumerate(_PROCGEN_SPRITES)) | {
    FIRST_PROCGEN_BACKGROUND + look: FIRST_BACKGROUND + look % COUNTS["backgrounds"]
    for look in PROCGEN_BACKGROUND_LOOKS
}
