"""The files of an art folder, in the order in which cpp/render/sprites.h numbers its images."""

from coinrun.env.looks import COUNTS

_GROUND_TILES = ("earth", "surface", "ledge_left", "ledge_right")
_PROPS = ("crate0", "crate1", "crate2", "crate3", "ladder", "lava", "lava_top", "coin")
_POSES = ("stand", "walk0", "walk1", "climb0", "climb1", "jump", "duck")
_MONSTERS = ("saw", "flyer", *(f"walker{look}" for look in range(COUNTS["walkers"])))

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
