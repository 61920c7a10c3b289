"""The `coinrun` command."""

import re

import pytest

from tests.commands import refusal, run

COMMANDS = ["play", "enjoy", "inspect", "levels", "train", "report", "study", "collect", "export", "random-agent"]
SLOW_TO_LOAD = "tensorflow|keras|jax|mpi4py|matplotlib|pygame|imageio_ffmpeg|tensorboard|joblib|fsspec"


def test_alone_it_lists_its_commands():
    assert re.findall(r"^  (\S+)", run("coinrun").stdout, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_defaults_and_loads_nothing_slow(command):
    done = run("coinrun", command, "--help", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.replace("_", "-").startswith(f"usage: coinrun {command}")
    assert "(default:" in done.stdout
    assert re.search(r"\| +numpy\n", done.stderr)
    assert re.findall(rf"\| +({SLOW_TO_LOAD})\n", done.stderr) == []


def test_help_is_grouped():
    assert {"levels", "network", "PPO"} <= set(re.findall(r"^(\w+):$", run("coinrun", "help", "train").stdout, re.M))


def test_a_subcommand_does_what_its_module_does(tmp_path):
    run("coinrun", "levels", 3, "--out", tmp_path / "a.png")
    run("coinrun.levels", 3, "--out", tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


@pytest.mark.parametrize(("words", "cause"), [(["trian"], "no command 'trian'"), (["play", "--nope"], "--nope")])
def test_a_mistake_gets_one_line(words, cause):
    assert cause in refusal("coinrun", *words)
