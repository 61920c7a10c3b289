"""Which levels are a player's training, validation and test levels, and what may truly be said of them.

Every command asks `choose_levels`, so that no score passes for another.
"""

import dataclasses
import enum
import functools
from collections.abc import Sequence

import numpy as np

from coinrun.agents.ancestry import earlier_levels, edits_levels, own_sampler
from coinrun.env.levels.held_out import OutsideSampler, are_among
from coinrun.env.levels.layouts import seen_layouts
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import level_name, written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Episodes, held_out_episodes, training_episodes
from coinrun.settings.generators import Purpose
from coinrun.settings.settings import LEVEL_SET, Settings, env_options, unseen_options
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import trained_settings


class Wanted(enum.Enum):
    LEVEL_SET = enum.auto()  # that of the settings, whether or not it is the training set
    TRAINING = enum.auto()  # the same, where the settings are the player's own and so must name its levels
    VALIDATION = enum.auto()  # unseen levels of the training distribution
    TEST = enum.auto()  # unseen generated levels, under the settings' conditions
    NAMED_TEST = enum.auto()  # the level set of the settings, which must hold no training level


class NoSuchLevelsError(SettingsError):
    """The levels that were wanted do not exist, or are not known. The message says why."""


@dataclasses.dataclass(frozen=True)
class TrainingLevels:
    """What a player has learnt from, as far as that is known."""

    options: EnvOptions  # of its own run
    earlier: Sequence[EnvOptions | None] = ()  # of the runs that it was warm-started from; None where unknown
    sampler: str | None = None  # a user's own, which chose levels in place of those of `options`
    are_edited: bool = False  # by a curriculum, which makes more levels of those of `options`
    was_taught: bool = False  # by another agent
    is_stated: bool = True  # nothing may be known of a function's

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "TrainingLevels":
        return cls(
            env_options(trained_settings(checkpoint)),
            earlier_levels(checkpoint),
            own_sampler(checkpoint),
            edits_levels(checkpoint),
            "teaching" in (checkpoint.provenance or {}),
        )

    @property
    def sets(self) -> list[EnvOptions]:
        """Those that are known, of the whole ancestry."""
        return [*filter(None, self.earlier), self.options]

    @property
    def are_known(self) -> bool:
        """Whether `sets` hold every level."""
        return self.is_stated and not (self.sampler or self.are_edited or self.was_taught or None in self.earlier)


@dataclasses.dataclass(frozen=True)
class Levels:
    split: str  # train, validation or test; or given, where none of those can be claimed
    label: str
    options: EnvOptions
    outside: Sequence[LevelSet] | None = None  # if so, any seeds but theirs are played, and not the set of `options`

    @functools.cached_property
    def avoided_seeds(self) -> np.ndarray | None:
        finite = [each.seeds for each in self.outside or () if each.seeds is not None]
        return np.concatenate(finite) if finite else None

    @property
    def sampler(self) -> OutsideSampler | None:
        """For environments that play them without end."""
        return None if self.avoided_seeds is None else OutsideSampler(self.avoided_seeds)

    def episodes(self, count: int, seed: int) -> Episodes:
        limit = self.options.traits.seed_limit
        if self.outside is None:
            return training_episodes(self.options.level_set, count, seed, limit)
        purpose = Purpose.VALIDATION_EPISODES if self.split == "validation" else Purpose.TEST_EPISODES
        return held_out_episodes([self.avoided_seeds], count, seed, purpose, limit)


def choose_levels(wanted: Wanted, settings: Settings, training: TrainingLevels) -> Levels:
    """`settings` give the conditions of play. It raises `NoSuchLevelsError` rather than play other levels."""
    options = env_options(settings)
    if wanted is Wanted.LEVEL_SET:
        return _level_set(options, training)
    if wanted is Wanted.NAMED_TEST:
        return _named_test(settings, training)
    outside = list(dict.fromkeys(each.level_set for each in (options, *training.sets)))
    unseen = "unseen levels" if training.are_known else "unseen levels as far as its checkpoint records"
    if wanted is Wanted.TEST:
        return Levels("test", unseen, unseen_options(settings), outside)
    if training.sampler:
        raise NoSuchLevelsError(f"the levels that the sampler {training.sampler} chooses are not known")
    if wanted is Wanted.TRAINING:
        return _level_set(options, training)
    if written := written_among(training.options.levels):
        raise NoSuchLevelsError(f"there are no held-out levels for written ones, such as {written[0].level.label}")
    return Levels("validation", unseen, unseen_options(settings.replace(test_distribution="same")), outside)


def _level_set(options: EnvOptions, training: TrainingLevels) -> Levels:
    described, trained = options.level_set.describe(), training.options
    if training.sampler or not training.is_stated or (training.was_taught and not training.earlier):
        return Levels("given", f"{described} (its training levels are not known)", options)
    if options.generator != trained.generator or not options.level_set.has_the_levels_of(trained.level_set):
        last = "last " * bool(training.earlier)
        return Levels("given", f"{described}, which is not the set that it was {last}trained on", options)
    unedited = ", without its curriculum's edits" * training.are_edited
    return Levels("train", f"its training levels ({described}{unedited})", options)


def _named_test(settings: Settings, training: TrainingLevels) -> Levels:
    options = env_options(settings)
    named, described = options.level_set.seeds, options.level_set.describe()
    if named is None:
        raise SettingsError("--test-eval with --start-level plays a finite set: give --num-levels too")
    if named.min() <= MAX_SEED:  # written levels have no difficulty to raise
        options = dataclasses.replace(unseen_options(settings), **{key: getattr(options, key) for key in LEVEL_SET})
    is_checked = training.are_known
    for trained in (each for each in training.sets if each.game == options.game and training.is_stated):
        own = trained.level_set.seeds
        is_shared = np.zeros(len(named), bool) if own is None else are_among(named, np.sort(own))
        if written_among(options.levels) or written_among(trained.levels):  # one may be a copy under another name
            by_layout = seen_layouts(options, named, trained)
            is_checked &= by_layout is not None
            is_shared = is_shared if by_layout is None else by_layout
        if len(shared := named[is_shared]):
            whose = "" if trained is training.options else " of the run that it was warm-started from"
            raise SettingsError(
                f"a test must play unseen levels, but {len(shared):,} of those named, such as {level_name(shared[0])}, "
                f"are training levels{whose}; to score them anyway, use enjoy --train-eval"
            )
    if is_checked:
        return Levels("test", f"unseen {described}", options)
    return Levels("given", f"{described}, which could not be compared with all of its training levels", options)
