"""Train variants over sizes of level set and seeds, and compare them on unseen levels. Run it again to resume."""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

from coinrun import _command
from coinrun.cluster.communicator import Communicator, join
from coinrun.errors import SettingsError
from coinrun.experiments.cells import Cell, read_cells
from coinrun.experiments.grid import Study
from coinrun.experiments.results import METRICS, MIN_SEEDS
from coinrun.experiments.variants import NOT_FOR_A_STUDY, read_variants
from coinrun.settings.flags import whole_number
from coinrun.settings.presets import PRESETS
from coinrun.settings.run_ids import file_stem
from coinrun.settings.settings import MAX_EPISODES, Settings, given_values, save_folder, spelling
from coinrun.storage import files
from coinrun.view.outputs import FIGURE_FORMATS, file_format

_SIZES = (20, 100, 500, 4000, 0)
_DEFAULTS: dict[str, Any] = {"preset": "quick", "run_id": "study"}
_LIMITS = {"seeds": 1000, "episodes": MAX_EPISODES, "jobs": 1024}
_SHOWN = (
    *("run_id", "preset", "total_timesteps", "max_minutes", "save_dir", "game_type", "set_seed", "high_difficulty"),
    *("art", "network", "regularisation", "eval_interval", "hardware"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    settings, flags = _parser().parse(arguments)
    settings = Settings(**_DEFAULTS | given_values(settings))
    _check(settings, flags)
    study, comm = _study(settings, flags), join()
    if flags.draw:
        cells = comm.on_root(lambda: _stored_cells(study, only_its_variants=bool(flags.vary or flags.variant)))
    else:
        cells = _run(study, settings, flags, comm, arguments)
    if cells and comm.is_root:
        from coinrun.experiments.comparison import study_results
        from coinrun.experiments.output.study import publish_study

        metric, url = METRICS[flags.metric], flags.out or files.join(study.folder, "study.png")
        print(publish_study(study_results(cells, metric), metric, cells[0].episodes, url))


def _parser() -> _command.Parser:
    parser = _command.Parser("study", __doc__)
    parser.epilog = "Every flag of `coinrun train` works too. Another --preset has other defaults."
    add = parser.add_argument_group("the study").add_argument
    # fmt: off
    add("--vary", action="append", default=[], metavar="FLAG=A,B",
        help="a variant for each value of a training flag, as in method=none,drac; repeat it to cross flags. A value "
        "with commas goes in double quotes")
    add("--variant", action="append", default=[], metavar="NAME=FLAGS",
        help="a variant with your own name and flags, as in 'L2=--l2-weight 1e-4'; repeat it for each")
    add("--sizes", type=_sizes, nargs="+", default=[_SIZES], metavar="N",
        help=f"sizes of level set; 0 is unbounded (default: {' '.join(map(str, _SIZES))})")
    add("--seeds", type=whole_number, default=2, metavar="N",
        help=f"runs of each variant and size, counting up from --seed or 0; intervals need {MIN_SEEDS} "
        "(default: %(default)s)")
    add("--episodes", type=whole_number, default=1000, metavar="N",
        help="episodes in each train, test and blind score (default: %(default)s)")
    add("--jobs", type=whole_number, metavar="N",
        help="cells to run side by side (default: one for each GPU, else as many as cores and memory allow)")
    add("--index", type=whole_number, metavar="K", help="run only this cell, from 0 to variants x sizes x seeds - 1")
    add("--worker", action="store_true", help=argparse.SUPPRESS)  # for a study that plans and draws in another process
    add("--results", metavar="DIR", help="folder of the cells' JSON results (default: the run id, under --save-dir)")
    add("--draw", action="store_true", help="train nothing, and draw the results in that folder")
    add("--out", metavar="FILE",
        help="the .png, .pdf or .svg, with the table beside it as .md and .csv (default: study.png in that folder)")
    add("--metric", choices=tuple(METRICS), default="solved", help="the score to draw (default: %(default)s)")
    # fmt: on
    parser.add_settings(_SHOWN, accept_all=True, defaults=_DEFAULTS | PRESETS[_DEFAULTS["preset"]])
    return parser


def _sizes(text: str) -> list[int]:
    parts = text.strip(",").split(",")
    if any(len(part) > 1 and part.startswith("0") for part in parts):
        raise argparse.ArgumentTypeError(f"commas go between sizes, so write {text!r} without thousands separators")
    return [whole_number(part) for part in parts]


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    for keyword in NOT_FOR_A_STUDY:
        if keyword in given_values(settings):
            raise SettingsError(f"a study trains afresh on --sizes and scores --episodes: drop {spelling(keyword)}")
    for name, most in _LIMITS.items():
        if (count := getattr(flags, name)) is not None and not 1 <= count <= most:
            raise SettingsError(f"--{name} must be from 1 to {most:,}, not {count:,}")
    if flags.out:
        file_format(flags.out, FIGURE_FORMATS)


def _study(settings: Settings, flags: argparse.Namespace) -> Study:
    sizes = list(dict.fromkeys(size for sizes in flags.sizes for size in sizes))
    if min(sizes) < 0:
        raise SettingsError(f"--sizes must be 0 or more, not {min(sizes)}")
    variants = read_variants(settings, flags.variant, flags.vary, _training_flags)
    first_seed = settings.seed or 0
    folder = flags.results or files.join(save_folder(settings), file_stem(settings.run_id))
    return Study(variants, sizes, range(first_seed, first_seed + flags.seeds), flags.episodes, folder)


def _training_flags(words: list[str]) -> dict[str, Any]:
    parser = _command.Parser("study", None)
    parser.add_settings((), accept_all=True)
    return vars(parser.typed(words))


def _stored_cells(study: Study, only_its_variants: bool) -> list[Cell]:
    cells = list(read_cells(study.folder).values())
    if not cells:
        raise SettingsError(f"{study.folder} holds no results of a study; --results names their folder")
    if not only_its_variants:
        return cells
    chosen = []
    for variant, _ in study.variants:
        own = [dataclasses.replace(cell, variant=variant) for cell in cells if cell.variant.prefix == variant.prefix]
        if not own:
            raise SettingsError(f"{study.folder} holds no results of {variant.name!r} with this command's other flags")
        chosen += own
    return chosen


def _run(
    study: Study, settings: Settings, flags: argparse.Namespace, comm: Communicator, arguments: Sequence[str]
) -> list[Cell]:
    """Returns the cells, once all are done."""
    from coinrun.experiments.running import Job

    tasks = study.tasks
    if flags.index is not None and not 0 <= flags.index < len(tasks):
        raise SettingsError(f"--index must be from 0 to {len(tasks) - 1}, not {flags.index}")
    job = Job(study, settings, comm)
    if flags.worker:
        job.run_cell(tasks[flags.index])
        return []
    if flags.out:
        comm.on_root(lambda: files.require_writable(flags.out))
    worker_command = [sys.executable, "-m", "coinrun.study", *arguments, "--worker"]
    job.run(tasks if flags.index is None else [tasks[flags.index]], flags.jobs, worker_command)
    cells = list(comm.on_root(study.finished_cells).values())
    if len(cells) == len(tasks):
        return cells
    if comm.is_root:
        again = "the same command" if flags.index is None else "the same command without --index"
        print(f"{len(cells)} of {len(tasks)} cells are done; {again} runs the rest")
    return []


if __name__ == "__main__":
    _command.run(main)
