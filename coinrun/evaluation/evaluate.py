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
    """Scores an agent, or a function from a batch of uint8 observations to their actions.

    A function with a parameter `starts` is told which observations begin an episode, so that it can clear its memory.

    `options` are those of the environments. If they name a level set it is played, and otherwise unseen levels are.
    With `split="test"`, a function's level set is the one that it was trained on, and levels outside it are played.
    `split="train"` plays an agent's own training levels.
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
