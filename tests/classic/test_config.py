import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import coinrun
from coinrun import main_utils, setup_utils
from coinrun.config import Config
from coinrun.storage.checkpoint import Checkpoint, write_checkpoint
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
    with pytest.raises(coinrun.SettingsError, match="num-levels"):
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


def test_folders_written_before_the_set_up_outlast_it_but_yield_to_a_keyword():
    Config.WORKDIR, Config.TB_DIR = "mine/", "boards"
    write_checkpoint("mine/sav_a_0", Checkpoint({"game_type": "maze"}, [np.zeros(1, np.float32)]))
    setup_utils.setup_and_load(False, restore_id="a")
    assert (Config.WORKDIR, Config.TB_DIR, Config.GAME_TYPE) == ("mine/", "boards", "maze")
    setup_utils.setup_and_load(False, save_dir="other")
    assert (Config.WORKDIR, Config.TB_DIR) == ("other/", "boards")


def test_the_names_of_files_and_what_was_loaded():
    setup_utils.setup_and_load(False, run_id="my-run")
    assert Config.get_load_filename() is Config.get_load_data() is None
    assert (Config.get_save_path(), Config.get_save_file(base_name="32M")) == (
        "saved_models/sav_my_run_0",
        "sav_my_run_32M_0",
    )
    assert Config.get_save_file_for_rank(3, "b") == "sav_b_3"
    save_run("old_run", num_levels=9)
    setup_utils.setup_and_load(False, restore_id="old-run")
    assert Config.get_load_filename() == "sav_old_run_0"
    assert Config.get_load_data()["args"]["num_levels"] == 9
    assert Config.get_load_data()["params"]["model"] == [0]


def test_parse_args_dict_changes_only_what_it_names():
    setup_utils.setup_and_load(False, num_levels=5)
    Config.GAMMA = 0.5
    Config.parse_args_dict({"set_seed": "8"})
    assert {"num_levels=5", "gamma=0.5", "set_seed=8"} < set(Config.get_arg_text())
    save_run("a", set_seed=1)
    setup_utils.restore_file("a")
    assert (Config.SET_SEED, Config.GAMMA) == (8, 0.5)


def test_the_mean_return_of_episodes_is_logged():
    writer = mock.Mock()
    assert main_utils.process_ep_buf([{"r": 10.0}, {"r": 0.0}], writer, "_a", step=7) == 5
    writer.log_scalar.assert_called_once_with(5, "rew_mean_a", 7)
    assert np.isnan(main_utils.process_ep_buf([]))


@pytest.mark.parametrize(
    ("flags", "ranks", "expected"),
    [([], 1, [(1, 0.0)]), ([], 3, [(3, 10.0)] * 3), (["--test"], 4, [(2, 10.0), (2, 20.0)] * 2)],
)
def test_training_and_test_ranks_average_apart(flags, ranks, expected):
    program = """
        from coinrun import main_utils, setup_utils
        from coinrun.config import Config, _rank

        setup_utils.setup_and_load()
        own = Config.TRAIN_TEST_COMM.Get_size(), main_utils.process_ep_buf([{"r": 10 * _rank()}])
        from mpi4py import MPI
        main_utils.mpi_print(MPI.COMM_WORLD.gather(own))
    """
    assert run_program(program, *flags, ranks=ranks).stdout == f"{expected}\n"


def test_the_environment_has_the_attributes_of_2018():
    setup_utils.setup_and_load(False, use_black_white=1, is_high_res=True)
    env = main_utils.make_general_env(2)
    assert (env.RES_W, env.RES_H, env.VIDEORES, env.hires_render) == (64, 64, 512, True)
    grey, *_ = env.step([1, 1])
    assert np.array_equal(env.buf_rgb.mean(axis=3, keepdims=True).astype(np.uint8), grey)
    env.hires_render = False
    assert np.array_equal(env.get_images(), env.buf_rgb)
