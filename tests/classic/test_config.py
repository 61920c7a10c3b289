import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import main_utils, setup_utils
from coinrun.config import Config
from coinrun.runs.checkpoint import Checkpoint, write_checkpoint
from tests.classic.programs import run_program


def save_run(name, **args):
    write_checkpoint(f"saved_models/sav_{name}_0", Checkpoint(args | {"game_type": "maze"}, [np.zeros(1, np.float32)]))


def test_the_command_line_wins_over_keywords_and_bools_stand_for_numbers(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program", "-nlev", "7", "--highd", "--run-id", "my-run"])
    args = setup_utils.setup_and_load(num_levels=500, use_black_white=True, num_envs=3)
    assert (Config.NUM_LEVELS, Config.HIGH_DIFFICULTY, Config.USE_BLACK_WHITE, Config.NUM_ENVS) == (7, True, 1, 3)
    assert (args.run_id, args.gamma) == ("my-run", 0.999)
    assert vars(args) == Config.get_args_dict()


def test_setting_up_again_starts_from_the_defaults_and_a_refused_set_up_changes_nothing():
    setup_utils.setup_and_load(False, num_levels=5)
    with pytest.raises(coinrun.SettingsError, match="--game-type"):
        setup_utils.setup_and_load(False, game_type="chess")
    assert Config.NUM_LEVELS == 5
    Config.initialize_args(use_cmd_line_args=False)
    assert Config.NUM_LEVELS == 0


def test_an_unknown_keyword_gets_one_warning_at_the_users_line_and_is_kept():
    with pytest.warns(UserWarning, match="my_knob") as caught:
        setup_utils.setup_and_load(False, my_knob=1)
        args = setup_utils.setup_and_load(False, my_knob=2)
    assert [warning.filename for warning in caught] == [__file__]
    assert Config.MY_KNOB == args.my_knob == Config.get_args_dict()["my_knob"] == 2


def test_a_write_reaches_only_environments_made_later_and_is_checked_then():
    setup_utils.setup_and_load(False)
    before = coinrun.make("standard", 1)
    Config.USE_BLACK_WHITE = True
    assert (before.reset().shape[-1], coinrun.make("standard", 1).reset().shape[-1]) == (3, 1)
    Config.NUM_LEVELS = 10**9
    with pytest.raises(coinrun.SettingsError, match="num_levels"):
        coinrun.make("standard", 1)


def test_restoring_takes_the_agents_settings_but_not_over_the_users():
    save_run("my_run", num_levels=9, num_envs=6, architecture="nature", gamma=0.5)
    save_run("other", num_levels=3, architecture="impalalarge")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        args = setup_utils.setup_and_load(False, restore_id="my-run", num_envs=2)
    assert (args.game_type, args.num_levels, args.architecture) == ("maze", 9, "nature")
    assert (args.num_envs, args.gamma) == (2, 0.999)
    Config.NUM_EVAL = 5
    setup_utils.restore_file("other")
    assert (Config.ARCHITECTURE, Config.NUM_LEVELS, Config.NUM_ENVS, Config.NUM_EVAL) == ("impalalarge", 3, 2, 5)
    with pytest.raises(coinrun.CheckpointError, match="my_run, other"):
        setup_utils.restore_file("missing")


def test_the_folders_follow_the_flags_and_can_be_written():
    setup_utils.setup_and_load(False, save_dir="runs")
    assert (Config.WORKDIR, Config.TB_DIR) == ("runs/", "runs/logs")
    assert not Path("runs").exists()
    Config.WORKDIR, Config.TB_DIR = "elsewhere", "boards"
    Path(main_utils.file_to_path("notes")).write_text("kept")
    assert (Path("elsewhere/notes").read_text(), Config.LOG_DIR) == ("kept", "boards")


def test_a_slip_on_a_programs_command_line_gets_one_line():
    done = run_program("from coinrun import setup_utils; setup_utils.setup_and_load()", "-arch", "vgg", check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "--architecture" in line
