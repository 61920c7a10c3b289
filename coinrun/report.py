"""Draw runs' train and test curves, and write a table. Runs that differ only in their seed are averaged."""

from collections.abc import Sequence

from coinrun import _command
from coinrun.experiments.estimates import METRICS
from coinrun.experiments.figure_flags import add_figure_flags, page_of
from coinrun.experiments.output.destination import Destination
from coinrun.experiments.variants import checked_name
from coinrun.settings.settings import save_folder


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    out, page, labels = Destination(flags.out), page_of(flags), list(map(checked_name, flags.label))
    from coinrun.experiments.curves import report_rows
    from coinrun.experiments.output.report import publish_report
    from coinrun.experiments.runs import read_runs

    runs = read_runs(flags.runs, save_folder(settings), flags.trust_parent_names)
    has_solved = all("solved_mean" in run.metrics for run in runs)
    metric = METRICS[flags.metric or ("solved" if has_solved else "return")]
    results = report_rows(runs, metric, labels, settings.allow_code_change)
    print(publish_report(results, metric, out, page))


def _parser() -> _command.Parser:
    parser = _command.Parser("report", __doc__)
    parser.usage = "%(prog)s RUN [RUN ...] [flags]"
    add = parser.add_argument_group("the report").add_argument
    # fmt: off
    add("runs", nargs="+", metavar="RUN", help="a run in --save-dir, or a checkpoint file")
    add("--out", default="report.png", metavar="FILE",
        help="the .png, .pdf or .svg; the table goes beside it as .md and .csv (default: %(default)s)")
    add("--metric", choices=tuple(METRICS), help="the score to draw (default: solved, if every run logged it)")
    add("--label", action="append", default=[], metavar="NAME",
        help="a name for the first runs' settings; repeat it for the others, in order (default: their name in a "
        "study, or preset and flags)")
    add("--trust-parent-names", action="store_true",
        help="pool warm starts by their parent's name, where an older checkpoint does not record its weights")
    # fmt: on
    add_figure_flags(parser)
    parser.add_settings(["save_dir", "allow_code_change"])
    return parser


if __name__ == "__main__":
    _command.run(main)
