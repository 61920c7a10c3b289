"""Which levels a player is scored or shown on, and what to call them, so that no score passes for another."""

import dataclasses
import functools
from typing import Any

import numpy as np

from coinrun.env.levels.held_out import are_among
from coinrun.env.levels.layouts import seen_layouts
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import level_name, written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Episodes, held_out_episodes, training_episodes
from coinrun.settings.generators import Purpose
from coinrun.settings.settings import (
    ENVIRONMENT_GROUPS,
    FLAGS,
    LEVEL_SET,
    Settings,
    env_options,
    spelling,
    unseen_options,
)
from coinrun.settings.wording import changed_options, describe_distribution
from coinrun.storage.ancestry import earlier_levels
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import shown_art, trained_settings

HIGH_DIFFICULTY = "high difficulty"


@dataclasses.dataclass(frozen=True)
class EvaluationSpec:
    """A player's episodes. Without a checkpoint, `settings` are taken to describe the player's training."""

    settings: Settings
    checkpoint: Checkpoint | None
    greedy: bool = False
    names_test_levels: bool = False  # whether the level set of `settings` is to be played as the test set

    @functools.cached_property
    def trained_settings(self) -> Settings:
        return trained_settings(self.checkpoint) if self.checkpoint else self.settings

    @functools.cached_property
    def trained(self) -> EnvOptions:
        return env_options(self.trained_settings)

    @functools.cached_property
    def _earlier(self) -> list[EnvOptions | None]:
        return earlier_levels(self.checkpoint) if self.checkpoint else []

    @property
    def training_sets(self) -> list[EnvOptions]:
        """Those that are known, of the agent's whole ancestry."""
        return [*filter(None, self._earlier), self.trained]

    @property
    def knows_training_levels(self) -> bool:
        return self._trained_as_set and None not in self._earlier

    @functools.cached_property
    def options(self) -> EnvOptions:
        if not self.settings.test_eval:
            return env_options(self.settings)
        return self._named_options if self._plays_named_levels else unseen_options(self.settings)

    @property
    def _named_options(self) -> EnvOptions:
        given, unseen = env_options(self.settings), unseen_options(self.settings)
        if given.levels and min(given.levels) > MAX_SEED:  # written levels have no difficulty to raise
            return given
        return dataclasses.replace(unseen, **{keyword: getattr(given, keyword) for keyword in LEVEL_SET})

    @property
    def provenance(self) -> dict[str, str]:
        return (self.checkpoint and self.checkpoint.provenance) or {}

    @property
    def _trained_as_set(self) -> bool:
        is_evolved = self.trained_settings.level_sampler == "accel"
        return not (is_evolved or self.provenance.keys() & {"sampler", "teaching"})

    @property
    def split(self) -> str:
        """Train, test or given: where flags changed the levels, the score must not pass for the training score."""
        if self.settings.test_eval:
            return "test"
        same_rules = self.options.generator == self.trained.generator
        return "train" if same_rules and self._trained_as_set and self._is_training_set else "given"

    @functools.cached_property
    def differences(self) -> list[str]:
        """Each condition in which these episodes are not like those of training."""
        options, trained = self.options, self.trained
        found = []
        if options.high_difficulty != trained.high_difficulty and options.traits.has_difficulties:
            found.append(HIGH_DIFFICULTY if options.high_difficulty else "all difficulties")
        for keyword, flag in FLAGS.items():
            if flag.group not in ENVIRONMENT_GROUPS or keyword in (*LEVEL_SET, "seed", "art", "high_difficulty"):
                continue
            value = getattr(self.settings, keyword)
            differs = value != getattr(self.trained_settings, keyword)
            if flag.in_effect:
                differs &= getattr(options, flag.in_effect) != getattr(trained, flag.in_effect)
            if differs and (options.has_pixels or not flag.pixels_only):
                found.append(f"{spelling(keyword)} {value}")
        if bool(written_among(options.levels)) != bool(written_among(trained.levels)):
            found.append("written levels" if written_among(options.levels) else "generated levels")
        if self._has_other_art:
            found.append(f"the art {shown_art(self.settings).name}")
        if "teaching" in self.provenance:
            found.append("how the agent was taught")
        if "sampler" in self.provenance:
            found.append(f"the level sampler {self.provenance['sampler']}")
        return found

    @property
    def distribution(self) -> str:
        if not self.differences:
            return "same"
        return "high" if self.differences == [HIGH_DIFFICULTY] else "other"

    def episodes(self, count: int) -> Episodes:
        seed, limit = self.settings.seed or 0, self.options.traits.seed_limit
        if not self.settings.test_eval or (self._plays_named_levels and self.options.level_set.seeds is not None):
            return training_episodes(self.options.level_set, count, seed, limit)
        if self._plays_named_levels:
            raise SettingsError("--test-eval with --start-level plays a finite set: give --num-levels too")
        taken = [options.level_set.seeds for options in (env_options(self.settings), *self.training_sets)]
        return held_out_episodes(taken, count, seed, Purpose.TEST_EPISODES, limit)

    def header(self) -> dict[str, str]:
        options, level_set = self.options, self.options.level_set.describe()
        levels = {
            "train": f"its training levels ({level_set})",
            "given": f"{level_set}, which is not the set that it was {'last ' * bool(self._earlier)}trained on",
            "test": f"unseen {level_set}" if self._plays_named_levels else "unseen levels",
        }[self.split]
        if self.split == "test" and not self.knows_training_levels:
            levels += " as far as its file says"
        unknown = "levels that its file does not name"
        earlier = [f"{each.level_set.describe()} ({each.game})" if each else unknown for each in self._earlier]
        conditions = "the same as in training"
        if self.differences:
            conditions = f"not as in training: {', '.join(self.differences)}"
        if HIGH_DIFFICULTY in self.differences and not self.settings.high_difficulty:
            conditions = f"harder than in training; see --test-distribution; {conditions}"
        rows = {
            "agent": self.checkpoint.source if self.checkpoint else "",
            "taught": self.provenance.get("teaching", ""),
            "before": f"it was warm-started from training on {' and '.join(earlier)}" if earlier else "",
            "levels": f"{options.game}, {levels}, {describe_distribution(options)} ({conditions})",
            "art": shown_art(self.settings).name if self._sees_art else "",
            "options": changed_options(self.settings.replace(dropout=0.0)),
            "actions": f"{'the likeliest' if self.greedy else 'sampled'}, seed {self.settings.seed or 0}"
            + (f", through the method {self.provenance['play']}" if "play" in self.provenance else ""),
        }
        return {name: text for name, text in rows.items() if text}

    def labels(self) -> dict[str, Any]:
        """For the JSON file."""
        checkpoint, options, art = self.checkpoint, self.options, shown_art(self.settings)
        return {
            "checkpoint": checkpoint.source if checkpoint else None,
            "step": checkpoint.step if checkpoint and checkpoint.version else None,
            "provenance": self.provenance,
            "game": options.game,
            "split": self.split,
            "levels": options.level_set.describe(),
            "knows_training_levels": self.knows_training_levels,
            "distribution": self.distribution,
            "differences": self.differences,
            "high_difficulty": options.high_difficulty,
            "options": self.header().get("options", ""),
            "art": {"name": art.name, "digest": art.digest},
            "greedy": self.greedy,
            "seed": self.settings.seed or 0,
        }

    @property
    def _sees_art(self) -> bool:
        return self.options.traits.has_art and self.options.has_pixels

    @property
    def _has_other_art(self) -> bool:
        if not self.checkpoint or not self._sees_art:
            return False
        art = shown_art(self.settings)
        return art.digest != self.checkpoint.art["digest"] if self.checkpoint.art else not art.is_classic

    @property
    def _is_training_set(self) -> bool:
        given, own = env_options(self.settings).level_set, self.trained.level_set
        if given.seeds is None or own.seeds is None:
            return given.span == own.span
        return np.array_equal(np.sort(given.seeds), np.sort(own.seeds))

    @functools.cached_property
    def _plays_named_levels(self) -> bool:
        if not (self.settings.test_eval and self.names_test_levels):
            return False
        given = env_options(self.settings).level_set.seeds
        for trained in self.training_sets:
            own = trained.level_set.seeds
            if given is None or own is None or self.settings.game_type != trained.game:
                continue
            is_shared = are_among(given, np.sort(own))
            if max(given.max(), own.max()) > MAX_SEED:  # a written level may be a copy under another name
                by_layout = seen_layouts(self._named_options, given, trained)
                is_shared = is_shared if by_layout is None else by_layout
            if len(shared := given[is_shared]):
                whose = "" if trained is self.trained else " of the run that it was warm-started from"
                raise SettingsError(
                    f"a test plays unseen levels, and {len(shared):,} of those named, such as "
                    f"{level_name(shared[0])}, are training levels{whose}; enjoy --train-eval plays any list"
                )
        return True
