"""An agent's episodes, in a window or on video."""

import contextlib

from coinrun.agents.players import Decision, Player, ReplayingPlayer, softmax
from coinrun.cluster.communicator import Communicator
from coinrun.env.games import Games
from coinrun.env.screen import require_display
from coinrun.errors import SettingsError
from coinrun.evaluation.evaluator import MOST_REPLAYABLE
from coinrun.evaluation.selection import Choice, Episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.view.camera import Camera
from coinrun.view.panel import Readout
from coinrun.view.playback import Playback, VideoPlayback, WindowPlayback
from coinrun.view.rows import show_rows
from coinrun.view.video import Video


def watch(spec: EvaluationSpec, count: int, choice: Choice | None, side: int, url: str | None, has_panel: bool) -> None:
    """Shows `count` episodes, or those chosen among them. With a `url` it records them."""
    episodes = spec.episodes(count)
    camera = Camera(spec.options, spec.settings.is_high_res, bool(spec.settings.use_black_white))
    if url:
        with contextlib.closing(Video(url)) as video:
            _show(spec, *_prepared(spec, episodes, choice), VideoPlayback(camera, video, side, has_panel))
            video.save()
        return
    from coinrun.view.window import Window

    require_display("--video out.mp4 records the agent without one, and --test-eval scores it")
    prepared = _prepared(spec, episodes, choice)  # this takes seconds, in which a window would not respond
    with Window("CoinRun agent", side) as window:
        _show(spec, *prepared, WindowPlayback(camera, window))


def _prepared(spec: EvaluationSpec, episodes: Episodes, choice: Choice | None) -> tuple[Player, Episodes]:
    """To choose among episodes, all are played first."""
    show_rows(spec.header())
    player, count = spec.open_player(Communicator()), len(episodes.level_seeds)
    if not choice:
        return player, episodes
    if count > MOST_REPLAYABLE:
        raise SettingsError(f"--only and --episode choose among at most {MOST_REPLAYABLE:,} episodes")
    score = spec.evaluator(player, spec.settings.num_eval).score(episodes)
    indices = choice.among(score.episodes["ending"])
    print(f"of {count:,} episodes, showing {', '.join(map(str, indices))}", flush=True)
    return ReplayingPlayer(player, [score.actions[index] for index in indices]), episodes.only(indices)


def _show(spec: EvaluationSpec, player: Player, episodes: Episodes, playback: Playback) -> None:
    scale, is_normalised = spec.trained_settings.reward_scale, bool(spec.trained_settings.normalize_reward)

    def show(games: Games, decision: Decision) -> None:
        actions, logits, values = decision
        readout = None
        if logits is not None and values is not None:
            readout = Readout(softmax(logits)[0], int(actions[0]), float(values[0]) / scale, is_normalised)
        playback.show_step(games, readout)

    for step in spec.evaluator(player, 1).steps(episodes, show):
        if step.ended:
            playback.show_ending(step.games)
        if playback.is_closed:
            return
