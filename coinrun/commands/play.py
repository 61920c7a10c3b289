"""Play the game yourself, in a window that lists its keys. For one particular level, give its seed: --levels 7."""

import contextlib
from collections.abc import Sequence

from coinrun.commands.parser import Parser
from coinrun.env.games import Games
from coinrun.env.screen import require_display
from coinrun.settings.idle_flags import check_environment_flags, refuse_if_idle
from coinrun.settings.settings import (
    ENVIRONMENT_GROUPS,
    FLAGS,
    env_options,
    given_values,
    keywords_in,
    preset_values,
    training_options,
)
from coinrun.view.camera import Camera


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser("play", __doc__)
    parser.add_settings(ENVIRONMENT_GROUPS, accept_all=True)
    settings, _ = parser.parse(arguments)
    given = given_values(settings)
    idle = FLAGS.keys() - keywords_in(*ENVIRONMENT_GROUPS, "use_data_augmentation", "use_black_white")
    if preset_values(settings).keys() - idle:
        idle.remove("preset")
    refuse_if_idle(given, idle, "when you play")
    check_environment_flags(given, env_options(settings), is_seen=True)

    from coinrun.view.play import Play
    from coinrun.view.window import Window

    options = training_options(settings)
    require_display("to see the game without one, record an agent with `coinrun enjoy --pretrained --video out.mp4`")
    with contextlib.closing(Games(options, 1)) as games, Window("CoinRun") as window:
        if settings.seed is not None:
            games.seed(settings.seed)
        Play(games, Camera(options, full_resolution=True, is_grey=bool(settings.use_black_white))).run(window)
