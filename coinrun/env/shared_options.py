"""The options that an environment and a run's settings have in common, each declared once.

A declaration's details are the fields of `coinrun.settings.flags.Flag`, which describes them.
"""

import dataclasses
import functools
from typing import Any

from coinrun.env.art.looks import Looks
from coinrun.env.levels.level_sets import MAX_LEVELS
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.observations import OBSERVATIONS

USUAL_SIZE = 64
MAX_TIME_LIMIT = 100_000
SIZE_LIMITS = (8, 4096)
ZOOM_LIMITS = (0.25, 64)
DISTRIBUTION_MODES = ("easy", "hard", "exploration")
OFF_ON = (0, 1)


def declared(group: str, default: Any, help: str, kind: type | None = None, **details: Any) -> Any:
    metadata = {"group": group, "help": help, "kind": kind or type(default)} | details
    return dataclasses.field(default=default, metadata=metadata)


_levels = functools.partial(declared, "levels")
_variant = functools.partial(declared, "looks and variants", notable=True)
_procgen = functools.partial(declared, "Procgen's game", notable=True)
_procgen_picture = functools.partial(_procgen, choices=OFF_ON, pixels_only=True)


@dataclasses.dataclass(frozen=True, kw_only=True)
class SharedOptions:
    # fmt: off
    num_levels: int = _levels(
        0, "number of levels in the level set; 0 means unlimited levels", short="-nlev", limits=(0, MAX_LEVELS))
    set_seed: int = _levels(
        -1, "random seed that picks the --num-levels levels; -1 takes consecutive level seeds instead",
        short="-set-seed", limits=(-1, MAX_SEED))
    start_level: int = _levels(
        0, "first level seed, when the level set is made of consecutive seeds", limits=(0, MAX_SEED))
    levels: tuple[int, ...] | None = _levels(
        None, "list the level set yourself: seeds and ranges (1,5,10-20), a file that lists them, .level files, or a "
        "folder of .level files", tuple, metavar="LEVELS")
    high_difficulty: bool = _levels(
        False, "generate only levels of the highest difficulty", long="--highd", decides="levels")

    art: str | None = _variant(  # or a path, until it is checked
        None, "folder of images to draw the game with: an art pack, the 2018 assets or Procgen's art (default: the "
        "checkpoint's own, else $COINRUN_ART, else the built-in pack)", str, metavar="DIR", is_folder=True,
        notable=False)
    looks: str | Looks | None = _variant(  # noqa: RUF009
        None, "which sprites and backgrounds levels may use: all, train (two thirds of them), test (the other third), "
        "or a choice such as 'players=0,1;backgrounds=0-9'", str, metavar="LOOKS", pixels_only=True,
        in_effect="allowed_looks")
    coin_placement: str = _variant(
        "goal", "goal leaves the coin at the end of the level; random moves it to a random place on the way",
        choices=("goal", "random"), decides="levels")
    random_coin_share: float = _variant(
        0.0, "fraction of levels whose coin is moved to a random place, in the standard game", limits=(0, 1),
        decides="levels")
    observation: str = _variant(
        "pixels", "what the agent sees: pixels is an RGB image; centred and symbolic are grids that describe the "
        "cells around the player, and centred is the easier to learn from", choices=tuple(OBSERVATIONS),
        shapes_weights=True)
    time_limit: int | None = _variant(
        None, "maximum number of steps in an episode (default: the game's own limit)", int, limits=(1, MAX_TIME_LIMIT),
        decides="rules", in_effect="last_step")
    sticky_actions: float = _variant(
        0.0, "probability that the previous action is repeated in place of the chosen one", limits=(0, 1),
        decides="rules")
    obs_size: int = _variant(
        USUAL_SIZE, "width and height of the observed image, in pixels", limits=SIZE_LIMITS, shapes_weights=True,
        pixels_only=True)
    zoom: float | None = _variant(
        None, "camera zoom; the view is 64 / zoom cells wide (default: the game's own)", float, limits=ZOOM_LIMITS,
        pixels_only=True, in_effect="camera_zoom")

    distribution_mode: str | None = _procgen(
        None, "which of Procgen's level distributions to play; exploration is one fixed hard level (default: hard)",
        str, choices=DISTRIBUTION_MODES, notable=False, decides="levels", in_effect="is_easy")
    center_agent: int = _procgen_picture(1, "1 keeps the camera on the player; 0 shows the whole level")
    use_backgrounds: int = _procgen_picture(1, "1 draws background images; 0 draws a black background")
    restrict_themes: int = _procgen_picture(
        0, "1 draws each kind of object with the same sprite in every level", bare=1)
    use_monochrome_assets: int = _procgen_picture(0, "1 draws objects as plain coloured rectangles", bare=1)
    random_percent: int | None = _procgen(
        None, "play the goal-misgeneralisation fork of Procgen, which moves the coin to a random place in this "
        "percentage of levels", int, limits=(0, 100), decides="levels")
    # fmt: on
