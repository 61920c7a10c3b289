import json
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import main_utils, policies, ppo2, setup_utils, wrappers
from coinrun.storage.checkpoint import read_checkpoint
from tests.classic.programs import run_program

SMALL = {"nsteps": 8, "ent_coef": 0.01, "lr": 1e-3, "nminibatches": 2, "noptepochs": 1}

TRAIN_AGENT = """
    import json, pathlib
    from mpi4py import MPI
    import coinrun.main_utils as utils
    from coinrun import setup_utils, policies, wrappers, ppo2
    from coinrun.config import Config

    setup_utils.setup_and_load()
    rank = MPI.COMM_WORLD.Get_rank()
    utils.setup_mpi_gpus()
    env = wrappers.add_final_wrappers(utils.make_general_env(Config.NUM_ENVS, seed=rank))
    rewards = ppo2.learn(
        policy=policies.get_policy(), env=env, save_interval=Config.SAVE_INTERVAL, nsteps=Config.NUM_STEPS,
        nminibatches=Config.NUM_MINIBATCHES, lam=0.95, gamma=Config.GAMMA, noptepochs=Config.PPO_EPOCHS,
        log_interval=1, ent_coef=Config.ENTROPY_COEFF, lr=lambda f: f * Config.LEARNING_RATE,
        cliprange=lambda f: f * 0.2, total_timesteps=Config.TOTAL_TIMESTEPS,
    )
    utils.mpi_print("mean rank", utils.mpi_average([rank]))
    seeds = env.unwrapped._games.level_seeds.tolist()
    pathlib.Path(f"{rank}.json").write_text(json.dumps([Config.is_test_rank(), seeds, rewards]))
"""


class Changed:
    """A user's wrapper, with no base class."""

    def __init__(self, env, frames=lambda frames: frames, rewards=lambda rewards, actions: rewards):
        self.env, self.action_space, self.num_envs = env, env.action_space, env.num_envs
        self._frames, self._rewards = frames, rewards

    def reset(self):
        return self._frames(self.env.reset())

    def step(self, actions):
        frames, rewards, dones, infos = self.env.step(actions)
        return self._frames(frames), self._rewards(rewards, actions), dones, infos


def set_up(**keywords):
    setup_utils.setup_and_load(False, architecture="nature", save_dir="runs", seed=1, **keywords)


def learn(env, **changes):
    return ppo2.learn(**{"policy": policies.get_policy(), "env": env, "total_timesteps": 64} | SMALL | changes)


def metrics(name):
    return np.genfromtxt("runs/sav_tmp_metrics.csv", delimiter=",", names=True)[name]


@pytest.mark.slow
def test_it_learns_the_reward_of_the_users_wrapper_and_records_the_users_game():
    set_up(time_limit=4, num_levels=3)
    env = Changed(coinrun.make("platform", 8), rewards=lambda rewards, actions: np.float32(actions == 6))
    rewards = learn(env, total_timesteps=30 * 64, log_interval=10)
    assert len(rewards) == 4
    assert rewards[0] < 1.5 < 3 < rewards[-1]
    assert set(metrics("ep_len_mean")) == {4}
    settings = coinrun.load_agent("runs/sav_tmp_0").settings
    assert (settings.game_type, settings.num_levels, settings.num_envs) == ("platform", 3, 8)
    assert [env.step(np.zeros(8, int))[2].all() for _ in range(5)] == [False] * 4 + [True]


def test_logged_scores_are_the_games_own_when_an_outer_wrapper_scales_rewards():
    set_up(game_type="maze", num_levels=1, time_limit=30)
    env = wrappers.add_final_wrappers(main_utils.make_general_env(8))
    rewards = learn(Changed(env, rewards=lambda rewards, actions: rewards / 100), nsteps=32, total_timesteps=512)
    assert 0 < rewards[0] == pytest.approx(10 * metrics("solved_mean")[0])


def test_schedules_get_the_share_left_and_load_path_gives_the_first_weights():
    set_up()
    shares = []
    learn(coinrun.make("maze", 4), lr=lambda left: shares.append(left) or 1e-3)
    assert shares[-2:] == [1, 0.5]
    setup_utils.setup_and_load(False, run_id="next", save_dir="runs")
    learn(coinrun.make("maze", 4), lr=0, load_path=Path("runs/sav_tmp_0"))
    first, second = (read_checkpoint(f"runs/sav_{run}_0").weights for run in ("tmp", "next"))
    assert all(map(np.array_equal, first, second))


def test_what_cannot_be_trained_is_refused_before_a_file_is_made():
    set_up(num_levels=5, level_sampler="plr")
    env = coinrun.make("maze", 4)
    with pytest.raises(coinrun.SettingsError, match=r"coinrun\.train"):
        learn(env, policy=object)
    with pytest.raises(coinrun.SettingsError, match="float64"):
        learn(Changed(env, frames=lambda frames: frames / 255))
    with pytest.raises(coinrun.SettingsError, match="--level-sampler"):
        learn(env)
    assert not Path("runs").exists()


@pytest.mark.slow
def test_the_2018_training_script_runs_under_mpiexec_with_a_test_rank():
    flags = "-arch nature -gamet maze -nlev 1 -ne 4 -ns 32 -nmb 2 -fs 2 --time-limit 20 --seed 1 --test --save-dir runs"
    done = run_program(TRAIN_AGENT, *flags.split(), "--total-timesteps", 256, ranks=2, OPENAI_LOGDIR="logs")
    assert done.stdout.count("mean rank [0.5]") == 1
    trainer, tester = (json.loads(Path(f"{rank}.json").read_text()) for rank in range(2))
    assert trainer == [False, [0] * 4, pytest.approx(metrics("rew_mean"))]
    assert (tester[0], len(set(tester[1])), tester[2]) == (True, 4, pytest.approx(metrics("test_rew_mean")))
    assert {path.name for path in Path("logs").iterdir()} == {f"0{r}0{n}.monitor.csv" for r in (0, 1) for n in range(4)}
    assert coinrun.load_agent("runs/sav_tmp_0").observation_shape == (64, 64, 6)
