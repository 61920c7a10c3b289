"""Watch a trained agent play, record it with --video, or score it with --train-eval or --test-eval."""

import argparse
import json
from collections.abc import Sequence

from coinrun import files
from coinrun.cluster.communicator import Communicator, join
from coinrun.commands.episode_flags import add_episode_flags, check_episode_flags, episode_count, named_spec
from coinrun.commands.parser import Parser
from coinrun.errors import SettingsError, warn
from coinrun.evaluation.evaluate import USUAL_EPISODES
from coinrun.evaluation.results import evaluation_of, result_rows
from coinrun.evaluation.scores import Score
from coinrun.evaluation.selection import Choice
from coinrun.evaluation.skill_scores import EPISODES_PER_SKILL, score_skills, skill_rows
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.evaluation.watching import watch
from coinrun.files.replacing import VIDEO_FORMATS, file_format, require_replaceable
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import (
    check_environment_flags,
    refuse_if_idle,
    warn_if_idle,
)
from coinrun.settings.presets import PAPER_EPISODES
from coinrun.settings.settings import (
    COIN_PLACES,
    LEVEL_SET,
    Settings,
    env_options,
)
from coinrun.view.rows import show_rows

_VIDEO_EPISODES = 3
_WINDOW_EPISODES = 10_000  # more than anyone will sit through
_USUAL_SIDE = 512
_SIDES = range(128, 2049, 4)  # mp4 needs an even width, with the panel too


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    _check(settings, flags)
    comm = join()

    def load() -> EvaluationSpec:
        spec = named_spec(settings, flags)
        if flags.json:
            require_replaceable(flags.json, "score")
        if flags.video:
            require_replaceable(flags.video, "video")
        _check_idle_flags(spec, flags)
        return spec

    if flags.skills:
        _score_skills(comm.on_root(load), flags, comm)
    elif _is_scoring(settings, flags):
        _score(comm.on_root(load), flags, comm)
    elif comm.is_root:
        _watch(load(), flags)


def _parser() -> Parser:
    parser = Parser("enjoy", __doc__)
    add = parser.add_argument_group("what to do").add_argument
    # fmt: off
    add("--skills", action="store_true",
        help="score the agent on families of small levels that each test one skill, such as jumping a saw; "
        f"--episodes then counts for each family (default: {EPISODES_PER_SKILL})")
    add("--json", metavar="FILE", help="write the score and each episode's result to this JSON file")
    add("--video", metavar="FILE", help="record an .mp4 or .gif file instead of opening a window")
    add("--size", type=whole_number, default=_USUAL_SIDE, metavar="N",
        help="height of the window or video, in pixels (default: %(default)s)")
    add("--no-panel", action="store_true", help="leave the panel of action probabilities and value out of the video")
    # fmt: on
    add_episode_flags(
        parser,
        f"{_VIDEO_EPISODES} for a video; a window plays until you close it; a score uses {USUAL_EPISODES:,}, or "
        f"{PAPER_EPISODES:,} with --preset paper, or --num-eval x --rep in each process if either is given",
    )
    return parser


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    check_episode_flags(settings, flags)
    if flags.skills and (settings.train_eval or settings.test_eval or _is_watching(flags)):
        raise SettingsError(
            "--skills is an evaluation of its own, so leave out --train-eval, --test-eval, --video and --only"
        )
    if flags.json and (flags.only or flags.episode):
        raise SettingsError(
            "--only and --episode choose what to watch, and --json saves a score: use them in separate commands"
        )
    if flags.json and not (settings.train_eval or settings.test_eval or flags.skills):
        raise SettingsError("--json saves a score, so it needs --train-eval, --test-eval or --skills")
    if flags.size not in _SIDES:
        raise SettingsError(f"--size must be a multiple of 4 from {_SIDES[0]} to {_SIDES[-1]}, not {flags.size}")
    if flags.video is not None:
        file_format(flags.video, VIDEO_FORMATS)
        if flags.json:
            raise SettingsError("--video records episodes and --json saves a score: use them in separate commands")


def _is_scoring(settings: Settings, flags: argparse.Namespace) -> bool:
    return (settings.train_eval or settings.test_eval or flags.skills) and not _is_watching(flags)


def _is_watching(flags: argparse.Namespace) -> bool:
    return bool(flags.video or flags.only or flags.episode)


def _check_idle_flags(spec: EvaluationSpec, flags: argparse.Namespace) -> None:
    given, settings = vars(flags), spec.settings
    check_environment_flags(given, env_options(settings), is_seen=not _is_scoring(settings, flags))
    if _is_scoring(settings, flags):
        warn_if_idle(given | {"size": flags.size != _USUAL_SIDE}, ["size", "is_high_res"], "on a score")
    elif not (flags.only or flags.episode):
        warn_if_idle(given, ["num_eval", "rep"], "on a window or a video; --episodes sets how many episodes are shown")
    if flags.skills:
        of_seeds = [*LEVEL_SET, *COIN_PLACES, "high_difficulty", "num_eval", "rep"]
        refuse_if_idle(given, of_seeds, "on --skills, which has its own levels")
    if not flags.video:
        warn_if_idle(given, ["no_panel"], "without --video")


def _watch(spec: EvaluationSpec, flags: argparse.Namespace) -> None:
    choice = Choice(flags.only, flags.episode) if flags.only or flags.episode else None
    usual = _VIDEO_EPISODES if flags.video else _WINDOW_EPISODES
    count = episode_count(flags, spec.settings.num_eval * spec.settings.rep if choice else usual)
    watch(spec, count, choice, flags.size, flags.video, has_panel=not flags.no_panel)


def _score_skills(spec: EvaluationSpec, flags: argparse.Namespace, comm: Communicator) -> None:
    count = episode_count(flags, EPISODES_PER_SKILL)
    scores = score_skills(spec, spec.open_player(comm), count, comm)
    if comm.is_root:
        show_rows(spec.header() | {"levels": f"the skills suite, {count:,} episodes of each family"})
        show_rows(skill_rows(scores))
        if flags.json:
            files.write(flags.json, (json.dumps(scores, indent=1) + "\n").encode())


def _usual_count(settings: Settings, flags: argparse.Namespace, ranks: int) -> int:
    """It goes by what was typed, since the agent's own preset and --num-eval are no request for a number."""
    if vars(flags).get("preset") == "paper" and "rep" not in flags:
        return PAPER_EPISODES
    return settings.num_eval * settings.rep * ranks if "num_eval" in flags or "rep" in flags else USUAL_EPISODES


def _score(spec: EvaluationSpec, flags: argparse.Namespace, comm: Communicator) -> None:
    settings = spec.settings
    count = episode_count(flags, _usual_count(settings, flags, comm.size))
    episodes = spec.episodes(count)
    player = spec.open_player(comm)
    if comm.is_root:
        show_rows(spec.header())
        if player.needs_full_batch:
            warn(
                "this 2018 file has no running averages, so batch norm uses batch statistics "
                "and --num-eval affects the score"
            )
    num_envs = settings.num_eval if "num_eval" in flags or player.needs_full_batch else player.efficient_batch
    score = spec.evaluator(player, num_envs).score(episodes, comm)
    if not comm.is_root:
        return
    result = evaluation_of(spec, episodes, score)
    show_rows(result_rows(result))
    for rank in range(min(comm.size, count)):  # scripts written for the 2018 release read these lines
        print("mean_score", Score(score.episodes[rank :: comm.size]).mean_return)
    print("mpi_mean", [score.mean_return])
    if flags.json:
        files.write(flags.json, result.to_json().encode())
