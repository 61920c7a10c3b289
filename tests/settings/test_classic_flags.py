import argparse
import io
import sys

import joblib
import numpy as np
import pytest

from coinrun import SettingsError, enjoy, interactive, train_agent
from coinrun.commands.parser import Parser
from coinrun.config import ConfigSingle
from coinrun.settings.classic_flags import SWITCHES, VALUES, spelled_out
from coinrun.storage.checkpoint import decode
from coinrun.storage.restoring import trained_settings


def parser_of_2018():
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    for keyword, (short, kind) in VALUES.items():
        parser.add_argument(short, "--" + keyword.replace("_", "-"), type=kind)
    for keyword, flag in SWITCHES.items():
        parser.add_argument(flag, dest=keyword, action="store_true")
    return parser


def prefixes_that_worked():
    """Each as a command line, with what argparse itself makes of it among the 2018 flags."""
    parser = parser_of_2018()
    lines = [[flag] for flag in SWITCHES.values()]
    for keyword, (short, _) in VALUES.items():
        lines += [[short, "1"], ["--" + keyword.replace("_", "-"), "1"]]
    for flag, *value in lines:
        for end in range(2, len(flag) + 1):
            try:
                yield [flag[:end], *value], vars(parser.parse_args([flag[:end], *value]))
            except SystemExit:
                continue


@pytest.mark.parametrize("command", [train_agent, enjoy, interactive])
def test_every_prefix_of_2018_means_what_it_meant(command, monkeypatch):
    def stop(parser, arguments):
        raise LookupError(parser)

    monkeypatch.setattr(Parser, "parse", stop)
    with pytest.raises(LookupError) as stopped:
        command.main([])
    (parser,) = stopped.value.args
    untyped = vars(parser.typed([]))
    worked = list(prefixes_that_worked())
    assert (["--l2", "1"], {"l2_weight": 1.0}) in worked
    for line, meant in worked:
        assert vars(parser.typed(line)) == untyped | meant, line
    own_flags = list(parser._option_string_actions)
    assert spelled_out(own_flags) == own_flags, "a new flag may not be a prefix of a 2018 one"


def test_a_program_takes_prefixes_and_a_negative_number_of_levels(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program", "--l2=0.5", "--arch", "nature", "--se", "3", "--num-l", "-1"])
    args = ConfigSingle().initialize_args(num_levels=5)
    assert (args.l2_weight, args.architecture, args.set_seed, args.num_levels) == (0.5, "nature", 3, 0)


def test_a_program_may_pass_loose_values():
    config = ConfigSingle()
    config.initialize_args(False, set_seed="8", num_levels="-1", gamma="0.9", use_lstm=np.True_, test=None, run_id="7")
    assert (config.SET_SEED, config.NUM_LEVELS, config.GAMMA, config.USE_LSTM) == (8, 0, 0.9, 1)
    assert (config.TEST, config.RUN_ID) == (False, "7")
    with pytest.raises(SettingsError, match="--set-seed must be a whole number, not 'eight'"):
        config.initialize_args(False, set_seed="eight")


def test_a_2018_checkpoint_of_minus_one_levels_is_unbounded():
    file = io.BytesIO()
    joblib.dump({"args": {"num_levels": -1}, "params": {"model": [np.ones(1)]}}, file)
    assert trained_settings(decode(file.getvalue(), "file")).num_levels == 0
