"""Draw runs' train and test curves, and write a Markdown table. Runs that differ only in their seed are averaged."""

from collections.abc import Sequence

from coinrun import _command
from coinrun.errors import SettingsError
from coinrun.runs.folder import find_checkpoint
from coinrun.runs.settings import save_folder
from coinrun.view.outputs import FIGURE_FORMATS, METRICS, file_format

_MAX_EXPERIMENTS = 48


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    file_format(flags.out, FIGURE_FORMATS)
    from coinrun.training.display import warn
    from coinrun.view.curves import gather, read_run
    from coinrun.view.report import publish_report

    runs = {}
    for name in flags.runs:
        checkpoint = find_checkpoint(name, save_folder(settings), warn)
        runs[checkpoint.source] = read_run(name, checkpoint)
    experiments = gather(list(runs.values()))
    if len(experiments) > _MAX_EXPERIMENTS:
        raise SettingsError(f"a figure has room for {_MAX_EXPERIMENTS} different settings, not {len(experiments)}")
    has_solved = all("solved_mean" in run.metrics for run in runs.values())
    metric = METRICS[flags.metric or ("solved" if has_solved else "return")]
    for experiment in experiments:
        names = ", ".join(run.name for run in experiment.runs)
        if not experiment.curves(metric):
            raise SettingsError(f"there is no curve of {metric.title} for {names}: try another --metric, or more steps")
        seeds = [run.seed for run in experiment.runs if run.seed is not None]
        if len(set(seeds)) < len(seeds):
            warn(f"some of {names} have the same seed, so their range understates the spread between seeds")
    print(publish_report(experiments, metric, flags.out))


def _parser() -> _command.Parser:
    parser = _command.Parser("report", __doc__)
    parser.usage = "%(prog)s RUN [RUN ...] [flags]"
    add = parser.add_argument_group("the report").add_argument
    # fmt: off
    add("runs", nargs="+", metavar="RUN", help="a run in --save-dir, or a checkpoint file")
    add("--out", default="report.png", metavar="FILE",
        help="the .png or .svg; the table goes beside it as .md (default: %(default)s)")
    add("--metric", choices=tuple(METRICS), help="the score to draw (default: solved, if every run logged it)")
    # fmt: on
    parser.add_settings(["save_dir"])
    return parser


if __name__ == "__main__":
    _command.run(main)
