"""The bright backgrounds."""

from assets.canvas import WHITE
from assets.scenery import animals, buildings, land, plants, sky
from assets.scenery.scene import Scene


def meadow(s: Scene) -> None:
    sky.air(s, "#5cb0f4", "#8ed0f8", "#dcf5fc")
    sky.clouds(s, WHITE, "#d6ebfc")
    land.hills(s, 450, 8, "#a4d6d2", "#c6ead8")
    slope = land.hills(s, 464, 5, "#a6dc9a", "#c4e8a8")
    buildings.windmills(s, slope, "#f4ecdc", "#c9948a")
    plants.trees(s, slope, 44, 17, "#84c888 #98d288", "#9aa080")
    plants.trees(s, land.hills(s, 512, 5, "#92d08a", "#74bc84"), 50, 22, "#6cb880", "#84906e")


def alps(s: Scene) -> None:
    sky.air(s, "#62a4f0", "#94ccfa", "#dcf0fc")
    sky.wisps(s, WHITE, 70)
    land.mountains(s, 470, 62, "#9cb2e0", "#c2dcf2", "#f6faff")
    plants.pines(s, land.hills(s, 472, 4, "#86b8bc", "#a8d0c8"), 10, 17, "#72a8b2")
    plants.pines(s, land.hills(s, 524, 5, "#68a4a0", "#528e90"), 16, 26, "#528e94")


def dunes(s: Scene) -> None:
    sky.air(s, "#62bcd4", "#b4e2dc", "#fdf0d8")
    sky.sun(s, 232, 412, 13, "#fffdf4")
    land.pyramids(s, 474, "#eecfa8")
    for y, colour in (472, "#f6dfba"), (496, "#efcfa4"), (522, "#e6bd94"):
        land.hills(s, y, 5, colour, "#dcb08e", 4)


def canyon(s: Scene) -> None:
    sky.air(s, "#b878b4", "#f7a8a0", "#ffe2c0")
    sky.wisps(s, "#ffe8dc")
    land.mesas(s, 468, 85, "#e69c98", "#fbcfb0")
    land.mesas(s, 490, 62, "#c47878", "#e6a690")
    land.hills(s, 516, 5, "#c9887c", "#a86c74")


def snowfield(s: Scene) -> None:
    sky.air(s, "#a8bede", "#c4d4ec", "#e8eff9")
    plants.pines(s, land.hills(s, 452, 7, "#dfe9f6", "#cfdcee"), 24, 18, "#b8cce0", "#e8f0fa")
    plants.pines(s, land.hills(s, 478, 5, "#f2f7fd", "#d4e2f2"), 46, 36, "#92b4c8", WHITE)
    land.hills(s, 518, 6, "#fafcff", "#dce8f6")
    sky.motes(s, WHITE, 12)


def autumn(s: Scene) -> None:
    sky.air(s, "#e6c0a4", "#f7dfc0", "#fdf2dc")
    plants.trunks(s, 40, 4, "#e8c8a8", "#f4dcbc", "#f2cca4")
    plants.trees(s, land.hills(s, 468, 4, "#e6bc94", "#d8a484"), 26, 42, "#eab088 #e6a08c #dcc08c", "#c49c88")
    plants.trunks(s, 105, 8, "#b88c7c", "#c4947c", "#dc9474")
    land.hills(s, 508, 5, "#c48c70", "#a87468")
    sky.motes(s, "#d4845c", 24)


def blossom(s: Scene) -> None:
    sky.air(s, "#b4aef2", "#ecd0f4", "#fff0f0")
    sky.clouds(s, "#fff6fb", "#f4d8f0", 95)
    land.mountains(s, 468, 60, "#bcaee4", "#f2dcf0", WHITE)
    plants.trees(s, land.hills(s, 476, 3, "#cfe4cc", "#b4d8c4"), 42, 33, "#f9bcd6 #fcd0e0", "#b494ac")
    land.water(s, 502, "#cfdcf6", "#aebcf0", WHITE)
    sky.motes(s, "#f9a8cc", 18)


def lagoon(s: Scene) -> None:
    sky.air(s, "#40c0f0", "#62dcf4", "#ccf8f6")
    sky.clouds(s, WHITE, "#c4eefa", 110, 400)
    sky.cloud_bank(s, 450, WHITE, "#bceaf6", 11)
    land.water(s, 454, "#38b8dc", "#84ecd8", WHITE)
    plants.palms(s, land.hills(s, 492, 5, "#f8ecd0", "#ecd8b4", 4), 62, 52, "#58b89c", "#b8a48c")


def bamboo_grove(s: Scene) -> None:
    sky.air(s, "#b4dca4", "#d8f0c0", "#f0f8dc")
    for spacing, width, colour in (17, 2.4, "#c4e4b0"), (29, 3.6, "#a4d29c"), (58, 5.5, "#7cb888"):
        plants.bamboo(s, spacing, width, colour)
    sky.rays(s, WHITE, 0.2)
    land.hills(s, 514, 5, "#8cc490", "#68a880")


