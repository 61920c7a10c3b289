"""What `enjoy` and `inspect` share: the flags that name an agent's evaluation, and choose among its episodes."""

import argparse

from coinrun.agents.loading import named_checkpoint
from coinrun.commands.parser import Parser
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import KINDS_OF_ENDING
from coinrun.evaluation.spec import EvaluationSpec, spec_of, spec_of_function
from coinrun.settings.flags import Kept, whole_number
from coinrun.settings.idle_flags import OF_EVALUATION, check_evaluation_flags, check_function_flags
from coinrun.settings.settings import FLAGS, MAX_EPISODES, Settings

_AGENTS_DEFAULTS = {keyword: "the agent's own" for keyword, flag in FLAGS.items() if flag.kept >= Kept.WITH_THE_AGENT}


def add_episode_flags(parser: Parser, usual_count: str) -> None:
    parser.add_pretrained()
    add = parser.add_argument_group("the episodes").add_argument
    add("--player", metavar="MODULE:FUNCTION", help="play your own policy function instead of a trained agent")
    add("--episodes", type=whole_number, metavar="N", help=f"number of episodes to play (default: {usual_count})")
    add("--greedy", action="store_true", help="take the agent's most likely action instead of sampling one")
    add("--only", choices=KINDS_OF_ENDING, help="show only the episodes that ended in this way")
    add(
        "--episode",
        type=whole_number,
        nargs="+",
        default=(),
        metavar="K",
        help="show only the episodes with these indices, counting from 0",
    )
    parser.add_settings(OF_EVALUATION, accept_all=True, defaults=_AGENTS_DEFAULTS)


def check_episode_flags(settings: Settings, flags: argparse.Namespace) -> None:
    if settings.train_eval and settings.test_eval:
        raise SettingsError("--train-eval and --test-eval are two evaluations: run one at a time")
    if flags.only and flags.episode:
        raise SettingsError("--only and --episode both choose the episodes: give only one of them")
    if flags.episodes is not None and "rep" in flags:
        raise SettingsError("--episodes and --rep both set the number of episodes: give only one of them")


def named_spec(settings: Settings, flags: argparse.Namespace) -> EvaluationSpec:
    """Of the agent or the function that the flags name."""
    if bool(flags.player) == bool(settings.restore_id):
        raise SettingsError("name one agent: --restore-id RUN, --pretrained, or --player module:function")
    if not flags.player:
        spec = spec_of(settings, named_checkpoint(settings), flags.greedy)
        check_evaluation_flags(vars(flags), spec.settings, spec.trained_settings)
        return spec
    if flags.greedy:
        raise SettingsError("--greedy is for an agent: a function chooses its own actions")
    check_function_flags(vars(flags), settings)
    return spec_of_function(settings, flags.player)


def episode_count(
    flags: argparse.Namespace, usual: int, most: int = MAX_EPISODES, holder: str = "an evaluation"
) -> int:
    """It is raised to reach those of --episode, as an episode's index does not depend on how many follow it."""
    count = max([usual, *(index + 1 for index in flags.episode)]) if flags.episodes is None else flags.episodes
    if not 1 <= count <= most:
        raise SettingsError(f"{holder} holds from 1 to {most:,} episodes, not {count:,}")
    if wrong := [index for index in flags.episode if not 0 <= index < count]:
        raise SettingsError(f"--episode must be from 0 to {count - 1:,}, not {wrong[0]:,}")
    return count
