"""Draw runs' train and test curves, and write a table. Runs that differ only in their seed are averaged."""

from collections.abc import Sequence

from coinrun import _command
from coinrun.experiments.results import METRICS
from coinrun.settings.settings import save_folder
from coinrun.storage.folder import find_checkpoint
from coinrun.view.outputs import FIGURE_FORMATS, file_format


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    file_format(flags.out, FIGURE_FORMATS)
    from coinrun.experiments.curves import read_run, report_results
    from coinrun.experiments.output.report import publish_report

    runs = {}
    for name in flags.runs:
        checkpoint = find_checkpoint(name, save_folder(settings))
        runs[checkpoint.source] = read_run(name, checkpoint)
    has_solved = all("solved_mean" in run.metrics for run in runs.values())
    metric = METRICS[flags.metric or ("solved" if has_solved else "return")]
    print(publish_report(report_results(list(runs.values()), metric), metric, flags.out))


def _parser() -> _command.Parser:
    parser = _command.Parser("report", __doc__)
    parser.usage = "%(prog)s RUN [RUN ...] [flags]"
    add = parser.add_argument_group("the report").add_argument
    # fmt: off
    add("runs", nargs="+", metavar="RUN", help="a run in --save-dir, or a checkpoint file")
    add("--out", default="report.png", metavar="FILE",
        help="the .png, .pdf or .svg; the table goes beside it as .md and .csv (default: %(default)s)")
    add("--metric", choices=tuple(METRICS), help="the score to draw (default: solved, if every run logged it)")
    # fmt: on
    parser.add_settings(["save_dir"])
    return parser


if __name__ == "__main__":
    _command.run(main)
