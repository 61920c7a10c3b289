"""Art as the engine holds it. All the environments of a process share it."""

import ctypes
import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from coinrun.env import engine
from coinrun.env.art.folders import Art, load_art
from coinrun.env.art.layouts import (
    FIRST_BACKGROUND,
    FIRST_PROCGEN_BACKGROUND,
    PROCGEN_BACKGROUND_LOOKS,
    PROCGEN_PUFF,
    STAND_INS,
)
from coinrun.env.engine import Subject, Technique
from coinrun.env.locks import fork_safe_lock
from coinrun.env.observations import OBSERVATIONS
from coinrun.env.options import GAMES, EnvOptions
from coinrun.errors import ArtError, warn

FAST_TECHNIQUE = Technique.STAMPS
FETCH_PROCGEN_ART = (
    "pip download procgen==0.10.7 --no-deps --only-binary :all: --python-version 3.10 --platform manylinux2014_x86_64"
)


class _Renderer:
    """Decodes each image when it is first asked for. Lives as long as the process."""

    def __init__(self, art: Art | None, for_procgen: bool, technique: Technique) -> None:
        self._art, self._for_procgen = art, for_procgen
        self._loaded: set[int] = set()
        self._lock = fork_safe_lock()
        self.handle = ctypes.c_void_p()
        game = GAMES.index("procgen" if for_procgen else "standard")
        engine.check(engine.library().coinrun_art_create(game, technique, ctypes.byref(self.handle)))

    def load(self, backgrounds: Iterable[int]) -> None:
        """Every sprite, and the backgrounds of these looks."""
        first = FIRST_PROCGEN_BACKGROUND if self._for_procgen else FIRST_BACKGROUND
        wanted = {*range(first), *(first + look for look in backgrounds)}
        with self._lock:
            if self._art is None or not (missing := sorted(wanted - self._loaded)):
                return
            stands_in = self._for_procgen and not self._art.has_procgen_layout
            images = _stand_ins(self._art, missing) if stands_in else self._art.images(missing)
            for number, image in zip(missing, images, strict=True):
                engine.check(engine.library().coinrun_art_load(self.handle, number, image.tobytes(), *image.size))
                self._loaded.add(number)


_shared_renderer = functools.cache(_Renderer)


def _stand_ins(art: Art, numbers: Sequence[int]) -> Iterator[Image.Image]:
    """Images for Procgen's game from art that was made for the others, which has no puff."""
    for number in numbers:
        yield from [_white_disc()] if number == PROCGEN_PUFF else art.images([STAND_INS[number]])


def _white_disc(radius: int = 16) -> Image.Image:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    rgba = np.full((2 * radius + 1, 2 * radius + 1, 4), 255, np.uint8)
    rgba[x * x + y * y > radius * (radius + 1)] = 0
    return Image.fromarray(rgba)


def art_of(options: EnvOptions) -> Art | None:
    """What these options draw with. The maze is drawn without images, but a folder that was named is still checked."""
    game = options.traits
    if not game.has_art and not options.art:
        return None
    art = load_art(options.art, game.art_variable)
    if art.has_procgen_layout and not game.is_procgen:
        raise ArtError(f"{art.path} is Procgen's art, which is for the game procgen, not {options.game}")
    return art if game.has_art else None


def picture_view(
    options: EnvOptions,
    art: Art | None,
    size: int,
    zoom: float,
    backgrounds: Iterable[int],
    subject: Subject = Subject.CAMERA,
) -> engine.View:
    """A smooth view through the general path, without cutout, that can show the given backgrounds."""
    view = _view(options, art, Technique.GENERAL, backgrounds)
    view.size, view.zoom, view.smooth = size, zoom, True
    if subject == Subject.MAP:
        view.subject, view.paint_velocity = subject, False
    return view


def observation_view(options: EnvOptions, art: Art | None) -> engine.View:
    if subject := OBSERVATIONS[options.observation].subject:
        return engine.View(subject=Subject[subject])
    technique = FAST_TECHNIQUE if options.has_usual_view else Technique.GENERAL
    view = _view(options, art, technique, _possible_backgrounds(options))
    view.size, view.zoom, view.cutout = options.obs_size, options.camera_zoom, options.cutout
    return view


def _possible_backgrounds(options: EnvOptions) -> Iterable[int]:
    if not options.traits.is_procgen:
        return vars(options.allowed_looks)["backgrounds"]
    return [0] if options.is_easy else PROCGEN_BACKGROUND_LOOKS


def _view(options: EnvOptions, art: Art | None, technique: Technique, backgrounds: Iterable[int]) -> engine.View:
    for_procgen = options.traits.is_procgen
    if for_procgen and art and not art.has_procgen_layout and not options.art:
        _tell_of_other_pixels(art.name)
    renderer = _shared_renderer(art, for_procgen, technique)
    renderer.load(backgrounds if options.use_backgrounds else ())
    return engine.View(
        art=renderer.handle,
        subject=Subject.CAMERA if options.center_agent else Subject.MAP,
        paint_velocity=options.paints_velocity,
        no_background=not options.use_backgrounds,
        restrict_themes=options.restrict_themes,
        monochrome=options.use_monochrome_assets,
    )


@functools.cache  # so that it is said once
def _tell_of_other_pixels(art_name: str) -> None:
    warn(
        f"these pixels are not Procgen's: they are drawn with the art {art_name}. "
        f"For Procgen's own, run `{FETCH_PROCGEN_ART}` and set COINRUN_PROCGEN_ART to the wheel."
    )
