"""Watch a trained agent play, record it with --video, or score it with --train-eval or --test-eval."""

import argparse
import contextlib
import json
from collections.abc import Sequence

import numpy as np

from coinrun import _command
from coinrun.cluster.communicator import Communicator, join
from coinrun.env.games import Games
from coinrun.errors import SettingsError, warn
from coinrun.evaluation.choosing import add_choice_flags, chosen, episodes_needed
from coinrun.evaluation.evaluator import MOST_REPLAYABLE, Evaluator
from coinrun.evaluation.players import AgentPlayer, Decision, ReplayingPlayer
from coinrun.evaluation.results import evaluation_of, result_rows
from coinrun.evaluation.scores import Score
from coinrun.evaluation.scoring import USUAL_EPISODES, spec_of
from coinrun.evaluation.selection import Episodes
from coinrun.evaluation.skill_scores import EPISODES_PER_SKILL, score_skills, skill_rows
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.nets.agent import named_checkpoint, open_agent
from coinrun.ppo.returns import log_softmax
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import (
    OF_EVALUATION,
    check_environment_flags,
    check_evaluation_flags,
    refuse_if_idle,
    warn_if_idle,
)
from coinrun.settings.presets import PAPER_EPISODES
from coinrun.settings.settings import (
    COIN_PLACES,
    LEVEL_SET,
    MAX_EPISODES,
    Settings,
    env_options,
    given_values,
)
from coinrun.storage import files
from coinrun.storage.replacing import require_replaceable
from coinrun.training.agents import with_its_method
from coinrun.view.outputs import VIDEO_FORMATS, file_format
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
        checkpoint = named_checkpoint(settings)
        if flags.json:
            require_replaceable(flags.json, "score")
        if flags.video:
            require_replaceable(flags.video, file_format(flags.video, VIDEO_FORMATS))
        spec = spec_of(settings, checkpoint, flags.greedy)
        _check_idle_flags(spec, flags)
        return spec

    if flags.skills:
        _score_skills(comm.on_root(load), flags, comm)
    elif _is_scoring(settings, flags):
        _score(comm.on_root(load), flags, comm)
    elif comm.is_root:
        _watch(load(), flags, comm)


def _parser() -> _command.Parser:
    parser = _command.Parser("enjoy", __doc__)
    group = parser.add_argument_group("what to do")
    parser.add_pretrained()
    group.add_argument("--episodes", type=whole_number, metavar="N",
                       help=f"episodes in all (default: {_VIDEO_EPISODES} in a video, until it is closed in a "
                       f"window, and in a score {USUAL_EPISODES:,}, or {PAPER_EPISODES:,} with --preset paper, or "
                       "--num-eval x --rep per rank if either is given)")  # fmt: skip
    group.add_argument(
        "--skills",
        action="store_true",
        help=f"score it on each family of small levels, with {EPISODES_PER_SKILL} --episodes of each",
    )
    group.add_argument("--greedy", action="store_true", help="play the likeliest action, not a sampled one")
    group.add_argument("--json", metavar="FILE", help="write the score and each episode to this file")
    group = parser.add_argument_group("watching")
    add_choice_flags(group)
    group.add_argument("--video", metavar="FILE", help="record an .mp4 or .gif, with no window")
    group.add_argument("--size", type=whole_number, default=_USUAL_SIDE, metavar="N",
                       help="height of the window or video, in pixels (default: %(default)s)")  # fmt: skip
    group.add_argument("--no-panel", action="store_true", help="record the game without the panel beside it")
    parser.add_settings(OF_EVALUATION, accept_all=True, defaults=_command.AGENTS_DEFAULTS)
    return parser


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    if settings.train_eval and settings.test_eval:
        raise SettingsError("--train-eval and --test-eval are two evaluations: run one at a time")
    if flags.skills and (settings.train_eval or settings.test_eval or _is_watching(flags)):
        raise SettingsError(
            "--skills is an evaluation of its own, without --train-eval, --test-eval, --video or --only"
        )
    if flags.json and (flags.only or flags.episode):
        raise SettingsError("--only and --episode choose what to watch, and --json holds a score: run one at a time")
    if flags.json and not (settings.train_eval or settings.test_eval or flags.skills):
        raise SettingsError("--json holds a score, so it needs --train-eval, --test-eval or --skills")
    if flags.episodes is not None and "rep" in given_values(settings):
        raise SettingsError("--episodes and --rep both set the number of episodes: give only one of them")
    if flags.size not in _SIDES:
        raise SettingsError(f"--size must be a multiple of 4 from {_SIDES[0]} to {_SIDES[-1]}, not {flags.size}")
    if flags.video is not None:
        file_format(flags.video, VIDEO_FORMATS)
        if flags.json:
            raise SettingsError("--video records episodes and --json holds a score: run one at a time")


def _is_scoring(settings: Settings, flags: argparse.Namespace) -> bool:
    return (settings.train_eval or settings.test_eval or flags.skills) and not _is_watching(flags)


def _is_watching(flags: argparse.Namespace) -> bool:
    return bool(flags.video or flags.only or flags.episode)


