"""Scoring any player from Python, on the episodes that `enjoy` would play."""

from collections.abc import Callable
from typing import Any

from coinrun.agents.agent import Agent
from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.players import AgentPlayer
from coinrun.env.checks import brief, one_of, switch, whole_number
from coinrun.env.games import MAX_ENVS
from coinrun.env.levels.level_sets import LevelSet
from coinrun.errors import SettingsError
from coinrun.evaluation.results import Evaluation, evaluation_of
from coinrun.evaluation.spec import EvaluationSpec, spec_of
from coinrun.settings.flags import Kept
from coinrun.settings.settings import (
    ENVIRONMENT_GROUPS,
    FLAGS,
    MAX_EPISODES,
    Settings,
    env_options,
    keywords_in,
    with_game_of_levels,
)

USUAL_EPISODES = 1000  # which put the 95% interval within about 3 points either way
_OPTIONS = keywords_in(*ENVIRONMENT_GROUPS, "frame_stack", "use_black_white", "test_distribution")


def evaluate(
    player: Agent | Callable[..., Any],
    *,
    episodes: int = USUAL_EPISODES,
    seed: int = 0,
    split: str | None = None,
    greedy: bool = False,
    num_envs: int | None = None,
    **options: Any,
) -> Evaluation:
    """Scores an agent, or a policy function of your own, by playing whole episodes.

    A policy function takes a batch of uint8 observations and returns an action for each. It may instead return the
    tuple `(actions, probabilities, values)`, which lets `coinrun inspect` and `coinrun enjoy` show the last two.

    A recurrent policy can ask for more by having parameters with these names. `starts` is a boolean array that is true
    where an observation is the first of its episode, so that the policy can clear its state there. `last_actions` holds
    the actions that were played on the previous step. Each environment keeps its row of the batch throughout an
    evaluation. The batch size can change between evaluations, and all of `starts` are true when it does.

    Args:
        player: An `Agent` or a policy function.
        episodes: The number of episodes to play.
        seed: Chooses the levels, and an agent's random actions.
        split: Which levels to play. With None, it plays the level set that `options` name, or unseen levels if they
            name none. `"test"` plays levels outside the training set, and `"train"` plays the training set. An agent
            knows its own training set; for a function, describe it with `options` such as `num_levels`.
        greedy: If True, an agent takes its most likely action instead of sampling one.
        num_envs: The number of episodes to play in parallel, or None for an efficient number.
        **options: The environments' options for levels, looks and rules, such as `game`, `num_levels` and `time_limit`,
            but not `cutout`. An agent's own settings are the defaults. `frame_stack`, `use_black_white` and
            `test_distribution` work as in `Settings`, except that the last is `"same"` by default.

    Returns:
        An `Evaluation`.

    Example:
        import numpy as np

        import coinrun


        def run_right(observations):
            return np.ones(len(observations), int)


        result = coinrun.evaluate(run_right, episodes=10, split="test", num_levels=500, time_limit=50)
        print(result.solved, result.solved_interval)
    """
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    keywords = _as_settings(options)
    if isinstance(player, Agent):
        keywords.setdefault("game_type", player.settings.game_type)
    keywords.setdefault("test_distribution", "same")
    settings = Settings(**with_game_of_levels(keywords), seed=seed)
    names_levels = split is None and env_options(settings).level_set != LevelSet()
    unseen = one_of("split", split, ("train", "test")) == "test" if split is not None else not names_levels
    if not unseen and settings.test_distribution == "high":
        raise SettingsError(
            "test_distribution applies only to unseen levels; to make another level set hard, pass high_difficulty=True"
        )
    settings = settings.replace(test_eval=unseen, train_eval=not unseen)

    playing: AgentPlayer | FunctionPlayer
    if isinstance(player, Agent):
        playing = AgentPlayer(player, switch("greedy", greedy))
        spec = spec_of(settings, playing.checkpoint, bool(greedy))
    elif not callable(player):
        raise SettingsError(f"the player must be a coinrun.Agent or a function of observations, not {brief(player)}")
    elif greedy:
        raise SettingsError("greedy is for an agent: a function chooses its own actions")
    else:
        spec = EvaluationSpec(settings, None, names_levels=names_levels)
        playing = FunctionPlayer(player, spec.options.num_actions)

    batch = playing.efficient_batch if num_envs is None else whole_number("num_envs", num_envs, 1, MAX_ENVS)
    chosen = spec.episodes(count)
    return evaluation_of(spec, chosen, spec.evaluator(playing, batch).score(chosen))


def _as_settings(options: dict[str, Any]) -> dict[str, Any]:
    keywords = dict(options)
    if "game" in keywords:
        keywords["game_type"] = keywords.pop("game")
    if (paints := keywords.pop("paint_velocity", None)) is not None:
        keywords["paint_vel_info"] = int(switch("paint_velocity", paints))
    if unknown := sorted(keywords.keys() - set(_OPTIONS)):
        known = [name for name in _OPTIONS if FLAGS[name].kept != Kept.FOR_THE_RUN or name == "test_distribution"]
        raise SettingsError(f"evaluate has no option {unknown[0]!r}; the options are {', '.join(known)}")
    return keywords
