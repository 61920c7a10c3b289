"""As much of a GPU's code as a CPU can run."""

import sys

import numpy as np
import pytest

import coinrun
from coinrun.cluster.communicator import Communicator
from coinrun.nets.backend import open_backend
from coinrun.nets.cuda import why_no_gpu
from coinrun.nets.network import Network
from coinrun.ppo.learner import Learner
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.schedules import Schedules
from coinrun.ppo.update import PPO
from coinrun.storage.checkpoint import read_checkpoint
from coinrun.training.plan import make_plan
from tests import commands
from tests.marks import long

TERMS = ("value_loss", "policy_entropy", "l2_loss", "ep_len_mean")
OPTIONS = [
    {"use_lstm": 1, "frame_stack": 2, "use_black_white": 1, "epsilon_greedy": 0.1},
    {"architecture": "impala", "use_batch_norm": 1, "dropout": 0.1, "l2_weight": 1e-4, "use_data_augmentation": 1},
    {"architecture": "impalalarge"},
    {"architecture": "mosaic", "num_levels": 5, "level_sampler": "plr", "eval_interval": 1, "eval_episodes": 2},
    {"architecture": "scout-v2", "precision": "bfloat16"},
    {"architecture": "glance-v2", "reward_scale": 0.1, "lr_schedule": "constant"},
    {"architecture": "mlp-v2", "observation": "centred", "normalize_reward": 1},
]


def first_update(settings):
    found = []
    coinrun.train(settings, callbacks=[lambda update: found.append(update.metrics)])
    return [found[0][name] for name in TERMS]


@pytest.mark.slow
@pytest.mark.parametrize("options", [*OPTIONS[:2], *map(long, OPTIONS[2:])], ids=str)
def test_every_network_and_option_learns_as_on_the_cpu(options, tiny):
    settings = tiny(**options, total_timesteps=32, num_minibatches=1, env_groups=1, time_limit=5)
    tolerance = 0.05 if "precision" in options else 1e-3
    assert first_update(settings.replace(device="gpu-on-cpu")) == pytest.approx(first_update(settings), rel=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["symbolic-v2", "laptop-v2"])
def test_a_leading_preset_learns_as_on_the_cpu_and_resumes_exactly(preset, tmp_path):
    def train(run_id, **changes):
        found = []
        agent = coinrun.train(settings.replace(run_id=run_id, **changes), callbacks=[found.append])
        return agent._checkpoint.weights, [[each.metrics[name] for name in TERMS] for each in found]

    size = {"total_envs": 8, "num_steps": 16, "num_minibatches": 2, "total_timesteps": 256, "env_groups": 2}
    settings = coinrun.Settings(preset=preset, device="gpu-on-cpu", seed=1, time_limit=9, save_dir=tmp_path, **size)
    weights, terms = train("straight")
    np.testing.assert_allclose(terms, train("cpu", device="cpu")[1], rtol=1e-3, atol=1e-7)
    train("paused", stop_after=1)
    np.testing.assert_equal(train("paused", resume=True)[0], weights)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["drac", "mixreg", "netrand", "ibac"])
def test_every_method_compiles(method, tiny):
    assert np.isfinite(first_update(tiny(method=method, device="gpu-on-cpu", total_timesteps=32, time_limit=5))).all()


@pytest.mark.slow
@pytest.mark.long
def test_two_ranks_train_an_lstm_in_two_groups_each_and_resume_exactly(tmp_path):
    def weights(*flags):
        usual = ["--device", "gpu-on-cpu", "--use-lstm", 1, "--total-timesteps", 128]
        assert "working as a GPU would" in commands.train(tmp_path, *usual, *flags, ranks=2).stdout
        return read_checkpoint(str(tmp_path / "sav_tmp_0")).weights

    straight = weights()
    weights("--stop-after", 1)
    np.testing.assert_equal(weights("--resume"), straight)


def microbatch_on_a_card(gigabytes, backend, **changes):
    settings = coinrun.Settings(preset="paper", **changes)
    learner = Learner(settings, Network(settings, (64, 64, 3), open_backend(backend.name, "gpu-on-cpu", 1)))
    ranks = Ranks(Communicator(), make_plan(settings, 1))
    return PPO(learner, ranks, Schedules.of(settings), int(gigabytes * 1e9))._loss.microbatch


def test_the_paper_preset_is_cut_to_fit_the_card(backend):
    assert microbatch_on_a_card(80, backend) == 8192
    assert (
        256 <= microbatch_on_a_card(8, backend) <= 8192 * (8 - 0.8) / 13.6
    )  # the rollout's, and a whole minibatch's GB


@pytest.mark.parametrize(
    ("gigabytes", "changes", "flag"), [(1, {}, "--num-envs"), (8, {"use_batch_norm": 1}, "--num-minibatches")]
)
def test_what_cannot_fit_the_card_is_refused_with_the_flag_that_would_help(gigabytes, changes, flag, backend):
    with pytest.raises(coinrun.TrainingError, match=flag):
        microbatch_on_a_card(gigabytes, backend, **changes)


@pytest.mark.slow
def test_a_cpu_run_writes_nothing_of_cuda_and_a_gpu_run_says_why_it_has_none(tmp_path):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert commands.train(tmp_path, "--total-timesteps", 32, **hidden).stderr == ""
    line = commands.refusal("coinrun.train_agent", "--device", "gpu", "--save-dir", tmp_path, **hidden)
    assert "finds no GPU (" in line and ("libcud" in line or "cuInit" in line)


def test_jax_on_the_cpu_opens_no_other_platform():
    program = (
        "from coinrun.nets.backend import open_backend; open_backend('jax', 'cpu', 1)\n"
        "import jax; print(jax.config.jax_platforms)"
    )
    assert commands.run_line([sys.executable, "-c", program], JAX_PLATFORMS="cuda,cpu").stdout == "cpu\n"
    assert "cuda" in why_no_gpu("jax")
