"""The evaluation that `enjoy --train-eval` and `--test-eval` run, and how it is reported."""

import dataclasses
import json
from typing import Any

import numpy as np

from coinrun.env.art import load_art
from coinrun.env.options import EnvOptions
from coinrun.evaluation.scores import Score
from coinrun.evaluation.selection import Episodes, describe_distribution, held_out_episodes, training_episodes
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.generators import Purpose
from coinrun.runs.restoring import trained_settings
from coinrun.runs.settings import Settings, env_options, unseen_options
from coinrun.training.header import changed_options

JSON_FORMAT = 1
_FEW_EPISODES = 100  # below this the interval can be wider than 20 points


@dataclasses.dataclass(frozen=True)
class Exam:
    """Which levels an agent is scored or shown on."""

    settings: Settings
    checkpoint: Checkpoint
    greedy: bool

    @property
    def options(self) -> EnvOptions:
        return unseen_options(self.settings) if self.settings.test_eval else env_options(self.settings)

    @property
    def split(self) -> str:
        """Train, test or given: where flags changed the levels, the score must not pass for the training score."""
        if self.settings.test_eval:
            return "test"
        options, trained = self.options, env_options(trained_settings(self.checkpoint))
        same_game = (options.game, options.high_difficulty) == (trained.game, trained.high_difficulty)
        levels, own = options.level_set, trained.level_set
        same_levels = (
            levels == own if levels.seeds is None or own.seeds is None else np.array_equal(levels.seeds, own.seeds)
        )
        return "train" if same_game and same_levels else "given"

    def episodes(self, count: int) -> Episodes:
        levels, seed = env_options(self.settings).level_set.seeds, self.settings.seed or 0
        if not self.settings.test_eval:
            return training_episodes(self.options.level_set, count, seed)
        trained_on = env_options(trained_settings(self.checkpoint)).level_set.seeds
        return held_out_episodes([levels, trained_on], count, seed, Purpose.TEST_EPISODES)

    def header(self) -> dict[str, str]:
        options, settings = self.options, self.settings
        levels = {
            "train": f"its training levels ({options.level_set.describe()})",
            "given": f"{options.level_set.describe()}, which is not the set that it was trained on",
            "test": "unseen levels",
        }[self.split]
        distribution = describe_distribution(options)
        if settings.test_eval and options.game != "platform":
            harder = options.high_difficulty and not settings.high_difficulty
            distribution += (
                " (harder than in training; see --test-distribution)" if harder else " (the same as in training)"
            )
        rows = {
            "agent": self.checkpoint.source,
            "levels": f"{options.game}, {levels}, {distribution}",
            "art": "" if options.game == "maze" else load_art(options.art).name,
            "options": changed_options(dataclasses.replace(settings, dropout=0.0)),
            "actions": f"{'the likeliest' if self.greedy else 'sampled'}, seed {settings.seed or 0}",
        }
        return {name: text for name, text in rows.items() if text}

    def as_json(self, score: Score) -> bytes:
        options, art = self.options, load_art(self.options.art)
        high = options.high_difficulty and not self.settings.high_difficulty
        context: dict[str, Any] = {
            "checkpoint": self.checkpoint.source,
            "step": self.checkpoint.step if self.checkpoint.version else None,
            "game": options.game,
            "split": self.split,
            "levels": options.level_set.describe(),
            "distribution": "high" if high else "same",
            "high_difficulty": options.high_difficulty,
            "options": self.header().get("options", ""),
            "art": {"name": art.name, "digest": art.digest},
            "greedy": self.greedy,
            "seed": self.settings.seed or 0,
        }
        contents = {"format": JSON_FORMAT} | score.summary() | context | {"per_episode": score.rows()}
        return json.dumps(contents, indent=1).encode() + b"\n"


def result_rows(score: Score) -> dict[str, str]:
    low, high = score.interval
    count = len(score.episodes)
    too_few = ", too few to mean much: --episodes 1000 narrows the interval to 3 points either way"
    return {
        "solved": f"{score.solved:.1%} (95% interval {low:.1%} to {high:.1%})",
        "episodes": f"{count:,}{too_few if count < _FEW_EPISODES else ''}",
        "return": f"{score.mean_return:.2f} on average",
        "length": f"{score.mean_length:.1f} steps on average",
        "endings": ", ".join(f"{name} {number:,}" for name, number in score.endings.items()),
    }
