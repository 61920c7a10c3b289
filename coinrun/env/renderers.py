"""Art as the engine holds it. All the environments of a process share it."""

import ctypes
import functools
import threading
from collections.abc import Iterable

from coinrun.env import engine
from coinrun.env.art import Art, load_art
from coinrun.env.art_layouts import FIRST_BACKGROUND
from coinrun.env.engine import Subject, Technique
from coinrun.env.options import USUAL_SIZE, EnvOptions

FAST_TECHNIQUE = Technique.STAMPS


class _Renderer:
    """Decodes each image when it is first asked for. Lives as long as the process."""

    def __init__(self, art: Art | None, technique: Technique) -> None:
        self._art = art
        self._loaded: set[int] = set()
        self._lock = threading.Lock()
        self.handle = ctypes.c_void_p()
        engine.check(engine.library().coinrun_art_create(technique, ctypes.byref(self.handle)))

    def load(self, numbers: Iterable[int]) -> None:
        if self._art is None:
            return
        for number in set(numbers) - self._loaded:
            with self._lock:
                if number not in self._loaded:
                    image = self._art.image(number)
                    engine.check(engine.library().coinrun_art_load(self.handle, number, image.tobytes(), *image.size))
                    self._loaded.add(number)


_shared_renderer = functools.cache(_Renderer)


def art_of(options: EnvOptions) -> Art | None:
    """The maze is drawn without images, but a folder that was named is still checked."""
    if not options.traits.has_art:
        if options.art:
            load_art(options.art)
        return None
    return load_art(options.art)


def picture_view(
    options: EnvOptions,
    art: Art | None,
    size: int,
    zoom: float,
    backgrounds: Iterable[int],
    subject: Subject = Subject.CAMERA,
) -> engine.View:
    """A view through the general path, without cutout, that can show the given backgrounds."""
    velocity = options.paints_velocity and subject == Subject.CAMERA
    return engine.View(_ready(art, Technique.GENERAL, backgrounds), zoom, subject, size, velocity, False)


def observation_view(options: EnvOptions, art: Art | None) -> engine.View:
    if options.observation == "symbolic":
        return engine.View(subject=Subject.SYMBOLS)
    usual = options.obs_size == USUAL_SIZE and options.camera_zoom == options.traits.zoom
    renderer = _ready(art, FAST_TECHNIQUE if usual else Technique.GENERAL, vars(options.allowed_looks)["backgrounds"])
    size, zoom = options.obs_size, options.camera_zoom
    return engine.View(renderer, zoom, Subject.CAMERA, size, options.paints_velocity, options.cutout)


def _ready(art: Art | None, technique: Technique, backgrounds: Iterable[int]) -> ctypes.c_void_p:
    renderer = _shared_renderer(art, technique)
    renderer.load([*range(FIRST_BACKGROUND), *(FIRST_BACKGROUND + look for look in backgrounds)])
    return renderer.handle
