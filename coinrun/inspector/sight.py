"""What an agent saw, as a picture, and which parts of that its output rests on."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from coinrun.agents.attribution import attribute
from coinrun.env.observations import CENTRED
from coinrun.env.options import EnvOptions
from coinrun.inspector.pictures import data_url
from coinrun.inspector.traces import Trace

_RAISES, _LOWERS = (255, 150, 30), (70, 160, 255)
COLOURS = {
    "ground": (130, 140, 155),
    "crate": (170, 110, 60),
    "ladder": (90, 190, 170),
    "lava": (255, 90, 20),
    "coin": (255, 210, 50),
    "saw": (240, 60, 90),
    "monster": (190, 110, 255),
    "player": (255, 255, 255),
}
_DRAWN_AS = {"solid": "ground", "leftward": "monster", "rightward": "monster"}
_PLANES = {  # what the first planes show; a monster has one for each way that it can head
    "centred": tuple(_DRAWN_AS.get(plane, plane) for plane in CENTRED.planes),
    "symbolic": ("ground", "crate", "ladder", "lava", "coin", "saw", "monster", "monster", "player"),
}
_SQUARE = 12  # pixels


def sight(trace: Trace, step: int, target: Any) -> dict[str, str]:
    """What the agent saw and, in orange and blue, what raised and lowered the target, which needs its network."""
    seen, memory = trace.moment(step)
    options, depth = trace.options, trace.player.spec.settings.frame_stack
    newest = _planes(np.split(seen[0], depth, axis=-1)[-1], options)
    baseline: Any = 0
    if options.has_pixels:  # against a blur, things stand out and mere brightness does not
        picture, baseline = np.broadcast_to(newest, (*newest.shape[:2], 3)), _blurred(seen[0])
    else:
        picture = np.clip(newest / 255 @ np.array([COLOURS[name] for name in _PLANES[options.observation]]), 24, 255)
    if not trace.player.agent:
        return {"seen": _shown(picture, options)}
    shares = attribute(trace.player.agent, seen, target, baseline=baseline, steps=32, **memory)[0]
    heat = np.sum([_planes(part, options).sum(axis=-1) for part in np.split(shares, depth, axis=-1)], axis=0)[..., None]
    strength = np.sqrt(np.abs(heat) / (np.abs(heat).max() or 1))
    backdrop = 0.3 * picture.mean(axis=-1, keepdims=True)
    coloured = np.where(heat > 0, _RAISES, _LOWERS) * strength + backdrop * (1 - strength)
    return {"seen": _shown(picture, options), "attribution": _shown(coloured, options)}


def _blurred(observation: np.ndarray) -> np.ndarray:
    blur = ImageFilter.GaussianBlur(len(observation) / 12)
    return np.stack([np.asarray(Image.fromarray(plane).filter(blur)) for plane in np.moveaxis(observation, -1, 0)], -1)


def _planes(frame: np.ndarray, options: EnvOptions) -> np.ndarray:
    """By row, column and plane, without the player's motion."""
    if options.observation == "centred":
        return np.moveaxis(frame[: -CENTRED.scalars].reshape(-1, CENTRED.rows, CENTRED.columns), 0, -1)
    return frame if options.has_pixels else frame[..., : len(_PLANES[options.observation])]


def _shown(picture: np.ndarray, options: EnvOptions) -> str:
    image = Image.fromarray(picture.astype(np.uint8))
    if options.observation == "centred":  # which has no plane for the player, as its square is always the same
        row, column = CENTRED.on_a_course if options.traits.is_wide else CENTRED.in_the_middle
        image = image.resize((image.width * _SQUARE, image.height * _SQUARE), Image.Resampling.NEAREST)
        square = (column * _SQUARE, row * _SQUARE, (column + 1) * _SQUARE - 1, (row + 1) * _SQUARE - 1)
        ImageDraw.Draw(image).rectangle(square, outline=COLOURS["player"], width=2)
    return data_url(image, "PNG")
