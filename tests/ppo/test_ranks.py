import joblib
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coinrun.storage.logs import read_metrics
from tests import commands


def train_on_two_ranks(folder, *flags):
    usual = [*commands.TINY, "--save-dir", folder, "--num-levels", 5, "--time-limit", 3]
    commands.run("tests.ppo.ranks_program", *usual, *flags, ranks=2)
    return [np.load(folder / f"rank{rank}.npz") for rank in range(2)]


@pytest.mark.slow
def test_two_ranks_apply_the_mean_of_their_gradients_and_stay_identical(tmp_path):
    first, second = train_on_two_ranks(tmp_path, "--total-timesteps", 128, "--level-sampler", "plr")
    assert len(first["own"]) == 4 and (first["own"] != second["own"]).any(axis=1).all()
    np.testing.assert_array_equal(first["applied"], (first["own"] + second["own"]) / 2)
    np.testing.assert_array_equal(first["weights"], second["weights"])
    saved = joblib.load(tmp_path / "sav_tmp_0")
    np.testing.assert_array_equal(
        np.concatenate([array.ravel() for array in saved["params"]["model"]]), second["weights"][-1]
    )
    assert [step for step, _ in saved["datapoints"]] == [64, 128]


@pytest.mark.slow
def test_a_test_rank_plays_unseen_levels_adds_no_gradient_and_reports_apart(tmp_path):
    trainer, tester = train_on_two_ranks(tmp_path, "--total-timesteps", 64, "--test")
    assert not tester["own"].any()
    np.testing.assert_array_equal(trainer["applied"], trainer["own"])
    np.testing.assert_array_equal(trainer["weights"], tester["weights"])
    assert trainer["levels"].max() < 5 <= tester["levels"].min()
    metrics = read_metrics(str(tmp_path / "sav_tmp_metrics.csv"))
    assert metrics["step"].tolist() == [32, 64] and metrics["test_ep_len_mean"].tolist() == [3, 3]
    assert "rew_mean" in EventAccumulator(str(tmp_path / "logs" / "tmp_1")).Reload().Tags()["scalars"]


@pytest.mark.slow
@pytest.mark.long
def test_two_ranks_train_with_the_default_settings(tmp_path):
    commands.run(
        "coinrun.train_agent",
        "--run-id",
        "demo",
        "--stop-after",
        1,
        ranks=2,
        cwd=tmp_path,
        TMPDIR=str(tmp_path),
        timeout=1500,
    )
    assert joblib.load(tmp_path / "saved_models" / "sav_demo_0")["step"] == 2 * 32 * 256
    assert (
        len(EventAccumulator(str(tmp_path / "saved_models" / "logs" / "demo_0")).Reload().Scalars("policy_loss")) == 1
    )
