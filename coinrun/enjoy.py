"""Watch a trained agent play, record it with --video, or score it with --train-eval or --test-eval."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coinrun import _command
from coinrun.cluster.team import Team, join
from coinrun.errors import SettingsError
from coinrun.runs import storage
from coinrun.runs.flags import whole_number
from coinrun.runs.folder import find_checkpoint
from coinrun.runs.restoring import restored_settings
from coinrun.runs.settings import MAX_EPISODES, Settings, given_values, save_folder
from coinrun.view.outputs import VIDEO_FORMATS, file_format

if TYPE_CHECKING:
    from coinrun.evaluation.labels import Exam

_PRETRAINED = Path(__file__).parent / "nets" / "pretrained" / "sav_standard_0"
_SHOWN = ("files", "evaluation", "test_distribution", "levels", "looks and variants", "network", "hardware")
_VIDEO_EPISODES = 3
_WINDOW_EPISODES = 10_000  # more than anyone will sit through
_SIDES = range(128, 2049, 4)  # mp4 needs an even width, with the panel too


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    _check(settings, flags)
    from coinrun.evaluation.labels import Exam
    from coinrun.training.display import warn

    team = join()

    def load() -> Exam:
        name = str(_PRETRAINED) if flags.pretrained else settings.restore_id or ""
        checkpoint = find_checkpoint(name, save_folder(settings), warn)
        if flags.json:
            storage.require_writable(flags.json)
        return Exam(restored_settings(settings, checkpoint, warn), checkpoint, flags.greedy)

    if (settings.train_eval or settings.test_eval) and not flags.video:
        _score(team.on_root(load), flags, team)
    elif team.is_root:
        _watch(load(), flags, team)


def _parser() -> _command.Parser:
    parser = _command.Parser("enjoy", __doc__)
    group = parser.add_argument_group("what to do")
    group.add_argument("--pretrained", action="store_true", help="use the agent that comes with CoinRun")
    group.add_argument("--episodes", type=whole_number, metavar="N",
                       help=f"episodes in all (default: {_VIDEO_EPISODES} in a video, --num-eval x --rep per rank in "
                       "a score, and until it is closed in a window)")  # fmt: skip
    group.add_argument("--greedy", action="store_true", help="play the likeliest action, not a sampled one")
    group.add_argument("--json", metavar="FILE", help="write the score and each episode to this file")
    group = parser.add_argument_group("watching")
    group.add_argument("--video", metavar="FILE", help="record an .mp4 or .gif, with no window")
    group.add_argument("--size", type=whole_number, default=512, metavar="N",
                       help="height of the window or video, in pixels (default: %(default)s)")  # fmt: skip
    group.add_argument("--no-panel", action="store_true", help="record the game without the panel beside it")
    parser.add_settings(_SHOWN, accept_all=True)
    return parser


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    if bool(settings.restore_id) == flags.pretrained:
        raise SettingsError("name one agent to play: --restore-id RUN, or --pretrained")
    if settings.train_eval and settings.test_eval:
        raise SettingsError("--train-eval and --test-eval are two evaluations: run one at a time")
    if flags.json and not (settings.train_eval or settings.test_eval):
        raise SettingsError("--json holds a score, so it needs --train-eval or --test-eval")
    if flags.episodes is not None and "rep" in given_values(settings):
        raise SettingsError("--episodes and --rep both set the number of episodes: give only one of them")
    if flags.size not in _SIDES:
        raise SettingsError(f"--size must be a multiple of 4 from {_SIDES[0]} to {_SIDES[-1]}, not {flags.size}")
    if flags.video is not None:
        file_format(flags.video, VIDEO_FORMATS)
        if flags.json:
            raise SettingsError("--video records episodes and --json holds a score: run one at a time")


def _episode_count(flags: argparse.Namespace, usual: int) -> int:
    count = usual if flags.episodes is None else flags.episodes
    if not 1 <= count <= MAX_EPISODES:
        raise SettingsError(f"an evaluation has from 1 to {MAX_EPISODES:,} episodes, not {count:,}")
    return count


def _watch(exam: "Exam", flags: argparse.Namespace, team: Team) -> None:
    from coinrun.evaluation.playing import Evaluator
    from coinrun.nets.policy import open_policy
    from coinrun.training.display import show_rows
    from coinrun.view.camera import Camera
    from coinrun.view.video import Video
    from coinrun.view.watch import AtWindow, Audience, OnVideo

    settings = exam.settings
    episodes = exam.episodes(_episode_count(flags, _VIDEO_EPISODES if flags.video else _WINDOW_EPISODES))
    camera = Camera(exam.options, settings.is_high_res, bool(settings.use_black_white))

    def open_evaluator() -> Evaluator:
        show_rows(exam.header())
        return Evaluator(open_policy(settings, exam.checkpoint, team), settings, exam.options, 1, exam.greedy)

    def perform(evaluator: Evaluator, audience: Audience) -> None:
        for turn in evaluator.turns(episodes, audience.see_decision):
            if turn.outcome.ending[0]:
                audience.see_ending(turn.games)
            if audience.has_left:
                return

    if flags.video:
        with contextlib.closing(Video(flags.video)) as video:
            perform(open_evaluator(), OnVideo(camera, video, flags.size, not flags.no_panel))
            video.save()
    else:
        from coinrun.env.screen import require_display
        from coinrun.view.window import Window

        require_display("--video out.mp4 records the agent without one, and --test-eval scores it")
        evaluator = open_evaluator()  # this takes seconds, in which a window would not respond
        with Window("CoinRun agent", flags.size) as window:
            perform(evaluator, AtWindow(camera, window))


def _score(exam: "Exam", flags: argparse.Namespace, team: Team) -> None:
    from coinrun.evaluation.labels import result_rows
    from coinrun.evaluation.playing import Evaluator
    from coinrun.evaluation.scores import Score
    from coinrun.nets.policy import open_policy
    from coinrun.training.display import show_rows, warn

    settings = exam.settings
    count = _episode_count(flags, settings.num_eval * settings.rep * team.size)
    policy = open_policy(settings, exam.checkpoint, team)
    if team.is_root:
        show_rows(exam.header())
        if policy.uses_batch_statistics:
            warn(
                "this 2018 file has no running averages, so batch norm uses batch statistics "
                "and --num-eval affects the score"
            )
    score = Evaluator(policy, settings, exam.options, settings.num_eval, exam.greedy).score(exam.episodes(count), team)
    if not team.is_root or not score:
        return
    show_rows(result_rows(score))
    for rank in range(min(team.size, count)):  # scripts written for the 2018 release read these lines
        print("mean_score", Score(score.episodes[rank :: team.size]).mean_return)
    print("mpi_mean", [score.mean_return])
    if flags.json:
        storage.write(flags.json, exam.as_json(score))


if __name__ == "__main__":
    _command.run(main)
