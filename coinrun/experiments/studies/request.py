"""What `coinrun study` or `run_study` is asked for, and the study that it comes to."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from coinrun import files
from coinrun.env.levels.level_sets import MAX_LEVELS
from coinrun.errors import SettingsError
from coinrun.experiments.page import Page
from coinrun.experiments.studies.grid import Study
from coinrun.experiments.studies.own_trainer import OwnTrainer
from coinrun.experiments.studies.testing import read_tests
from coinrun.experiments.studies.variants import NOT_FOR_A_STUDY, OF_ANY_TRAINER, ParseFlags, Variant, read_variants
from coinrun.settings.constants import parse_options
from coinrun.settings.flags import Flag
from coinrun.settings.idle_flags import HARDWARE, idle_in_training, refuse_if_idle, warn_if_idle
from coinrun.settings.run_ids import file_stem
from coinrun.settings.settings import (
    FLAGS,
    MAX_EPISODES,
    OPTIONS_OF,
    OUR_TRAINER,
    Settings,
    as_keywords,
    save_folder,
    spelling,
)
from coinrun.settings.user_code import import_named, name_of

SIZES, SEEDS, EPISODES = (20, 100, 500, 4000, 0), 2, 1000
USUAL_SETTINGS: dict[str, Any] = {"preset": "quick", "run_id": "study"}
_Value = functools.partial(Flag, "the study", "")
_SIZE = _Value(int, limits=(0, MAX_LEVELS))
_VALUES = {
    "seeds": _Value(int, limits=(1, 1000)),
    "episodes": _Value(int, limits=(1, MAX_EPISODES)),
    "jobs": _Value(int, limits=(1, 1024)),
    "index": _Value(int),
    "results": _Value(str),
    "out": _Value(str),
    "metric": _Value(str),
}


@dataclasses.dataclass(kw_only=True)
class StudyRequest(Page):
    """A field for each of the study's own flags. None is its default or, with `draw`, whatever the folder holds."""

    given: dict[str, Any]  # the settings of training that were named
    vary: Sequence[str] | Mapping[str, Any] = ()
    variant: Sequence[str] | Mapping[str, str] = ()
    test_on: Sequence[str] | Mapping[str, str] = ()
    sizes: Sequence[int] | None = None
    seeds: int | None = None
    episodes: int | None = None
    jobs: int | None = None
    index: int | None = None
    results: str | None = None
    draw: bool = False
    out: str | None = None
    metric: str = "solved"
    no_curves: bool = False
    per_seed: bool = False  # which rows `run_study` returns

    def __post_init__(self) -> None:
        super().__post_init__()
        self._function = self.given["trainer"] if callable(self.given.get("trainer")) else None
        if self._function:
            self.given = self.given | {"trainer": name_of(self._function)}
        self.settings = Settings(**USUAL_SETTINGS | self.given)
        for keyword in self.given.keys() & NOT_FOR_A_STUDY:
            raise SettingsError(
                "a study trains new runs on the level sets of --sizes and scores them on --episodes, so leave out "
                f"{spelling(keyword)}"
            )
        for name, flag in _VALUES.items():
            if (value := getattr(self, name)) is not None:
                setattr(self, name, flag.checked(name, value))
        if self.sizes is not None:
            self.sizes = list(dict.fromkeys(_SIZE.checked("sizes", size) for size in _listed(self.sizes)))
            if not self.sizes:
                raise SettingsError("--sizes needs at least one size")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "StudyRequest":
        named = as_keywords(keywords)
        own = {keyword: named.pop(keyword) for keyword in named.keys() - FLAGS.keys()}
        for keyword in own.keys() - ({field.name for field in dataclasses.fields(cls)} - {"given"}):
            raise SettingsError(f"{keyword!r} is neither a flag of `coinrun study` nor a keyword of Settings")
        return cls(given=named, **own)

    def plan(self, parse: ParseFlags) -> Study:
        """`parse` reads the flags of a variant or a test."""
        varied = self.vary if isinstance(self.vary, Mapping) else _listed(self.vary)
        variants = read_variants(self.settings, _named_flags(self.variant), varied, parse)
        tests = read_tests(_named_flags(self.test_on), [settings for _, settings in variants], parse)
        first_seed = self.settings.seed or 0
        seeds = range(first_seed, first_seed + (self.seeds or SEEDS))
        folder = self.results or files.join(save_folder(self.settings), file_stem(self.settings.run_id))
        names = set() if self.draw else {settings.trainer for _, settings in variants} - {OUR_TRAINER}
        trainers = {name: self._trainer(name) for name in sorted(names)}
        sizes, episodes = self.sizes or SIZES, self.episodes or EPISODES
        return Study(variants, sizes, seeds, episodes, folder, [Variant(), *tests], trainers)

    def _trainer(self, name: str) -> OwnTrainer:
        is_given = self._function and name == self.settings.trainer
        return OwnTrainer.of(self._function if is_given else import_named("--trainer", name))


def check_idle_flags(request: StudyRequest, study: Study) -> None:
    typed, base = request.given, request.settings
    for keyword in typed:
        if not any(_keeps(settings, base, keyword) for _, settings in study.variants):
            raise SettingsError(f"{spelling(keyword)} has no effect, as every variant replaces it: leave it out")
    warn_if_idle(typed, ["num_eval", "resume"], "on a study, which always resumes and sizes its own batches")
    if request.draw:
        warn_if_idle(vars(request) | typed, ["jobs", "index", "stop_after", "max_minutes", *HARDWARE], "with --draw")
        return
    _refuse_what_no_trainer_gets(request, study)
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


def _keeps(variant: Settings, base: Settings, keyword: str) -> bool:
    own, given = getattr(variant, keyword), getattr(base, keyword)
    if keyword in OPTIONS_OF.values() and given:  # --vary may change only some of them
        return not parse_options(own).items().isdisjoint(parse_options(given).items())
    return own == given


def _refuse_what_no_trainer_gets(request: StudyRequest, study: Study) -> None:
    """A preset is welcome, for its game, observation and number of steps."""
    own = [variant.changes for variant, settings in study.variants if settings.trainer != OUR_TRAINER]
    named = [changes for changes in own if "preset" not in changes] + [request.given] * (
        len(own) == len(study.variants)
    )
    for keyword in sorted(set[str]().union(*named) - OF_ANY_TRAINER):
        raise SettingsError(
            f"{spelling(keyword)} has no effect on a trainer of your own, which reads --trainer-options: leave it out, "
            "or give it in a --variant that uses the built-in PPO"
        )


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _named_flags(given: Sequence[str] | Mapping[str, str]) -> list[str]:
    return [f"{name}={flags}" for name, flags in given.items()] if isinstance(given, Mapping) else _listed(given)
