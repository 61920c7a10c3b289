"""Train on level sets of several sizes, and draw train and test score against size. Run it again to resume."""

import argparse
import sys
import time
from collections.abc import Sequence
from typing import Any

from coinrun import _command
from coinrun.cluster.team import Team, join
from coinrun.errors import SettingsError
from coinrun.runs import storage
from coinrun.runs.cells import Cell, read_cells, write_cell
from coinrun.runs.flags import whole_number
from coinrun.runs.folder import file_stem
from coinrun.runs.settings import MAX_EPISODES, Settings, given_values, save_folder, spelling
from coinrun.view.outputs import FIGURE_FORMATS, METRICS, file_format

_SIZES = (20, 100, 500, 4000, 0)
_DEFAULTS: dict[str, Any] = {"preset": "quick", "run_id": "study"}
_MAX_SEEDS = 1000
_NOT_FOR_A_STUDY = ("num_levels", "levels", "restore_id", "train_eval", "test_eval", "rep")
_SHOWN = (
    *("preset", "total_timesteps", "max_minutes", "save_dir", "game_type", "set_seed", "high_difficulty", "art"),
    *("network", "regularisation", "eval_interval", "hardware"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    settings = Settings(**_DEFAULTS | given_values(settings))
    _check(settings, flags)
    folder = flags.results or storage.join(save_folder(settings), file_stem(settings.run_id))
    team = join()
    if flags.draw:
        cells = list(team.on_root(lambda: read_cells(folder)).values())
        if not cells:
            raise SettingsError(f"{folder} holds no results of a study; --results names their folder")
    else:
        first = settings.seed or 0
        grid = [(size, seed) for seed in range(first, first + flags.seeds) for size in flags.sizes]
        if flags.index is not None and not 0 <= flags.index < len(grid):
            raise SettingsError(f"--index must be from 0 to {len(grid) - 1}, not {flags.index}")
        _run_cells(settings, grid if flags.index is None else [grid[flags.index]], flags.episodes, folder, team)
        done = team.on_root(lambda: read_cells(folder))
        cells = [done[place] for place in grid if place in done and done[place].episodes == flags.episodes]
        if len(cells) < len(grid):
            again = "the same command" if flags.index is None else "the same command without --index"
            _say(team, f"{len(cells)} of {len(grid)} cells are done; {again} runs the rest")
            return
    if team.is_root:
        from coinrun.view.study import publish_study

        print(publish_study(cells, METRICS[flags.metric], flags.out or storage.join(folder, "study.png")))


def _parser() -> _command.Parser:
    parser = _command.Parser("study", __doc__)
    parser.epilog = "Every flag of `coinrun train` works too. Here --preset defaults to quick and --run-id to study."
    add = parser.add_argument_group("the study").add_argument
    # fmt: off
    add("--sizes", type=_sizes, nargs="+", default=[_SIZES], metavar="N",
        help=f"sizes of level set; 0 is unbounded (default: {' '.join(map(str, _SIZES))})")
    add("--seeds", type=whole_number, default=2, metavar="N",
        help="how many runs of each size; their seeds count up from --seed, or from 0 (default: %(default)s)")
    add("--episodes", type=whole_number, default=1000, metavar="N",
        help="episodes in each train, test and blind score (default: %(default)s)")
    add("--index", type=whole_number, metavar="K", help="run only this cell, from 0 to sizes x seeds - 1")
    add("--results", metavar="DIR", help="folder of the cells' JSON results (default: the run id, under --save-dir)")
    add("--draw", action="store_true", help="train nothing, and draw every result in that folder")
    add("--out", metavar="FILE", help="the .png or .svg, with the table beside it (default: study.png in that folder)")
    add("--metric", choices=tuple(METRICS), default="solved", help="the score to draw (default: %(default)s)")
    # fmt: on
    parser.add_settings(_SHOWN, accept_all=True)
    return parser


def _sizes(text: str) -> list[int]:
    parts = text.strip(",").split(",")
    if any(len(part) > 1 and part.startswith("0") for part in parts):
        raise argparse.ArgumentTypeError(f"commas go between sizes, so write {text!r} without thousands separators")
    return [whole_number(part) for part in parts]


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    flags.sizes = list(dict.fromkeys(size for sizes in flags.sizes for size in sizes))
    for keyword in _NOT_FOR_A_STUDY:
        if keyword in given_values(settings):
            raise SettingsError(f"a study trains afresh on --sizes and scores --episodes: drop {spelling(keyword)}")
    for name, most in (("seeds", _MAX_SEEDS), ("episodes", MAX_EPISODES)):
        if not 1 <= getattr(flags, name) <= most:
            raise SettingsError(f"--{name} must be from 1 to {most:,}, not {getattr(flags, name):,}")
    if min(flags.sizes) < 0:
        raise SettingsError(f"--sizes must be 0 or more, not {min(flags.sizes)}")
    if flags.out:
        file_format(flags.out, FIGURE_FORMATS)


def _run_cells(settings: Settings, grid: list[tuple[int, int]], episodes: int, folder: str, team: Team) -> None:
    """Runs them in turn, until one is stopped or the job's time is up."""
    from coinrun.experiments.study import cell_settings, changed, require_same_study, score_cell
    from coinrun.ppo.hooks import Extensions
    from coinrun.training.launch import launch

    began = time.monotonic()
    runs = {place: cell_settings(settings, *place) for place in grid}
    done = team.on_root(lambda: read_cells(folder))
    for cell in done.values():
        require_same_study(settings, cell, folder)
    for number, (place, run) in enumerate(runs.items(), 1):
        if place in done and done[place].episodes == episodes:
            _say(team, _describe(run, done[place]))
            continue
        if settings.max_minutes:
            minutes_left = round(team.broadcast(settings.max_minutes - (time.monotonic() - began) / 60), 3)
            if minutes_left <= 0:
                return
            run = changed(run, max_minutes=minutes_left)
        _say(team, f"\ncell {number} of {len(runs)}")
        result = launch(run, Extensions())
        if result.signal:
            sys.exit(128 + result.signal)
        if result.checkpoint.step < run.total_timesteps:
            return
        cell = score_cell(run, result.checkpoint, episodes, team)
        if team.is_root:
            write_cell(folder, cell)
        _say(team, _describe(run, cell))


def _describe(run: Settings, cell: Cell) -> str:
    return f"{run.run_id} solves " + ", ".join(f"{split} {score['solved']:.1%}" for split, score in cell.scores.items())


def _say(team: Team, text: str) -> None:
    if team.is_root:
        print(text, flush=True)


if __name__ == "__main__":
    _command.run(main)
