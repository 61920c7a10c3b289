"""Draw runs' train and test curves, and write a table. Runs that differ only in their seed are averaged."""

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
    add_page_flags(parser)
    parser.add_settings(["save_dir", "allow_code_change"])
    return parser