def _check_idle_flags(spec: EvaluationSpec, flags: argparse.Namespace) -> None:
    given, settings = vars(flags), spec.settings
    check_evaluation_flags(given, settings, spec.trained_settings)
    check_environment_flags(given, env_options(settings), is_seen=not _is_scoring(settings, flags))
    if _is_scoring(settings, flags):
        warn_if_idle(given | {"size": flags.size != _USUAL_SIDE}, ["size", "is_high_res"], "on a score")
    elif not (flags.only or flags.episode):
        warn_if_idle(given, ["num_eval", "rep"], "on what is shown; --episodes sets how much")
    if flags.skills:
        of_seeds = [*LEVEL_SET, *COIN_PLACES, "high_difficulty", "num_eval", "rep"]
        refuse_if_idle(given, of_seeds, "on --skills, which has its own levels")
    if not flags.video:
        warn_if_idle(given, ["no_panel"], "without --video")


def _episode_count(flags: argparse.Namespace, usual: int) -> int:
    count = usual if flags.episodes is None else flags.episodes
    if not 1 <= count <= MAX_EPISODES:
        raise SettingsError(f"an evaluation has from 1 to {MAX_EPISODES:,} episodes, not {count:,}")
    return count


def _open_player(spec: EvaluationSpec, comm: Communicator) -> AgentPlayer:
    assert spec.checkpoint
    return AgentPlayer(
        with_its_method(open_agent(spec.settings, spec.checkpoint, comm), spec.settings.method), spec.greedy
    )


def _watch(spec: EvaluationSpec, flags: argparse.Namespace, comm: Communicator) -> None:
    from coinrun.view.camera import Camera
    from coinrun.view.panel import Decision as Shown
    from coinrun.view.video import Video
    from coinrun.view.watch import AtWindow, Audience, OnVideo

    settings, trained = spec.settings, spec.trained_settings
    if flags.only or flags.episode:
        count = _episode_count(flags, episodes_needed(flags, settings.num_eval * settings.rep))
    else:
        count = _episode_count(flags, _VIDEO_EPISODES if flags.video else _WINDOW_EPISODES)
    episodes = spec.episodes(count)
    camera = Camera(spec.options, settings.is_high_res, bool(settings.use_black_white))

    def open_evaluator() -> tuple[Evaluator, Episodes]:
        show_rows(spec.header())
        player = _open_player(spec, comm)
        if not (flags.only or flags.episode):
            return Evaluator(player, spec.options, 1, settings), episodes
        if count > MOST_REPLAYABLE:
            raise SettingsError(f"--only and --episode choose among at most {MOST_REPLAYABLE:,} episodes")
        score = Evaluator(player, spec.options, settings.num_eval, settings).score(episodes, Communicator())
        assert score
        indices = chosen(flags, score.episodes["ending"])
        print(f"of {count:,} episodes, showing {', '.join(map(str, indices))}", flush=True)
        replaying = ReplayingPlayer(player, [score.actions[index] for index in indices])
        return Evaluator(replaying, spec.options, 1, settings), episodes.only(indices)

    def perform(evaluator: Evaluator, episodes: Episodes, audience: Audience) -> None:
        def show(games: Games, decision: Decision) -> None:
            assert decision.logits is not None and decision.values is not None
            chances, value = np.exp(log_softmax(decision.logits[0])), float(decision.values[0]) / trained.reward_scale
            audience.see_decision(
                games, Shown(chances, int(decision.actions[0]), value, bool(trained.normalize_reward))
            )

        for turn in evaluator.turns(episodes, show):
            if turn.outcome.ending[0]:
                audience.see_ending(turn.games)
            if audience.has_left:
                return

    if flags.video:
        with contextlib.closing(Video(flags.video)) as video:
            perform(*open_evaluator(), OnVideo(camera, video, flags.size, not flags.no_panel))
            video.save()
    else:
        from coinrun.env.screen import require_display
        from coinrun.view.window import Window

        require_display("--video out.mp4 records the agent without one, and --test-eval scores it")
        opened = open_evaluator()  # this takes seconds, in which a window would not respond
        with Window("CoinRun agent", flags.size) as window:
            perform(*opened, AtWindow(camera, window))


def _score_skills(spec: EvaluationSpec, flags: argparse.Namespace, comm: Communicator) -> None:
    count = _episode_count(flags, EPISODES_PER_SKILL)
    scores = score_skills(spec, _open_player(spec, comm), count, comm)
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
    count = _episode_count(flags, _usual_count(settings, flags, comm.size))
    episodes = spec.episodes(count)
    player = _open_player(spec, comm)
    if comm.is_root:
        show_rows(spec.header())
        if player.needs_full_batch:
            warn(
                "this 2018 file has no running averages, so batch norm uses batch statistics "
                "and --num-eval affects the score"
            )
    num_envs = settings.num_eval if "num_eval" in flags or player.needs_full_batch else player.efficient_batch
    score = Evaluator(player, spec.options, num_envs, settings).score(episodes, comm)
    if not comm.is_root or not score:
        return
    result = evaluation_of(spec, episodes, score)
    show_rows(result_rows(result))
    for rank in range(min(comm.size, count)):  # scripts written for the 2018 release read these lines
        print("mean_score", Score(score.episodes[rank :: comm.size]).mean_return)
    print("mpi_mean", [score.mean_return])
    if flags.json:
        files.write(flags.json, result.to_json().encode())


if __name__ == "__main__":
    _command.run(main)
