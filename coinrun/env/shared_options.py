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
    num_levels: int = _levels(0, "size of the level set; 0 is unbounded", short="-nlev", limits=(0, MAX_LEVELS))
    set_seed: int = _levels(-1, "seed that draws the level set; -1 takes consecutive levels", short="-set-seed",
                            limits=(-1, MAX_SEED))
    start_level: int = _levels(0, "the first of those consecutive levels", limits=(0, MAX_SEED))
    levels: tuple[int, ...] | None = _levels(None, "the level set: seeds and ranges (1,5,10-20), a file of them, "
                                             ".level files or a folder of those", tuple,
                                             metavar="LEVELS")
    high_difficulty: bool = _levels(False, "only the hardest levels", long="--highd", decides="levels")

    art: str | None = _variant(  # or a path, until it is checked
        None, "art folder, in our layout or the classic one (default: a checkpoint's own, else COINRUN_ART, else our "
        "pack)", str, metavar="DIR", is_folder=True, notable=False)
    looks: str | Looks | None = _variant(  # noqa: RUF009
        None, "all, train, test, or a choice such as 'players=0,1;backgrounds=0-9'",
        str, metavar="LOOKS", pixels_only=True, in_effect="allowed_looks")
    coin_placement: str = _variant("goal", "where the coin lies", choices=("goal", "random"), decides="levels")
    random_coin_share: float = _variant(0.0, "share of levels whose coin is moved, in the standard game", limits=(0, 1),
                                        decides="levels")
    observation: str = _variant("pixels", "what the agent sees", choices=tuple(OBSERVATIONS), shapes_weights=True)
    time_limit: int | None = _variant(None, "steps in an episode (default: the game's own)", int,
                                      limits=(1, MAX_TIME_LIMIT), decides="rules", in_effect="last_step")
    sticky_actions: float = _variant(0.0, "chance that the previous action is played again", limits=(0, 1),
                                     decides="rules")
    obs_size: int = _variant(USUAL_SIZE, "side of the agent's picture, in pixels", limits=SIZE_LIMITS,
                             shapes_weights=True, pixels_only=True)
    zoom: float | None = _variant(None, "camera zoom (default: the game's own)", float, limits=ZOOM_LIMITS,
                                  pixels_only=True, in_effect="camera_zoom")

    distribution_mode: str | None = _procgen(None, "its levels (default: hard)", str, choices=DISTRIBUTION_MODES,
                                             notable=False, decides="levels", in_effect="is_easy")
    center_agent: int = _procgen_picture(1, "follow the player; 0 shows the whole world")
    use_backgrounds: int = _procgen_picture(1, "0 draws black behind the level")
    restrict_themes: int = _procgen_picture(0, "draw every sprite in its first look", bare=1)
    use_monochrome_assets: int = _procgen_picture(0, "draw sprites as plain boxes", bare=1)
    random_percent: int | None = _procgen(None, "play the goal-misgeneralisation fork, with this percentage of coins "
                                          "moved", int, limits=(0, 100), decides="levels")
    # fmt: on
