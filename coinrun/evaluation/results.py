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
    """The result of `evaluate`. docs/evaluation.md explains how to read it.

    Attributes:
        episodes: The number of episodes that were played.
        solved: The fraction of episodes in which the level was solved.
        solved_interval: The 95% confidence interval of `solved`. It does not cover variation between training seeds.
        mean_score: The mean return.
        mean_length: The mean number of steps in an episode.
        endings: The number of episodes that ended in each way: `"coin"`, `"monster"`, `"lava"` and `"time"`.
        distinct_levels: The number of different levels that were played.
        seen_layouts: The fraction of episodes whose level has the same layout as a training level. It is None if that
            is unknown, or if the training levels themselves were played.
        solved_new_layouts: The fraction of the other episodes that were solved, or None.
        reached_goal: If every coin was moved, the fraction of episodes in which the player reached the coin's usual
            place without the coin. Otherwise it is None.
        blind_solved: The fraction of the same episodes, or of the first 10,000, that is solved by a baseline policy
            which ignores its observations.
        checkpoint: Where the agent was loaded from, or None for a function.
        step: The number of steps that the agent was trained for, or None if that is unknown.
        provenance: What made the agent, such as the version of CoinRun and the training command.
        game: The game that was played.
        split: `"train"` or `"test"`, or `"given"` if the levels are not known to be either.
        levels: A description of the level set that the levels were drawn from.
        distribution: `"same"` if the conditions were those of training, `"high"` if only the difficulty was higher, and
            otherwise `"other"`.
        differences: A list of the ways in which the conditions differed from those of training.
        high_difficulty: Whether only levels of the highest difficulty were played.
        options: The notable settings that differ from their defaults, written as flags.
        art: The `name` and `digest` of the art that the game was drawn with.
        greedy: Whether the agent took its most likely actions.
        seed: The seed of the evaluation.
        per_episode: A dict for each episode, with its `level_seed`, `return`, `length` and `ending`.
        format: The version of the JSON format.
        whole_level_set: Whether every level of a fixed set was played. If so, `solved_interval` covers only the
            randomness of play, since the levels are not a sample.
        knows_training_levels: Whether all the levels that the player was trained on are known.

    Example:
        import coinrun

        result = coinrun.evaluate(coinrun.pretrained("standard-symbolic"), episodes=4, time_limit=100)
        print(result.solved, result.blind_solved, result.endings)
        print(result.replay(0).actions)
    """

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
        """Returns the result as JSON text, in the format that `coinrun enjoy --json` writes."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return json.dumps({"format": self.format} | fields, indent=1) + "\n"

    def replay(self, index: int) -> RecordedEpisode:
        """Reproduces one of the episodes exactly. It works for evaluations of up to 100,000 episodes.

        Args:
            index: The episode's index in `per_episode`.

        Returns:
            A `RecordedEpisode`, with the frames, actions and rewards.
        """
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
