"""The 34 backgrounds, by look number."""

from collections.abc import Iterator

from PIL import Image

from assets.scenery import day, night
from assets.scenery.scene import Scene

BACKGROUNDS = [
    day.meadow, day.alps, day.dunes, day.canyon, day.snowfield, day.autumn, day.blossom, day.lagoon,
    day.bamboo_grove, day.metropolis, day.cloud_sea, day.sweetshop, day.savanna, day.shallows, day.clear_sky,
    day.mist, day.kingdom, day.arctic, day.red_planet,
    night.moonlit_pines, night.northern_lights, night.neon_city, night.crystal_cave, night.volcano, night.abyss,
    night.nebula, night.gas_giants, night.moonscape, night.glowing_fungi, night.thunderstorm, night.clockworks,
    night.great_hall, night.jungle, night.wireframe,
]  # fmt: skip


def pictures() -> Iterator[tuple[str, Image.Image]]:
    for number, draw in enumerate(BACKGROUNDS):
        scene = Scene(seed=draw.__name__)
        draw(scene)
        yield f"backgrounds/{number:02}", scene.image().convert("RGB")
