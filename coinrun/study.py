"""Train variants over sizes of level set and seeds, and compare them on unseen levels. Run it again to resume."""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

from coinrun import _command
from coinrun.cluster.communicator import Communicator, join
from coinrun.errors import SettingsError, naming_what_to_install
from coinrun.experiments.cells import Cell, read_cells
from coinrun.experiments.conditions import planned_condition, spell_out
from coinrun.experiments.estimates import METRICS, MIN_SEEDS
from coinrun.experiments.figure_flags import add_figure_flags, page_of
from coinrun.experiments.grid import Study, require_one_version
from coinrun.experiments.output.destination import Destination
from coinrun.experiments.processes import stop_with_the_parent
from coinrun.experiments.testing import read_tests
from coinrun.experiments.variants import NOT_FOR_A_STUDY, Variant, read_variants
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import HARDWARE, idle_in_training, refuse_if_idle, warn_if_idle
from coinrun.settings.presets import PRESETS
from coinrun.settings.run_ids import file_stem
from coinrun.settings.settings import FLAGS, MAX_EPISODES, Settings, given_values, save_folder, spelling
from coinrun.storage import files

_SIZES, _SEEDS, _EPISODES = (20, 100, 500, 4000, 0), 2, 1000
_DEFAULTS: dict[str, Any] = {"preset": "quick", "run_id": "study"}
_LIMITS = {"seeds": 1000, "episodes": MAX_EPISODES, "jobs": 1024}
_SHOWN = (
    *(
        "run_id",
        "preset",
        "total_timesteps",
        "max_minutes",
        "allow_code_change",
        "save_dir",
        "game_type",
        "set_seed",
        "high_difficulty",
    ),
    *("art", "network", "regularisation", "eval_interval", "hardware"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    _conduct(sys.argv[1:] if arguments is None else arguments, is_command=True)


def run_study(**flags: Any) -> list[dict[str, Any]]:
    """Runs `coinrun study` with these flags, and returns the rows of its CSV, ready for `pandas.DataFrame`.

    Keywords are its flags with underscores, and those of `Settings`. `vary`, `variant` and `test_on` take dicts, as in
    `vary={"method": ["none", "drac"]}` and `test_on={"hard": "--highd"}`. With `draw=True` it only reads the results,
    and writes nothing unless given `out`. While any cell is unfinished, and on ranks but the first, there are no rows.
    """
    with naming_what_to_install():
        return _conduct(_command.as_words(flags), is_command=False)


def _conduct(arguments: Sequence[str], is_command: bool) -> list[dict[str, Any]]:
    typed, flags = _parser().parse(arguments)
    settings = Settings(**_DEFAULTS | given_values(typed))
    _check(settings, flags)
    study, page, comm = _study(settings, flags), page_of(flags), join()
    out = Destination(flags.out or files.join(study.folder, "study.png"))
    publishes = is_command or flags.out or not flags.draw
    if not flags.worker:
        comm.on_root(lambda: _check_idle_flags(study, flags))
        if publishes:
            comm.on_root(out.require_free)
    cells = (
        comm.on_root(lambda: _stored_cells(study, settings, flags))
        if flags.draw
        else _run(study, settings, flags, comm, arguments)
    )
    if not cells or not comm.is_root:
        return []
    from coinrun.experiments.comparison import study_rows
    from coinrun.experiments.floors import with_current_floors
    from coinrun.experiments.output.study import publish_study
    from coinrun.experiments.output.tables import plain_records

    require_one_version([cell.condition for cell in cells], settings.allow_code_change)
    metric = METRICS[flags.metric]
    results = study_rows([with_current_floors(cell, study.tests) for cell in cells], metric)
    if publishes:
        print(publish_study(results, metric, cells[0].scorings[0].episodes, out, page))
    return plain_records(results, metric)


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
    add("--test-on", action="append", default=[], metavar="NAME=FLAGS",
        help="test on other levels, looks or rules too, as in 'hard=--highd'; repeat it for each. A finished study "
        "is scored without training again")
    add("--sizes", type=_sizes, nargs="+", metavar="N",
        help=f"sizes of level set; 0 is unbounded (default: {' '.join(map(str, _SIZES))})")
    add("--seeds", type=whole_number, metavar="N",
        help=f"runs of each variant and size, counting up from --seed or 0; intervals need {MIN_SEEDS} "
        f"(default: {_SEEDS})")
    add("--episodes", type=whole_number, metavar="N",
        help=f"episodes in each train, test and blind score (default: {_EPISODES})")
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
    add_figure_flags(parser)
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


def _study(settings: Settings, flags: argparse.Namespace) -> Study:
    sizes = list(dict.fromkeys(size for sizes in flags.sizes or [_SIZES] for size in sizes))
    if min(sizes) < 0:
        raise SettingsError(f"--sizes must be 0 or more, not {min(sizes)}")
    variants = read_variants(settings, flags.variant, flags.vary, _training_flags)
    first_seed = settings.seed or 0
    folder = flags.results or files.join(save_folder(settings), file_stem(settings.run_id))
    tests = read_tests(flags.test_on, [settings for _, settings in variants], _training_flags)
    seeds = range(first_seed, first_seed + (flags.seeds or _SEEDS))
    return Study(variants, sizes, seeds, flags.episodes or _EPISODES, folder, [Variant(), *tests])


def _check_idle_flags(study: Study, flags: argparse.Namespace) -> None:
    typed = {keyword: value for keyword, value in vars(flags).items() if keyword in FLAGS}
    base = Settings(**_DEFAULTS | typed)
    for keyword in typed:
        if not any(getattr(settings, keyword) == getattr(base, keyword) for _, settings in study.variants):
            raise SettingsError(f"{spelling(keyword)} has no effect, as every variant replaces it: leave it out")
    warn_if_idle(typed, ["num_eval", "resume"], "on a study, which always resumes and sizes its own batches")
    if flags.draw:
        warn_if_idle(vars(flags), ["jobs", "index", "stop_after", "max_minutes", *HARDWARE], "with --draw")
        return
    # A flag needs to have its effect in only one cell.
    kinds = {(task.variant.position, task.size > 0): task for task in study.tasks}.values()
    idle = [idle_in_training(task.settings) for task in kinds]
    for given in (typed, *(variant.changes for variant, _ in study.variants)):
        if given.get("test_distribution") == "high" and not any(settings.test for _, settings in study.variants):
            raise SettingsError(
                "--test-distribution high has no effect on a study's score: use --test-on 'hard=--highd'"
            )
        for keyword in given.keys() - {"test_distribution"}:
            if all(keyword in reasons for reasons in idle):
                refuse_if_idle(given, [keyword], idle[0][keyword])
    if any("test_distribution" in variant.changes and not settings.test for variant, settings in study.variants):
        raise SettingsError("--test-distribution has no effect in a variant without --test; see --test-on")


def _training_flags(words: list[str]) -> dict[str, Any]:
    parser = _command.Parser("study", None)
    parser.add_settings((), accept_all=True)
    return vars(parser.typed(words))


def _stored_cells(study: Study, settings: Settings, flags: argparse.Namespace) -> list[Cell]:
    """All that the folder holds, but for what the flags leave out."""
    cells = list(read_cells(study.folder).values())
    if not cells:
        raise SettingsError(f"{study.folder} holds no results of a study; --results names their folder")
    first_seed = getattr(flags, "seed", 0)
    cells = [cell for cell in cells if cell.seed >= first_seed and (not flags.seeds or cell.seed in study.seeds)]
    cells = [cell for cell in cells if not flags.sizes or cell.size in study.sizes]
    cells = [cell for cell in cells if _episodes([cell], study, flags)]
    if not cells:
        raise SettingsError(f"{study.folder} holds no results with those --sizes, --seeds, --episodes and --test-on")
    named = vars(flags).keys() | PRESETS.get(getattr(flags, "preset", ""), {}).keys()
    asked = planned_condition(settings)
    for keyword in sorted(asked.keys() & named - {"num_levels", "test_distribution"}):
        if all(cell.condition[keyword] != asked[keyword] and keyword not in cell.variant.changes for cell in cells):
            raise SettingsError(f"{study.folder} holds no results with {spell_out(asked, [keyword])}")
    if flags.vary or flags.variant:
        cells = _of_the_variants(cells, study)
    if not (counts := _episodes(cells, study, flags)):
        listed = ", ".join(map(str, sorted(set().union(*(_episodes([cell], study, flags) for cell in cells)))))
        raise SettingsError(f"these cells were scored on different numbers of episodes ({listed}): give --episodes")
    return [cell.narrowed(max(counts), study.tests if flags.test_on else None) for cell in cells]


def _episodes(cells: Sequence[Cell], study: Study, flags: argparse.Namespace) -> set[int]:
    """The numbers of episodes at which each of the cells has each of the study's tests."""
    counts = set.intersection(*(cell.episodes_of(test) for cell in cells for test in study.tests))
    return counts & {flags.episodes} if flags.episodes else counts


def _of_the_variants(cells: Sequence[Cell], study: Study) -> list[Cell]:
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
        stop_with_the_parent()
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
