import re

import pytest

from coinrun import Settings, SettingsError, train_agent
from coinrun.commands.parser import Parser
from coinrun.training.plan import make_plan
from tests import commands

CLASSIC_FLAGS = """
-runid --run-id run_id tmp other
-resid --restore-id restore_id None other
-gamet --game-type game_type standard maze
-arch --architecture architecture impala nature
-lstm --use-lstm use_lstm 0 1
-ne --num-envs num_envs 32 3
-nlev --num-levels num_levels 0 500
-set-seed --set-seed set_seed -1 13
-ns --num-steps num_steps 256 5
-nmb --num-minibatches num_minibatches 8 2
-ppoeps --ppo-epochs ppo_epochs 3 1
-ent --entropy-coeff entropy_coeff 0.01 0.1
-lr --learning-rate learning_rate 0.0005 0.001
-gamma --gamma gamma 0.999 0.9
-pvi --paint-vel-info paint_vel_info -1 0
-norm --use-batch-norm use_batch_norm 0 1
-dropout --dropout dropout 0.0 0.1
-uda --use-data-augmentation use_data_augmentation 0 1
-l2 --l2-weight l2_weight 0.0 0.0001
-eps --epsilon-greedy epsilon_greedy 0.0 0.2
-fs --frame-stack frame_stack 1 4
-ubw --use-black-white use_black_white 0 1
-si --save-interval save_interval 10 0
-num-eval --num-eval num_eval 20 7
-rep --rep rep 1 5
"""


def parse(*flags):
    parser = Parser("test", None)
    parser.add_settings((), accept_all=True)
    return parser.parse(flags)[0]


@pytest.mark.parametrize("line", CLASSIC_FLAGS.strip().splitlines())
def test_a_2018_flag_keeps_its_spellings_and_default(line):
    short, long, keyword, default, value = line.split()
    assert str(getattr(parse(), keyword)) == default
    assert str(getattr(parse(short, value), keyword)) == str(getattr(parse(long, value), keyword)) == value


def test_the_2018_switches_keep_their_keywords():
    settings = parse("--test", "--train-eval", "--test-eval", "--highd", "--hres")
    assert (
        settings.test
        and settings.train_eval
        and settings.test_eval
        and settings.high_difficulty
        and settings.is_high_res
    )


def test_a_given_value_wins_over_the_preset_even_if_it_is_the_default():
    assert Settings(preset="quick").gamma != Settings().gamma == Settings(preset="quick", gamma=0.999).gamma
    assert make_plan(Settings(preset="paper", num_envs=32), 2).envs == (32, 32)


def test_whole_numbers_may_be_written_as_people_write_them():
    assert {
        parse("--total-timesteps", text).total_timesteps for text in ("25000000", "25e6", "2.5E7", "25_000_000")
    } == {25_000_000}


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_the_paper_preset_shares_256_environments(ranks):
    plan = make_plan(Settings(preset="paper"), ranks)
    assert (sum(plan.envs), plan.batch) == (256, 65_536)
    assert make_plan(Settings(preset="paper", test=True), 2 * ranks).batch == 65_536


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-arch nature -dropout 0.1", "--dropout works only in the IMPALA"),
        ("-arch nature -norm 1", "--use-batch-norm works only in the IMPALA"),
        ("--test", "needs mpiexec"),
        ("-nmb 7", "does not divide"),
        ("-lstm 1 -ne 4", "whole environments"),
        ("-ne 8 -ns 1", "one sample"),
        ("-ne 8 --total-envs 16", "only one of them"),
        ("--level-sampler plr", "finite set"),
        ("-lr nan", "--learning-rate must be from"),
        ("-gamma 1.5", "--gamma must be from"),
        ("-ne 0", "--num-envs must be from"),
        ("-ne 1.5", "whole number"),
        ("--total-timesteps 1e999999999", "whole number"),
        ("-gamet pong", "standard, platform, maze"),
        ("--run-id ../up", "not a path"),
        ("--num-e 4", "unrecognized"),
        ("-ne 65536 -ns 1000000", "GB of memory"),
    ],
)
def test_what_cannot_work_is_refused_before_a_file_is_made(flags, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((SettingsError, RuntimeError), match=re.escape(cause)):
        train_agent.main(flags.split())
    assert not list(tmp_path.iterdir())


def test_a_command_refuses_in_one_line(tmp_path):
    assert "--dropout" in commands.refusal("coinrun.train_agent", "-arch", "nature", "-dropout", 0.1, cwd=tmp_path)
    assert "--restore-id" in commands.refusal("coinrun.enjoy", cwd=tmp_path)
    assert "no GPU" in commands.refusal("coinrun.train_agent", "--device", "gpu", cwd=tmp_path, CUDA_VISIBLE_DEVICES="")
