"""The dark backgrounds."""

from assets.scenery import animals, buildings, land, plants, sky
from assets.scenery.scene import Scene


def moonlit_pines(s: Scene) -> None:
    sky.air(s, "#0a1034", "#1a2c64", "#3c64a0")
    sky.stars(s)
    sky.moon(s, 212, 416, 16)
    sky.clouds(s, "#4c64a0", "#263c78", 110, 410)
    plants.pines(s, land.hills(s, 462, 6, "#2a4a84", "#30548c"), 11, 20, "#28467e")
    plants.pines(s, land.hills(s, 488, 5, "#1a3060", "#101e44"), 27, 42, "#182c5a")


def northern_lights(s: Scene) -> None:
    sky.air(s, "#060c24", "#0a2440", "#14505c")
    sky.stars(s, 18)
    for y, colour in (250, "#c060e0"), (360, "#40c8e0"), (426, "#40f0a8"):
        sky.aurora(s, y, colour)
    land.mountains(s, 478, 44, "#0e2440", "#0a1c34", "#6c9cb8")
    land.water(s, 480, "#185460", "#081c34", "#50d8b0")


def neon_city(s: Scene) -> None:
    sky.air(s, "#100828", "#34145c", "#7c2874")
    sky.stars(s, 26)
    buildings.skyline(s, 462, 105, "#3c2070", "#682c80", "#a06cd0")
    buildings.skyline(s, 494, 76, "#1c1444", "#281850", "#58d8f0 #e868c0 #a8a0f8")


def crystal_cave(s: Scene) -> None:
    sky.air(s, "#281c64", "#2c2070", "#38287c")
    land.cavern(s, 14, "#221858", "#6444b0")
    land.cavern(s, 44, "#120c30", "#54389c")
    for y, height in (468, 30), (516, 24):
        land.crystals(s, land.hills(s, y, 4, "#24164c", "#140c30"), 56, height, "#4884cc #8c5ccc #38a0b4")
    sky.motes(s, "#a8c8ff", 30)


def volcano(s: Scene) -> None:
    sky.air(s, "#180a14", "#34101a", "#6c2420")
    land.volcanoes(s, 478, "#200e16", "#c85430")
    land.mountains(s, 496, 26, "#160a10", "#2c1018")
    land.hills(s, 520, 6, "#200c14", "#140810", 9)
    sky.motes(s, "#d86438", 26)


def abyss(s: Scene) -> None:
    sky.air(s, "#0c4070", "#082c58", "#061c40")
    sky.rays(s, "#58a8e0", 0.08)
    plants.kelp(s, land.hills(s, 478, 8, "#0a2c50", "#061834"), 70, 85, "#0c3858")
    animals.jellyfish(s, "#48a8e8 #8c78e8 #38c0c8")
    land.bubbles(s, "#4c90c0")


def nebula(s: Scene) -> None:
    sky.air(s, "#140a30", "#200c40", "#180c3c")
    sky.glows(s, "#a02888 #4830b8 #1870a8", 75, 32, 0.5)
    sky.glows(s, "#e060a8 #58a0e8 #140a30 #140a30", 42, 12, 0.35)
    sky.stars(s, 10)


def gas_giants(s: Scene) -> None:
    sky.air(s, "#040818", "#081430", "#0c2040")
    sky.stars(s, 14)
    for x, y, radius, colour in (205, 432, 23, "#5c8cc0"), (385, 395, 34, "#a0709c"), (230, 250, 28, "#489c94"):
        sky.planet(s, x, y, radius, colour, ringed=True)
    for x, y, radius, colour in (128, 380, 14, "#7c6cb8"), (292, 356, 13, "#489c94"), (420, 220, 18, "#7c6cb8"):
        sky.planet(s, x, y, radius, colour)


def moonscape(s: Scene) -> None:
    sky.air(s, "#020206", "#06060e", "#101220")
    sky.stars(s, 24)
    for x, y, radius in (225, 414, 13), (370, 290, 26):
        sky.planet(s, x, y, radius, "#4480c8")
    land.hills(s, 458, 6, "#4c4e60", "#343646", 7)
    land.hills(s, 472, 2, "#686a7c", "#585a6c")
    land.craters(s, 478, "#5c5e70")


def glowing_fungi(s: Scene) -> None:
    sky.air(s, "#061c24", "#0c343c", "#185458")
    plants.trunks(s, 48, 7, "#0a2c34", "#144448")
    plants.mushrooms(s, land.hills(s, 470, 4, "#124048", "#0c3038"), 40, 62, "#206874 #285c84", "#1c545c")
    plants.mushrooms(s, land.hills(s, 498, 5, "#0a2830", "#061820"), 74, 54, "#349c98 #6c5cac", "#386c78")
    sky.motes(s, "#88f0d8", 22)


def thunderstorm(s: Scene) -> None:
    sky.air(s, "#1c2030", "#303850", "#4c546c")
    for x in s.across(135):
        sky.lightning(s, x, 385)
    for y, underside in (412, "#464c68"), (380, "#40465e"), (325, "#3a4058"), (255, "#363e50"), (190, "#303848"):
        sky.overcast(s, y, "#1e2234", underside)
    land.water(s, 466, "#303c54", "#141c30", "#a4bcc8")
    buildings.lighthouses(s, 468, "#a4acb8", "#7c505c", "#303c4c")
    sky.rain(s, "#b4c4dc")


def clockworks(s: Scene) -> None:
    sky.air(s, "#201410", "#30201a", "#3c281c")
    buildings.gears(s, 44, "#402c20")
    buildings.gears(s, 78, "#5c402c")


def great_hall(s: Scene) -> None:
    sky.air(s, "#242034", "#2c2840", "#302c44")
    buildings.arcade(s, "#2c2840", "#4c74b4 #8c5094 #3c8c90 #6c60b4")
    sky.rays(s, "#b4c4ff", 0.06)


def jungle(s: Scene) -> None:
    sky.air(s, "#082414", "#144424", "#30703c")
    plants.trunks(s, 30, 5, "#1a4c2c", "#2c6838", "#245c30")
    plants.palms(s, land.hills(s, 484, 5, "#1c4c2c", "#143c24"), 38, 44, "#124026", "#123820")
    plants.trunks(s, 95, 11, "#0a2416", "#0e2c1a", "#10381e")
    sky.rays(s, "#e0ffb0", 0.1)
    plants.trees(s, land.hills(s, 520, 4, "#10301c", "#082014"), 20, 24, "#184828", "#10301c")


def wireframe(s: Scene) -> None:
    sky.air(s, "#1c0c48", "#441468", "#ac3c7c")
    sky.stars(s, 28)
    sky.sun(s, 235, 428, 24, "#f8a0b4")
    land.mountains(s, 464, 30, "#301868", "#6c2884")
    s.floor(464, {464: "#481874", 540: "#140838"})
    buildings.grid(s, 464, "#48b8f0")
