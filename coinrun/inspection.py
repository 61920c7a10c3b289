"""Look at an agent's episodes in the browser, and ask what if. With no agent, it is the level editor."""

import argparse
import contextlib
import os
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import PurePath

from coinrun import _command
from coinrun.cluster.communicator import Communicator
from coinrun.errors import CoinRunError, SettingsError
from coinrun.evaluation.choosing import add_choice_flags, chosen, episodes_needed
from coinrun.evaluation.scoring import spec_of
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.inspector.editor import Editor
from coinrun.inspector.episodes import Inspection
from coinrun.inspector.shared import SHARED_EPISODES, shared_page
from coinrun.inspector.traces import Seat
from coinrun.nets.agent import named_checkpoint, open_agent
from coinrun.settings.catalogue import PRETRAINED, pretrained_path
from coinrun.settings.flags import whole_number
from coinrun.settings.idle_flags import (
    OF_EVALUATION,
    check_environment_flags,
    check_evaluation_flags,
    refuse_if_idle,
    warn_if_idle,
)
from coinrun.settings.settings import ENVIRONMENT_GROUPS, FLAGS, Settings, env_options, given_values
from coinrun.storage import files
from coinrun.training.agents import with_its_method
from coinrun.view.outputs import file_format

_USUAL_EPISODES, _MOST_EPISODES = 200, 10_000


def main(arguments: Sequence[str] | None = None) -> None:
    settings, flags = _parser().parse(arguments)
    _check(settings, flags)
    specs = _specs(settings, flags) if settings.restore_id else []
    usual = specs[0].settings.num_eval * settings.rep if "rep" in given_values(settings) else _USUAL_EPISODES
    count = episodes_needed(flags, usual) if specs else 0
    if specs and not 1 <= count <= _MOST_EPISODES:
        raise SettingsError(f"the page holds from 1 to {_MOST_EPISODES:,} episodes, not {count:,}")
    inspection = Inspection(specs[0] if specs else None, count)
    if flags.out:
        files.require_writable(flags.out)
        indices = chosen(flags, inspection.run(list(map(_seat, specs))))
        html, holds = shared_page(inspection, indices, flags.only, are_named=bool(flags.episode))
        files.write(flags.out, html.encode())
        print(f"wrote {flags.out}, with {holds}")
    else:
        _serve(inspection, Editor(inspection, specs[0].options if specs else env_options(settings)), specs, flags)


def _parser() -> _command.Parser:
    parser = _command.Parser("inspect", __doc__)
    parser.add_pretrained()
    add = (group := parser.add_argument_group("the page")).add_argument
    # fmt: off
    add("--episodes", type=whole_number, metavar="N", help=f"episodes to play (default: {_USUAL_EPISODES})")
    add("--greedy", action="store_true", help="play the likeliest action, not a sampled one")
    add("--beside", metavar="AGENT", help="a second agent: a run, a checkpoint, or one that comes with CoinRun")
    add("--port", type=whole_number, metavar="N", help="to listen on, as for an SSH tunnel (default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--out", metavar="FILE", help=f"write up to {SHARED_EPISODES} episodes, or those of --episode, as one .html")
    # fmt: on
    add_choice_flags(group)
    parser.add_settings(OF_EVALUATION, accept_all=True, defaults=_command.AGENTS_DEFAULTS)
    return parser


def _check(settings: Settings, flags: argparse.Namespace) -> None:
    given = vars(flags)
    if settings.train_eval and settings.test_eval:
        raise SettingsError("--train-eval and --test-eval are two evaluations: run one at a time")
    if flags.episodes is not None and "rep" in given:
        raise SettingsError("--episodes and --rep both set the number of episodes: give only one of them")
    if flags.port is not None and not 1 <= flags.port < 2**16:
        raise SettingsError(f"--port must be from 1 to 65,535, not {flags.port}")
    if flags.out:
        file_format(flags.out, ["html"])
        warn_if_idle(given, ["port", "no_browser"], "with --out")
    elif flags.only or flags.episode:
        raise SettingsError("--only and --episode choose what --out writes; the page has filters of its own")
    warn_if_idle(given, ["is_high_res"], "on the page, which shows both views")
    if not settings.restore_id:
        for name in filter(given.get, ("episodes", "greedy", "beside", "out")):
            raise SettingsError(f"--{name} needs an agent: --restore-id RUN, or --pretrained")
        refuse_if_idle(
            given,
            [key for key, flag in FLAGS.items() if flag.group not in ENVIRONMENT_GROUPS or key == "seed"],
            "without an agent",
        )


def _specs(settings: Settings, flags: argparse.Namespace) -> list[EvaluationSpec]:
    first = spec_of(settings, named_checkpoint(settings), flags.greedy)
    check_evaluation_flags(vars(flags), first.settings, first.trained_settings)
    check_environment_flags(vars(flags), env_options(first.settings), is_seen=True)
    if not flags.beside:
        return [first]
    name = str(pretrained_path(flags.beside)) if flags.beside in PRETRAINED else flags.beside
    shared = {
        key: value
        for key, value in given_values(settings).items()
        if FLAGS[key].group == "hardware" or key in ("save_dir", "art", "looks")
    }
    other = Settings(**shared, restore_id=name, game_type=first.settings.game_type)
    return [first, spec_of(other, named_checkpoint(other), flags.greedy)]


def _seat(spec: EvaluationSpec) -> Seat:
    assert spec.checkpoint
    agent = with_its_method(open_agent(spec.settings, spec.checkpoint, Communicator()), spec.settings.method)
    return Seat(PurePath(spec.checkpoint.source).name.removeprefix("sav_").removesuffix("_0"), agent, spec)


def _serve(inspection: Inspection, editor: Editor, specs: list[EvaluationSpec], flags: argparse.Namespace) -> None:
    from coinrun.inspector.server import open_server

    server, address = open_server(inspection, editor, flags.port or 0)
    serving = threading.Thread(target=server.serve_forever, daemon=True)
    serving.start()
    print(f"open {address}\nCtrl-C ends it", flush=True)
    if not flags.no_browser:
        threading.Thread(target=_open_browser, args=[address], daemon=True).start()
    with contextlib.ExitStack() as stack:
        stack.callback(server.shutdown)
        try:
            if specs:
                inspection.run(list(map(_seat, specs)))
        except CoinRunError as error:
            inspection.failure = str(error)
            serving.join(timeout=2)  # for the page to ask once more
            raise
        serving.join()


def _open_browser(address: str) -> None:
    """Without a display, Python would start a text browser in the terminal."""
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(address)


if __name__ == "__main__":
    _command.run(main)
