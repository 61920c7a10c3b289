"""An evaluation's score with its labels, as an object, as JSON and as lines to show."""

import contextlib
import dataclasses
import json
from typing import Any

from coinrun.data.trajectories import RecordedEpisode, record
from coinrun.env.checks import whole_number
from coinrun.env.games import Games
from coinrun.env.levels.layouts import seen_layouts
from coinrun.errors import SettingsError
from coinrun.evaluation.evaluator import MOST_REPLAYABLE, blind_score
from coinrun.evaluation.scores import Score
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.spec import EvaluationSpec

JSON_FORMAT = 1
_FEW_EPISODES = 100  # below this the interval can be wider than 20 points
_MOST_BLIND_EPISODES = 10_000


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """What `coinrun.evaluate` returns. docs/evaluation.md describes each field, as a key of the JSON file."""

    episodes: int
    solved: float
    solved_interval: tuple[float, float]
    mean_score: float
    mean_length: float
    endings: dict[str, int]
    distinct_levels: int
    seen_layouts: float | None
    solved_new_layouts: float | None
    reached_goal: float | None
    blind_solved: float
    checkpoint: str | None
    step: int | None
    provenance: dict[str, str]
    game: str
    split: str
    levels: str
    distribution: str
    differences: list[str]
    high_difficulty: bool
    options: str
    art: dict[str, str]
    greedy: bool
    seed: int
    per_episode: list[dict[str, Any]] = dataclasses.field(repr=False)
    format: int = JSON_FORMAT
    whole_level_set: bool = False
    knows_training_levels: bool = True

    def to_json(self) -> str:
        """As `enjoy --json` writes it."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return json.dumps({"format": self.format} | fields, indent=1) + "\n"

    def replay(self, index: int) -> RecordedEpisode:
        """That entry of `per_episode`, exactly, with its frames and actions as in a dataset."""
        options, episodes, actions = vars(self).get("_played", (None, None, ()))
        if not actions:
            raise SettingsError(f"only a result of evaluate with at most {MOST_REPLAYABLE:,} episodes can be replayed")
        index = whole_number("index", index, 0, self.episodes - 1)
        with contextlib.closing(Games(options, 1)) as game:
            return record(
                game, int(episodes.level_seeds[index]), int(episodes.noise_seeds[index]), list(actions[index])
            )


def summary(spec: EvaluationSpec, score: Score) -> dict[str, Any]:
    """The score's own summary, with the figures that need to know what was played."""
    seen = None
    if spec.levels.split != "train" and spec.training.are_known:
        seen = seen_layouts(spec.options, score.episodes["level_seed"], *spec.training.sets)
    levels = spec.options.level_set.seeds
    is_whole = not spec.settings.test_eval and levels is not None and len(score.episodes) >= len(levels)
    return score.summary(is_whole) | {
        "whole_level_set": is_whole,
        "seen_layouts": None if seen is None else float(seen.mean()),
        "solved_new_layouts": None if seen is None or seen.all() else Score(score.episodes[~seen]).solved,
        "reached_goal": score.missed_the_coin if spec.options.moves_every_coin else None,
    }


def evaluation_of(spec: EvaluationSpec, episodes: Episodes, score: Score) -> Evaluation:
    blind = blind_score(spec.options, Episodes(*(seeds[:_MOST_BLIND_EPISODES] for seeds in episodes)))
    figures = summary(spec, score)
    figures.update(solved_interval=tuple(figures["solved_interval"]), blind_solved=blind.solved)
    result = Evaluation(**figures, **spec.labels(), per_episode=score.rows())
    vars(result)["_played"] = spec.options, episodes, score.actions
    return result


def result_rows(result: Evaluation) -> dict[str, str]:
    low, high = result.solved_interval
    episodes = f"{result.episodes:,}"
    if result.distinct_levels < result.episodes:
        episodes += f", on {result.distinct_levels:,} levels"
    if result.episodes < _FEW_EPISODES:
        episodes += ", too few to mean much: raise --episodes"
    scope = ", for this fixed set of levels" if result.whole_level_set else ""
    rows = {
        "solved": f"{result.solved:.1%} (95% interval {low:.1%} to {high:.1%}{scope})",
        "blind": f"a player who never looks solves {result.blind_solved:.1%}",
    }
    if result.seen_layouts is not None:
        rows["layouts"] = f"{result.seen_layouts:.1%} of episodes have the layout of a training level"
    if result.solved_new_layouts is not None:
        rows["layouts"] += f"; it solves {result.solved_new_layouts:.1%} of the rest"
    if result.reached_goal is not None:
        rows["goal"] = f"in {result.reached_goal:.1%} of episodes it ran to the coin's usual place without the coin"
    return rows | {
        "episodes": episodes,
        "return": f"{result.mean_score:.2f} on average",
        "length": f"{result.mean_length:.1f} steps on average",
        "endings": ", ".join(f"{name} {number:,}" for name, number in result.endings.items()),
    }