def metropolis(s: Scene) -> None:
    sky.air(s, "#86b4dc", "#b8d6ea", "#f4eee4")
    sky.clouds(s, WHITE, "#dce6f2", 90, 400)
    buildings.skyline(s, 462, 92, "#b0c4dc", "#dce2ea", "#e8f0f8")
    buildings.skyline(s, 492, 72, "#889fc2", "#aebcd2", "#e8f4ff #6c84ac")


def cloud_sea(s: Scene) -> None:
    sky.air(s, "#7c9cf0", "#b8c4fa", "#ffe4e0")
    sky.balloons(s, "#f0708c #58b4d8 #9c7ce4", "#ccccf8")
    for y, top in (470, "#fff0ec"), (496, "#fff8f6"), (526, WHITE):
        sky.cloud_bank(s, y, top, "#d4c4f0")


def sweetshop(s: Scene) -> None:
    sky.air(s, "#f78cc4", "#ffb8d8", "#ffe8e4")
    sky.clouds(s, "#fff4fa", "#ffd0e8", 65)
    land.hills(s, 448, 11, "#dcb4f4", "#f6d0f0", 8)
    plants.lollipops(s, land.hills(s, 474, 5, "#b4ecdc", "#98d8dc", 7), 58, 36, "#f794bc #94ccf4 #bca0f0")
    land.hills(s, 514, 7, "#fcd4e4", "#f4a8cc", 8)


def savanna(s: Scene) -> None:
    sky.air(s, "#c8607c", "#f0946c", "#fcce9c")
    sky.sun(s, 205, 440, 27, "#fff0dc")
    sky.wisps(s, "#ffd4b4", 62)
    animals.birds(s, "#a05c60")
    plants.acacias(s, land.hills(s, 464, 3, "#e09c80", "#d48870", 3), 70, 14, "#d4886f")
    plants.acacias(s, land.hills(s, 482, 2, "#b46c64", "#8c5060", 3), 110, 38, "#a05c60")
    plants.acacias(s, land.hills(s, 510, 3, "#84485c", "#6c3c54", 3), 80, 22, "#7c4458")


def shallows(s: Scene) -> None:
    sky.air(s, "#9cf0ec", "#58d4e4", "#48c0dc")
    sky.rays(s, WHITE, 0.2)
    plants.kelp(s, land.hills(s, 462, 8, "#48b8d4", "#58c4d8"), 36, 55, "#3cb4c4")
    for y, sand in (482, "#78c8d0"), (528, "#a4dcd4"):
        plants.corals(s, land.hills(s, y, 4, sand, "#58b0c8"), 38, 27, "#d8a4cc #a49ce4 #8ce4d0", "#40b0d4")
    animals.shoals(s, "#ffffff #ffd0dc #2c98c8")
    land.bubbles(s, WHITE)


def clear_sky(s: Scene) -> None:
    sky.air(s, "#62a8fc", "#78bcff", "#9cd2ff")
    sky.wisps(s, "#e8f4ff", 85)
    animals.birds(s, WHITE)


def mist(s: Scene) -> None:
    sky.air(s, "#d8d4cc", "#e8e4da", "#f4f0e6")
    sky.sun(s, 250, 398, 17, "#f0b8a8")
    animals.birds(s, "#94a2a6")
    for y, colour in (424, "#d6d8d2"), (452, "#c2c9c6"), (486, "#aab6b6"), (526, "#94a2a6"):
        land.hills(s, y, 10, colour, "#eeebe2", 4)


def kingdom(s: Scene) -> None:
    sky.air(s, "#58c4c8", "#a0e4dc", "#f0fce4")
    for x, radius in (190, 82), (430, 104):
        sky.rainbow(s, x, radius)
    sky.clouds(s, WHITE, "#d0f0ec", 85)
    buildings.castles(s, land.hills(s, 466, 3, "#b0dcb4", "#c8e8b8"), "#eee6f0", "#94a0dc", "#9c94bc")
    land.hills(s, 476, 3, "#a0d49c", "#b8e0a0")
    buildings.cottages(s, land.hills(s, 516, 3, "#8cc890", "#74b488"), 48, "#f0e8dc", "#c88c88", "#9cb0c4")


def arctic(s: Scene) -> None:
    sky.air(s, "#8c8cd8", "#c4b8e8", "#fce0d4")
    sky.wisps(s, "#fff0f0", 110)
    land.water(s, 458, "#a4c0e4", "#5484c0", "#f0f4ff")
    land.icebergs(s, 460, "#eef2fc")


def red_planet(s: Scene) -> None:
    sky.air(s, "#a4688c", "#d4908c", "#f0bca0")
    for x, y, radius in (190, 414, 19), (340, 360, 36), (450, 420, 12), (220, 240, 17):
        sky.planet(s, x, y, radius, "#ecccd4")
    land.mountains(s, 472, 40, "#c47c70", "#dca088")
    land.hills(s, 478, 3, "#bc8070", "#a06864")
    land.craters(s, 490, "#ac7468")
