"""Train several variants with several numbers of training levels and seeds, and compare them on unseen levels.

Each combination of variant, number of levels and seed is one run, called a cell. Repeat the command to resume.
"""

import argparse
from collections.abc import Sequence
from typing import Any

from coinrun.commands.parser import Parser, add_page_flags
from coinrun.errors import naming_what_to_install
from coinrun.experiments.estimates import METRICS, MIN_SEEDS
from coinrun.experiments.studies.request import EPISODES, SEEDS, SIZES, USUAL_SETTINGS, StudyRequest
from coinrun.experiments.studies.workers import serve
from coinrun.settings.flags import whole_number
from coinrun.settings.presets import PRESETS
from coinrun.settings.settings import TRAINER_GROUP

_SHOWN = (
    *("run_id", "preset", "total_timesteps", "max_minutes", "allow_code_change", "save_dir", "game_type", "set_seed"),
    *("high_difficulty", "art", "network", "regularisation", "eval_interval", "hardware", TRAINER_GROUP),
)


def main(arguments: Sequence[str] | None = None) -> None:
    flags = _flags(arguments)
    if flags.pop("worker", False):
        serve()
    else:
        _conduct(flags, publishes=True)


def run_study(**flags: Any) -> list[dict[str, Any]]:
    """Trains several variants over several seeds and compares them on unseen levels, as `coinrun study` does.

    Calling it again with the same arguments resumes the study. See docs/studies.md.

    Args:
        **flags: The flags of `coinrun study`, with underscores for hyphens, and any keywords of `Settings`. The
            following ones differ from the command line.
        vary: A dict from a setting to the values to compare, such as `{"method": ["none", "drac"]}`.
        variant: A dict from a variant's name to its flags, such as `{"L2": "--l2-weight 1e-4"}`.
        test_on: A dict from the name of a further test to its flags, such as `{"hard": "--highd"}`.
        trainer: Your own training function, or its name as `"module:function"`. See `TrainerRun`.
        trainer_options: A dict of the options that your training function reads.
        draw: If True, nothing is trained and the stored results are read. No file is written unless you give `out`.
        per_seed: If True, the result has a row for each seed instead of the mean over seeds.

    Returns:
        The rows of the study's CSV table, as a list of dicts that `pandas.DataFrame` accepts. The list is empty while
        any run is unfinished, and on every MPI rank except the first.

    Example:
        import coinrun

        tiny = dict(preset="symbolic-v2", total_envs=8, total_timesteps=256, time_limit=20, episodes=4)
        rows = coinrun.run_study(vary={"gamma": [0.99]}, sizes=[20], seeds=1, **tiny)  # list more values to compare
        for row in rows:
            print(row["variant"], row["train"], row["test"])
    """
    with naming_what_to_install():
        return _conduct(flags, publishes=bool(flags.get("out") or not flags.get("draw")))


def _conduct(flags: dict[str, Any], publishes: bool) -> list[dict[str, Any]]:
    request = StudyRequest.from_keywords(flags)
    study = request.plan(_training_flags)
    from coinrun.experiments.studies.conducting import conduct  # which loads SciPy and Matplotlib

    return conduct(request, study, publishes)


def _flags(arguments: Sequence[str] | None) -> dict[str, Any]:
    flags = vars(_parser().typed(arguments))
    return flags | {"sizes": flags["sizes"] and [size for sizes in flags["sizes"] for size in sizes]}


def _parser() -> Parser:
    parser = Parser("study", __doc__)
    parser.epilog = "Every flag of `coinrun train` works too. The defaults shown change with --preset."
    add = parser.add_argument_group("the study").add_argument
    # fmt: off
    add("--vary", action="append", default=[], metavar="FLAG=A,B",
        help="compare values of a training flag, as in method=none,drac; repeat it to try every combination. "
        "method.NAME, sampler.NAME and trainer.NAME vary one of their hyperparameters. Put a value that has commas in "
        "double quotes")
    add("--variant", action="append", default=[], metavar="NAME=FLAGS",
        help="add a variant with your own name and flags, as in 'L2=--l2-weight 1e-4'; repeat it for each")
    add("--test-on", action="append", default=[], metavar="NAME=FLAGS",
        help="also test on other levels, looks or rules, as in 'hard=--highd'; repeat it for each test. A finished "
        "study is scored without training again")
    add("--sizes", type=_sizes, nargs="+", metavar="N",
        help=f"numbers of training levels to compare; 0 means unlimited (default: {' '.join(map(str, SIZES))})")
    add("--seeds", type=whole_number, metavar="N",
        help="number of training seeds for each variant and size, counting up from --seed or 0; confidence intervals "
        f"need at least {MIN_SEEDS} (default: {SEEDS})")
    add("--episodes", type=whole_number, metavar="N",
        help="number of episodes in each score: on training levels, on test levels, and of the blind baseline, which "
        f"ignores its observations (default: {EPISODES})")
    add("--jobs", type=whole_number, metavar="N",
        help="number of cells to run in parallel (default: one for each GPU, else as many as cores and memory allow)")
    add("--index", type=whole_number, metavar="K",
        help="run only this cell, as in a job array; cells are numbered from 0 to variants x sizes x seeds - 1")
    add("--worker", action="store_true", default=None, help=argparse.SUPPRESS)  # see studies/workers.py
    add("--results", metavar="DIR", help="folder for the cells' JSON results (default: the run id, under --save-dir)")
    add("--draw", action="store_true", help="do not train; only plot the results that are already in --results")
    add("--out", metavar="FILE",
        help="figure to write, as .png, .pdf or .svg; the table goes beside it as .md and .csv (default: study.png in "
        "--results)")
    add("--metric", default="solved", metavar="NAME",
        help=f"what to compare: {', '.join(METRICS)}, or any scalar that the runs logged (default: %(default)s)")
    add("--no-curves", action="store_true", help="leave the learning curves out of the figure")
    # fmt: on
    add_page_flags(parser)
    parser.add_settings(_SHOWN, accept_all=True, defaults=USUAL_SETTINGS | PRESETS[USUAL_SETTINGS["preset"]])
    return parser


def _sizes(text: str) -> list[int]:
    parts = text.strip(",").split(",")
    if any(len(part) > 1 and part.startswith("0") for part in parts):
        raise argparse.ArgumentTypeError(f"commas go between sizes, so write {text!r} without thousands separators")
    return [whole_number(part) for part in parts]


def _training_flags(words: list[str]) -> dict[str, Any]:
    parser = Parser("study", None)
    parser.add_settings((), accept_all=True)
    return vars(parser.typed(words))
