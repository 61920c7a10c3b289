"""A player's evaluation: its levels, how they differ from its training, and the labels that say so."""

import dataclasses
import functools
from typing import Any

from coinrun.agents.agent import Agent
from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.loading import open_agent
from coinrun.agents.players import AgentPlayer, Player
from coinrun.cluster.communicator import Communicator
from coinrun.env.levels.written import written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError, warn
from coinrun.evaluation.evaluator import Evaluator
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.splits import Levels, NoSuchLevelsError, TrainingLevels, Wanted, choose_levels
from coinrun.settings.settings import (
    ENVIRONMENT_GROUPS,
    FLAGS,
    LEVEL_SET,
    Settings,
    env_options,
    given_values,
    spelling,
)
from coinrun.settings.user_code import import_named
from coinrun.settings.wording import changed_options, describe_distribution
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import restored_settings, shown_art, trained_settings

HIGH_DIFFICULTY = "high difficulty"
_TAUGHT = "how the agent was taught"


@dataclasses.dataclass(frozen=True)
class EvaluationSpec:
    """A player's episodes. With no checkpoint, `settings` also describe its training, unless `names_levels`."""

    settings: Settings
    checkpoint: Checkpoint | None
    greedy: bool = False
    names_levels: bool = False  # whether the user named the level set of `settings` as the one to play
    function: str | None = None  # as module:name, if that plays in place of an agent

    @functools.cached_property
    def trained_settings(self) -> Settings:
        return trained_settings(self.checkpoint) if self.checkpoint else self.settings

    @functools.cached_property
    def training(self) -> TrainingLevels:
        if self.checkpoint:
            return TrainingLevels.of(self.checkpoint)
        return TrainingLevels(env_options(self.settings), is_stated=not self.names_levels)

    @functools.cached_property
    def levels(self) -> Levels:
        if self.settings.test_eval:
            wanted = Wanted.NAMED_TEST if self.names_levels else Wanted.TEST
        else:
            wanted = Wanted.TRAINING if self.settings.train_eval and not self.names_levels else Wanted.LEVEL_SET
        try:
            return choose_levels(wanted, self.settings, self.training)
        except NoSuchLevelsError as error:
            raise SettingsError(f"{error}, so name the levels to play, with --levels or --num-levels") from None

    @property
    def options(self) -> EnvOptions:
        return self.levels.options

    @property
    def provenance(self) -> dict[str, str]:
        return {"player": self.function} if self.function else (self.checkpoint and self.checkpoint.provenance) or {}

    @functools.cached_property
    def differences(self) -> list[str]:
        """Each condition in which these episodes are not like those of training."""
        options, trained = self.options, self.training.options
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
        if _origin(options) != _origin(trained) and not self.training.sampler:
            found.append(f"{_origin(options)} levels")
        if self._has_other_art:
            found.append(f"the art {shown_art(self.settings).name}")
        if self.training.was_taught:
            found.append(_TAUGHT)
        if self.training.sampler:
            found.append(f"the level sampler {self.training.sampler}")
        return found

    @property
    def distribution(self) -> str:
        if not self.differences:
            return "same"
        return "high" if self.differences == [HIGH_DIFFICULTY] else "other"

    def episodes(self, count: int) -> Episodes:
        return self.levels.episodes(count, self.settings.seed or 0)

    def open_agent(self, comm: Communicator) -> Agent:
        assert self.checkpoint
        return open_agent(self.settings, self.checkpoint, comm)

    def open_player(self, comm: Communicator) -> AgentPlayer | FunctionPlayer:
        if self.function:
            return FunctionPlayer(import_named("--player", self.function), self.options.num_actions)
        return AgentPlayer(self.open_agent(comm), self.greedy)

    def evaluator(self, player: Player, num_envs: int) -> Evaluator:
        return Evaluator(player, self.options, num_envs, self.settings)

    def header(self) -> dict[str, str]:
        options, earlier_sets = self.options, self.training.earlier
        unknown = "levels that its file does not name"
        earlier = [f"{each.level_set.describe()} ({each.game})" if each else unknown for each in earlier_sets]
        choice = "the function's own" if self.function else "the likeliest" if self.greedy else "sampled"
        if method := self.provenance.get("play"):
            choice = f"{'the likeliest of ' * self.greedy}those that the method {method} plays"
        rows = {
            "agent": self.checkpoint.source if self.checkpoint else self.function or "",
            "taught": self.provenance.get("teaching", ""),
            "before": f"it was warm-started from training on {' and '.join(earlier)}" if earlier else "",
            "levels": f"{options.game}, {self.levels.label}, {describe_distribution(options)} ({self._conditions})",
            "art": shown_art(self.settings).name if self._sees_art else "",
            "options": changed_options(self.settings.replace(dropout=0.0)),
            "actions": f"{choice}, seed {self.settings.seed or 0}",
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
            "split": self.levels.split,
            "levels": options.level_set.describe(),
            "knows_training_levels": self.training.are_known,
            "distribution": self.distribution,
            "differences": self.differences,
            "high_difficulty": options.high_difficulty,
            "options": self.header().get("options", ""),
            "art": {"name": art.name, "digest": art.digest},
            "greedy": self.greedy,
            "seed": self.settings.seed or 0,
        }

    @property
    def _conditions(self) -> str:
        """`differences` as the header words them."""
        notes, others = [], [each for each in self.differences if each != _TAUGHT]
        if HIGH_DIFFICULTY in others and not self.settings.high_difficulty:
            others.remove(HIGH_DIFFICULTY)
            notes.append("harder than in training, which --test-distribution same avoids")
        if others:
            notes.append(f"not as in training: {', '.join(others)}")
        if _TAUGHT in self.differences:
            notes.append('the agent also learnt in another way, described under "taught"')
        return "; ".join(notes) or ("as your flags say" if self.function else "the same as in training")

    @property
    def _sees_art(self) -> bool:
        return self.options.traits.has_art and self.options.has_pixels

    @property
    def _has_other_art(self) -> bool:
        if not self.checkpoint or not self._sees_art:
            return False
        art = shown_art(self.settings)
        return art.digest != self.checkpoint.art["digest"] if self.checkpoint.art else not art.is_classic


