"""Replay an agent's episodes in the browser, and try it on edited levels. With no agent, open the level editor."""

import argparse
from collections.abc import Sequence

from coinrun import files
from coinrun.agents.loading import named_checkpoint
from coinrun.commands.episode_flags import add_episode_flags, check_episode_flags, episode_count, named_spec
from coinrun.commands.parser import Parser
from coinrun.errors import SettingsError
from coinrun.evaluation.selection import Choice
from coinrun.evaluation.spec import EvaluationSpec, spec_of
from coinrun.files.replacing import file_format, require_replaceable
from coinrun.inspector.editor import Editor
from coinrun.inspector.episodes import Inspection
from coinrun.inspector.shared import SHARED_EPISODES, shared_page
from coinrun.inspector.traces import InspectedPlayer
from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import (
    check_environment_flags,
    refuse_if_idle,
    warn_if_idle,
)
from coinrun.settings.settings import ENVIRONMENT_GROUPS, FLAGS, Settings, env_options, given_values, keywords_in

_USUAL_EPISODES, _MOST_EPISODES = 200, 10_000


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    _check(settings, flags)
    specs = _specs(settings, flags) if settings.restore_id or flags.player else []
    usual = specs[0].settings.num_eval * settings.rep if "rep" in given_values(settings) else _USUAL_EPISODES
    count = episode_count(flags, usual, _MOST_EPISODES, "the page") if specs else 0
    inspection = Inspection(specs[0] if specs else None, count)
    if flags.out:
        require_replaceable(flags.out, "html")
        choice = Choice(flags.only, flags.episode)
        html, holds = shared_page(inspection, choice, inspection.run(list(map(InspectedPlayer.of, specs))))
        files.write(flags.out, html.encode())
        print(f"wrote {flags.out}, with {holds}")
    else:
        from coinrun.inspector.server import serve  # which loads Flask

        editor = Editor(inspection, specs[0].options if specs else env_options(settings))
        serve(inspection, editor, specs, flags.port or 0, opens_browser=not flags.no_browser)


def _parser() -> Parser:
    parser = Parser("inspect", __doc__)
    add = parser.add_argument_group("the page").add_argument
    add("--beside", metavar="AGENT", help="a second agent to compare: a run id, a checkpoint or a pretrained agent")
    add(
        "--port",
        type=whole_number,
        metavar="N",
        help="port to listen on, such as for an SSH tunnel (default: any free port)",
    )
    add("--no-browser", action="store_true", help="print the page's address without opening a browser")
    add(
        "--out",
        metavar="FILE",
        help=f"instead of serving the page, write one .html file that opens offline, with up to {SHARED_EPISODES} "
        "episodes or those of --episode",
    )
    add_episode_flags(parser, str(_USUAL_EPISODES))
    return parser


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    given = vars(flags)
    check_episode_flags(settings, flags)
    if flags.port is not None and not 1 <= flags.port < 2**16:
        raise SettingsError(f"--port must be from 1 to 65,535, not {flags.port}")
    if flags.out:
        file_format(flags.out, ["html"])
        warn_if_idle(given, ["port", "no_browser"], "with --out")
    elif flags.only or flags.episode:
        raise SettingsError("--only and --episode choose what --out writes; the page has filters of its own")
    warn_if_idle(given, ["is_high_res"], "on the page, which shows both views")
    if not (settings.restore_id or flags.player):
        for name in filter(given.get, ("episodes", "greedy", "beside", "out")):
            raise SettingsError(f"--{name} needs an agent: --restore-id RUN, --pretrained or --player")
        refuse_if_idle(given, FLAGS.keys() - keywords_in(*ENVIRONMENT_GROUPS) | {"seed"}, "without an agent")


def _specs(settings: Settings, flags: argparse.Namespace) -> list[EvaluationSpec]:
    first = named_spec(settings, flags)
    check_environment_flags(vars(flags), env_options(first.settings), is_seen=True)
    if not flags.beside:
        return [first]
    name = str(pretrained_path(flags.beside)) if flags.beside in PRETRAINED else flags.beside
    keywords = keywords_in("hardware", "save_dir", "art", "looks")
    shared = {keyword: value for keyword, value in given_values(settings).items() if keyword in keywords}
    other = Settings(**shared, restore_id=name, game_type=first.settings.game_type)
    return [first, spec_of(other, named_checkpoint(other), flags.greedy)]
