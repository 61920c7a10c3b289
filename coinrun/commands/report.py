"""Plot the train and test curves of runs, and write a table. Runs that differ only in their seed are averaged."""

from collections.abc import Sequence

from coinrun.commands.parser import Parser, add_page_flags
from coinrun.experiments.estimates import METRICS
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles
from coinrun.settings.settings import save_folder


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    out = FigureFiles(flags.out)
    page = Page(figure_size=flags.figure_size, title=flags.title, limits=flags.limits, no_header=flags.no_header)
    from coinrun.experiments.curves import write_report  # which loads SciPy and Matplotlib
    from coinrun.experiments.runs import read_runs

    runs = read_runs(flags.runs, save_folder(settings), flags.trust_parent_names)
    print(write_report(runs, flags.metric, flags.label, settings.allow_code_change, out, page))


def _parser() -> Parser:
    parser = Parser("report", __doc__)
    parser.usage = "%(prog)s RUN [RUN ...] [flags]"
    add = parser.add_argument_group("the report").add_argument
    # fmt: off
    add("runs", nargs="+", metavar="RUN", help="a run id in --save-dir, or a checkpoint file")
    add("--out", default="report.png", metavar="FILE",
        help="figure to write, as .png, .pdf or .svg; the table goes beside it as .md and .csv (default: %(default)s)")
    add("--metric", choices=tuple(METRICS),
        help="what to plot: the share of levels solved, or the return (default: solved, if every run logged it)")
    add("--label", action="append", default=[], metavar="NAME",
        help="legend name for a group of runs with the same settings; give it once for each group, in the order of "
        "the runs (default: the group's name in its study, or its preset and flags)")
    add("--trust-parent-names", action="store_true",
        help="average runs that were warm-started from a run of the same name, even if their checkpoints are too old "
        "to record which weights they started from")
    # fmt: on
    add_page_flags(parser)
    parser.add_settings(["save_dir", "allow_code_change"])
    return parser