def spec_of(asked: Settings, checkpoint: Checkpoint, greedy: bool) -> EvaluationSpec:
    """The checkpoint's agent under its own conditions, but for those that were asked for."""
    settings = restored_settings(asked, checkpoint)
    names_levels = _names_levels(asked)
    spec = EvaluationSpec(settings, checkpoint, greedy, names_levels)
    named = env_options(settings).level_set
    if settings.test_eval and not names_levels and settings.num_levels and named != spec.training.options.level_set:
        warn(
            f"--test-eval plays levels outside {named.describe()}; to test on a particular set, name it with --levels "
            "or --start-level"
        )
    return spec


def spec_of_function(asked: Settings, function: str) -> EvaluationSpec:
    """A level set is taken to be the one that it was trained on, unless it is named as the one to test on."""
    import_named("--player", function)  # a mistake is found before anything is shown
    is_for_training = asked.train_eval or (asked.test_eval and not _names_levels(asked))
    return EvaluationSpec(asked, None, names_levels=not is_for_training, function=function)


def _names_levels(asked: Settings) -> bool:
    given = {keyword: value for keyword, value in given_values(asked).items() if keyword in LEVEL_SET}
    if not asked.test_eval:
        return bool(given)
    # 2018 scripts pass --num-levels and --set-seed beside it, and mean levels outside that set.
    names_a_range = given.get("start_level") or ("start_level" in given and given.get("num_levels"))
    return bool(given.get("levels") or names_a_range)


def _origin(options: EnvOptions) -> str:
    written = len(written_among(options.levels))
    if not written:
        return "generated"
    return "written" if written == len(options.levels or ()) else "written and generated"
