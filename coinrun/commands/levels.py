"""Draw maps of whole levels in one image: the seeds or files that you name, or the first few of a level set."""

from collections.abc import Sequence

from coinrun.commands.parser import Parser
from coinrun.env.levels.level_files import SUFFIX
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.files.replacing import file_format, require_replaceable
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import check_environment_flags
from coinrun.settings.settings import COIN_PLACES, env_options
from coinrun.view.sheet import write_level_files, write_sheet

_USUAL_COUNT = 12
_WIDTHS = (128, 4096)
_MAX_PIXELS = 100_000_000
_SHOWN = (
    *("game_type", "num_levels", "set_seed", "start_level", "levels", "high_difficulty"),
    *("art", "looks", "distribution_mode", *COIN_PLACES),
)


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    if settings.seed is not None:
        raise SettingsError(f"--seed has no effect on a map; `coinrun levels {settings.seed}` draws that level")
    options = env_options(settings)
    check_environment_flags(vars(flags), options)
    file_format(flags.out, ["png"])
    require_replaceable(flags.out, "sheet")
    if not _WIDTHS[0] <= flags.width <= _WIDTHS[1]:
        raise SettingsError(f"--width must be from {_WIDTHS[0]} to {_WIDTHS[1]}, not {flags.width}")
    count = len(options.levels or range(_USUAL_COUNT)) if flags.count is None else flags.count
    room = _MAX_PIXELS // flags.width**2
    if not 1 <= count <= room:
        raise SettingsError(
            f"one image holds 1 to {room:,} maps of --width {flags.width}, not {count:,}: change --count or --width"
        )
    seeds = options.level_set.first(count)
    if flags.text:
        write_level_files(options, seeds, flags.text)
        print(f"wrote {len(seeds):,} {SUFFIX} file{'s' * (len(seeds) > 1)} in {flags.text}")
    heading = _heading(options, len(seeds))
    write_sheet(options, seeds, flags.width, heading, flags.out)
    print(f"wrote {flags.out}: {heading}")


def _parser() -> Parser:
    parser = Parser("levels", __doc__)
    parser.usage = "%(prog)s [LEVELS ...] [flags]"
    add = parser.add_argument_group("the image").add_argument
    # fmt: off
    add("listed", nargs="*", metavar="LEVELS", help="level seeds, ranges or files to draw; the same as --levels")
    add("--count", type=whole_number, metavar="N",
        help=f"how many levels to draw (default: all that are listed, or {_USUAL_COUNT} of a set)")
    add("--width", type=whole_number, default=400, metavar="N",
        help="width of each map, in pixels (default: %(default)s)")
    add("--out", default="levels.png", metavar="FILE", help="the .png file to write (default: %(default)s)")
    add("--text", metavar="DIR", help="also write each level into this folder, as a .level text file to edit")
    # fmt: on
    parser.add_settings(_SHOWN)
    return parser


def _heading(options: EnvOptions, count: int) -> str:
    whole = count == (len(options.levels or ()) or options.num_levels)
    part = "" if whole else f"the first {count:,} of "
    kind = [options.game, options.distribution_mode, "high difficulty" * options.high_difficulty]
    return f"{', '.join(filter(None, kind))}: {part}{options.level_set.describe()}"
