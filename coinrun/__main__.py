"""The `coinrun` command, which hands its arguments to a subcommand."""

import importlib
import sys
from collections.abc import Sequence

from coinrun.commands.parser import run
from coinrun.errors import SettingsError
from coinrun.settings.release import release

_GROUPS = {
    "play and watch": {
        "play": "play the game yourself, in a window",
        "enjoy": "watch, record or score a trained agent",
        "inspect": "see why an agent fails, and edit levels, in the browser",
        "levels": "draw maps of whole levels",
    },
    "train and measure": {
        "train": "train an agent with PPO",
        "report": "plot the train and test curves of runs, with a table",
        "study": "compare methods or settings over seeds, on unseen levels",
    },
    "other tools": {
        "collect": "record a dataset of episodes",
        "export": "export an agent as a .keras or .onnx file",
        "random-agent": "play random actions, to check an installation",
    },
}
_MODULES = {name: f"coinrun.commands.{name}" for group in _GROUPS.values() for name in group}
_MODULES["random-agent"] = "coinrun.random_agent"  # a program of the 2018 interface


def main(arguments: Sequence[str] | None = None) -> None:
    run(lambda: _dispatch(*(sys.argv[1:] if arguments is None else arguments)))


def _dispatch(name: str = "--help", *arguments: str) -> None:
    if name == "help" and arguments:
        _dispatch(arguments[0], "--help")
    elif name in ("help", "-h", "--help"):
        print(_help())
    elif name == "--version":
        print("coinrun", release())
    elif name in _MODULES:
        importlib.import_module(_MODULES[name]).main(list(arguments))
    else:
        raise SettingsError(f"there is no command {name!r}; the commands are {', '.join(_MODULES)}")


def _help() -> str:
    lines = [
        "usage: coinrun COMMAND [flags]",
        "",
        "CoinRun, the benchmark of generalisation in reinforcement learning.",
    ]
    for title, commands in _GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<14}{purpose}" for name, purpose in commands.items())]
    return "\n".join(
        [*lines, "", "`coinrun COMMAND --help` lists a command's flags, and `coinrun --version` the release."]
    )


if __name__ == "__main__":
    main()
