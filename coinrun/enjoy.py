"""Watch a trained agent play, or score it with --train-eval or --test-eval."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coinrun import _command
from coinrun.errors import SettingsError
from coinrun.learn.team import Team, join
from coinrun.runs import storage
from coinrun.runs.flags import whole_number
from coinrun.runs.folder import find_checkpoint
from coinrun.runs.restoring import restored_settings
from coinrun.runs.settings import MAX_EPISODES, Settings, given_values, save_folder

if TYPE_CHECKING:
    from coinrun.learn.exam import Exam

_PRETRAINED = Path(__file__).parent / "learn" / "pretrained" / "sav_standard_0"
_SHOWN = ("files", "evaluation", "test_distribution", "levels", "looks and variants", "network", "hardware")


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    _check(settings, flags)
    from coinrun.learn.display import warn
    from coinrun.learn.exam import Exam

    team = join()

    def load() -> Exam:
        name = str(_PRETRAINED) if flags.pretrained else settings.restore_id or ""
        checkpoint = find_checkpoint(name, save_folder(settings), warn)
        return Exam(restored_settings(settings, checkpoint, warn), checkpoint, flags.greedy)

    _score(team.on_root(load), flags, team)


def _parser() -> _command.Parser:
    parser = _command.Parser("enjoy", __doc__)
    group = parser.add_argument_group("what to do")
    group.add_argument("--pretrained", action="store_true", help="use the agent that comes with CoinRun")
    group.add_argument("--episodes", type=whole_number, metavar="N",
                       help="episodes in all (default: --num-eval x --rep per rank)")  # fmt: skip
    group.add_argument("--greedy", action="store_true", help="play the likeliest action, not a sampled one")
    group.add_argument("--json", metavar="FILE", help="write the score and each episode to this file")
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


def _score(exam: "Exam", flags: argparse.Namespace, team: Team) -> None:
    from coinrun.learn.display import show_rows, warn
    from coinrun.learn.evaluation import Evaluator
    from coinrun.learn.exam import result_rows
    from coinrun.learn.policy import open_policy
    from coinrun.learn.scores import Score

    settings = exam.settings
    count = settings.num_eval * settings.rep * team.size if flags.episodes is None else flags.episodes
    if not 1 <= count <= MAX_EPISODES:
        raise SettingsError(f"an evaluation has from 1 to {MAX_EPISODES:,} episodes, not {count:,}")
    policy = open_policy(settings, exam.checkpoint, team)
    if team.is_root:
        show_rows(exam.header())
        if policy.uses_batch_statistics:
            warn(
                "this 2018 file has no running averages, so batch norm uses batch statistics and --num-eval affects the score"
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
