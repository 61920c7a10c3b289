"""Each method's formula on a small known answer, and each as users run it."""

import types

import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun.methods import daac, drac, ibac, mixreg, netrand, ppg, rnd
from coinrun.nets.models import trunk_model
from coinrun.plugins.method import Forward
from coinrun.ppo import losses
from coinrun.ppo.returns import generalised_advantages
from coinrun.settings.catalogue import METHODS


def minibatch(step=None, **columns):
    fields = dict.fromkeys(("observations", "features", "logits", "values", "actions", "returns", "advantages"))
    tensors = {name: keras.tree.map_structure(ops.array, column) for name, column in columns.items()}
    return coinrun.Minibatch(**fields | tensors, seed=keras.random.SeedGenerator(0), _calls=step)


def test_a_shift_repeats_the_edges():
    pictures = ops.array(np.tile(np.arange(9).reshape(1, 3, 3, 1), (2, 1, 1, 1)))
    found = np.asarray(drac.shift(pictures, ops.array([1, 0]), ops.array([0, -2])))[..., 0]
    assert found.tolist() == [[[3, 4, 5], [6, 7, 8], [6, 7, 8]], [[0, 0, 0], [3, 3, 3], [6, 6, 6]]]


def test_drac_is_the_cross_entropy_and_half_the_squared_difference_of_values():
    shifted = Forward(ops.log(ops.array([[0.25, 0.75]])), ops.array([3.0]), None)
    clean = {"logits": np.float32([[0, 0]]), "values": np.float32([1]), "observations": np.zeros((1, 64, 64, 3))}
    terms = drac.DrAC().loss(minibatch(types.SimpleNamespace(forward=lambda _: shifted), **clean))
    assert float(terms["drac_policy"][0]) == pytest.approx(-0.1 * np.log(0.25 * 0.75) / 2)
    assert float(terms["drac_value"][0]) == pytest.approx(0.1 * 2**2 / 2)


def test_mixreg_mixes_every_column_and_takes_the_heavier_partners_action():
    columns = dict.fromkeys(("old_log_probs", "old_values", "returns", "advantages"), np.float32([0, 10, 20]))
    batch = minibatch(observations=np.uint8([[0], [100], [200]]), actions=np.int32([4, 5, 6]), **columns)
    found = mixreg.mixed(batch, ops.array([1, 2, 0]), ops.array([0.9, 0.2, 0.5]))
    expected = np.array([1, 18, 10])
    np.testing.assert_allclose(found.observations, 10 * expected[:, None], rtol=1e-5)
    np.testing.assert_allclose([found.old_log_probs, found.old_values, found.returns], [expected] * 3, rtol=1e-5)
    np.testing.assert_allclose(found.advantages, (expected - expected.mean()) / expected.std(), rtol=1e-4)
    assert np.asarray(found.actions).tolist() == [4, 6, 6]


def test_mixregs_weights_have_the_beta_distribution(monkeypatch):
    monkeypatch.setattr(mixreg, "mixed", lambda *arguments: arguments[1:])
    partners, weights = map(np.asarray, mixreg.MixReg().change(minibatch(actions=np.zeros(20_000))))
    assert sorted(partners) == list(range(20_000))
    assert (weights.mean(), weights.var()) == pytest.approx((0.5, 1 / (4 * 1.4)), abs=0.01)


def test_netrand_convolves_round_the_velocity_squares_and_matches_features():
    method, pictures = netrand.NetRand(), np.full((1, 64, 64, 3), 10, np.uint8)
    method.build(coinrun.Settings(), types.SimpleNamespace(inputs=[pictures], layers=[]))
    method.kernel.assign(np.ones((3, 3, 3, 3)))
    seen = np.asarray(method.transform(pictures, None))[0, ..., 0]
    assert [seen[5, 5], seen[30, 30], seen[63, 63], seen[12, 5]] == [10, 270, 120, 180]
    step = types.SimpleNamespace(forward=lambda shown: Forward(None, None, ops.cast(shown[:, 30, 30], "float32")))
    np.testing.assert_allclose(method.loss(minibatch(step, observations=pictures))["netrand_features"], 0.002 * 260**2)

    rng, clean, kernels = np.random.default_rng(0), [], []
    for _ in range(300):
        method.begin_update(rng)
        clean.append((np.asarray(method.transform(pictures, None)) == 10).all())
        kernels.append(method.kernel.numpy())
    assert np.mean(clean) == pytest.approx(0.1, abs=0.05)
    assert np.std(kernels, axis=0).mean() == pytest.approx(np.sqrt(2 / 54), rel=0.05)


def test_netrand_warns_of_a_short_run_and_not_of_a_preset_s(recwarn):
    model = types.SimpleNamespace(inputs=[np.zeros((1, 64, 64, 3))], layers=[])
    netrand.NetRand().build(coinrun.Settings(preset="laptop-v2"), model)
    assert not recwarn
    with pytest.warns(coinrun.CoinRunWarning, match="no better than blind play"):
        netrand.NetRand().build(coinrun.Settings(preset="laptop-v2", total_timesteps=3_000_000), model)


def test_netrand_convolves_each_picture_by_its_own_kernel():
    rng = np.random.default_rng(0)
    pictures, kernels = rng.random((4, 6, 5, 3), np.float32), rng.random((4, 3, 3, 3, 3), np.float32)
    alone = [
        ops.conv(picture[None], kernel, padding="same")[0] for picture, kernel in zip(pictures, kernels, strict=True)
    ]
    np.testing.assert_allclose(netrand.convolved(pictures, kernels), np.array(alone), rtol=1e-5)


@pytest.mark.parametrize("draws", [1, 8])
def test_netrand_has_several_draws_in_an_update_and_a_picture_keeps_its_own_in_any_batch(draws):
    method, pictures = netrand.NetRand(draws=draws), np.full((16, 64, 64, 3), 10, np.uint8)
    pictures[:, 60, 60, 0] = np.arange(16)
    method.build(coinrun.Settings(), types.SimpleNamespace(inputs=[pictures], layers=[]))
    method.kernel.assign(np.random.default_rng(0).integers(-99, 99, (3, 3, 3, 3)))
    seen = np.asarray(method.transform(pictures, None))
    assert len(np.unique(seen[:, 30, 30], axis=0)) == draws
    np.testing.assert_array_equal(method.transform(pictures[[5, 2]], None), seen[[5, 2]])


@pytest.mark.parametrize(("architecture", "zero"), [("nature", 0), ("glance-v2", 128)])
def test_netrand_convolves_what_the_network_reads_so_that_its_zero_stays_zero(architecture, zero):
    settings, method = coinrun.Settings(architecture=architecture), netrand.NetRand()
    method.build(settings, trunk_model(settings, (64, 64, 3), None))
    method.kernel.assign(np.ones((3, 3, 3, 3)))
    seen = np.asarray(method.transform(np.full((1, 64, 64, 3), zero + 1, np.uint8), None))[0, ..., 0]
    assert [seen[5, 5], seen[30, 30], seen[63, 63]] == [zero + 1, zero + 27, zero + 12]


def test_ibacs_information_is_in_bits_and_summed_over_units():
    found = ibac.information(ops.array([[0.0, 0.0], [2.0, 0.0]]), ops.array([[1.0, 1.0], [1.0, 2.0]]))
    np.testing.assert_allclose(found, [0, (2 + 1.5) / np.log(2) - 1], atol=1e-6)


def test_ibac_averages_the_clean_terms_with_those_of_the_mean_noisy_policy():
    old = losses.Targets(ops.array([0]), ops.log(ops.array([0.5])), ops.zeros(1), ops.zeros(1))
    step = types.SimpleNamespace(
        heads=lambda features: (ops.log(ops.array([[[0.9, 0.1]], [[0.3, 0.7]]])), None),
        ppo_terms=lambda _, logits, values: losses.ppo_terms(logits, values, old, ops.ones(1), 1.0),
    )
    method = ibac.IBAC(draws=2)
    method.rho = lambda hidden: hidden + 5 + np.float32(np.log(np.e - 1))  # a deviation of 1
    layers = {"last_dense": np.float32([[2]]), "last_hidden": np.float32([[0]])}
    terms = method.loss(minibatch(step, logits=np.float32([[0, 0]]), values=np.float32([0]), layers=layers))
    entropies = [-p * np.log(p) - (1 - p) * np.log(1 - p) for p in (0.5, 0.5, 0.9, 0.3)]
    assert float(terms["policy_loss"]) == pytest.approx(-(1 + 0.6 / 0.5) / 2)
    assert float(terms["policy_entropy"]) == pytest.approx(np.mean(entropies))
    assert float(terms["ibac_information"][0]) == pytest.approx(1e-4 * 2 / np.log(2), rel=1e-4)


def test_ppgs_auxiliary_loss_is_the_kl_from_the_recorded_policy_and_both_values_errors():
    method, now = ppg.PPG(), Forward(ops.log(ops.array([[0.25, 0.75]])), ops.array([3.0]), None)
    method.critic = lambda observations: (None, ops.array([-3.0]))
    extras = {"observations": np.zeros((1, 1)), "logits": np.float32([[7, 7]]), "returns": np.float32([1])}
    terms = method.auxiliary_loss(minibatch(types.SimpleNamespace(forward=lambda _: now), extras=extras))
    assert [float(term[0]) for term in terms.values()] == pytest.approx([np.log(2 * 2 / 3) / 2, 2, 8])
    assert float(method.loss(minibatch(returns=np.float32([1])))["value_loss"][0]) == 8


@pytest.mark.parametrize("detach", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_ppg_trains_its_auxiliary_head_only_in_the_phase_that_follows_its_rollouts(detach, tiny):
    updates = []
    method = ppg.PPG(rollouts=2, epochs=1, minibatches=2, detach=detach)
    coinrun.train(tiny(total_timesteps=96, architecture="mosaic"), method=method, callbacks=[updates.append])
    assert ["ppg_kl" in update.metrics for update in updates] == [False, True, False]
    assert updates[0].agent._checkpoint.weights[-3] == 0 != updates[1].agent._checkpoint.weights[-3]  # the value's bias


def test_daac_has_a_head_for_the_advantage_and_clips_its_value():
    method = daac.DAAC()
    method.advantage, method.critic = lambda x: ops.matmul(x, np.float32([[1], [10], [20]])), lambda x: (None, x)
    columns = {"features": np.float32([[3]]), "logits": np.zeros((1, 2)), "actions": np.int32([1])}
    step = types.SimpleNamespace(heads=lambda features: (None, features[:, 0]))
    terms = method.loss(minibatch(step, **columns, advantages=np.float32([19]), returns=np.float32([0])))
    assert (float(terms["daac_advantage"][0]), float(terms["value_loss"])) == (0.25 * 4**2, 0)
    extras = {"observations": np.float32([1, 1]), "values": np.float32([0, 0]), "returns": np.float32([1, -1])}
    clipped = method.value_loss(minibatch(extras=extras, clip_range=np.float32(0.2)))["daac_value"]
    np.testing.assert_allclose(clipped, [0.8**2 / 2, 2**2 / 2], rtol=1e-6)


def test_rnds_advantage_is_twice_the_games_and_that_of_the_bonus_across_endings():
    method = rnd.RND(gamma=0.5)
    method.colours, method.state = 3, {"rollouts": 0, "pixels": np.zeros((2, 1, 1, 1)), "sums": np.zeros(2), "sum": 0}
    results = {"error": np.float32([[4], [8]]), "bonus_value": np.zeros((3, 1), np.float32)}
    trainer = types.SimpleNamespace(
        run=lambda function, **data: results[function.__name__],
        mean=np.asarray,
        advantages=lambda rewards, values, endings, gamma=1: generalised_advantages(
            rewards, values, np.zeros((2, 1)) if endings is None else endings, gamma, gae_lambda=1
        ),
    )
    observations = np.uint8([[0, 0, 0], [9, 10, 11], [30, 30, 30]]).reshape(3, 1, 1, 1, 3)
    rollout = coinrun.Rollout(
        observations, None, None, np.float32([[1], [0]]), np.uint8([[1], [0]]), np.zeros((3, 1)), None
    )
    found = method.process(rollout, trainer)
    # The bonuses' sums are 4 and 10, whose deviation is 3.
    assert found.advantages.ravel() == pytest.approx([2 + (4 + 0.5 * 8) / 3, 8 / 3])
    assert (found.returns.ravel().tolist(), found.extras["frames"].ravel()) == (
        [1, 0],
        pytest.approx([-1, 1], abs=1e-4),
    )


def test_a_methods_own_settings_win_over_a_preset_but_not_over_a_flag():
    assert [
        coinrun.Settings(preset="quick", method="ppg", **given).ppo_epochs for given in ({}, {"ppo_epochs": 4})
    ] == [1, 4]


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_a_method_changes_the_run_and_resumes_and_is_scored_without_its_flag(name, tiny, frames, tmp_path):
    epochs = int(name != "pqn")
    straight = coinrun.train(tiny(method=name, ppo_epochs=epochs, time_limit=9)).predict(frames)
    coinrun.train(tiny(method=name, ppo_epochs=epochs, time_limit=9, stop_after=1))
    np.testing.assert_equal(coinrun.train(tiny(ppo_epochs=epochs, resume=True)).predict(frames), straight)
    assert coinrun.evaluate(coinrun.load_agent(tmp_path / "sav_tmp_0"), episodes=2).provenance["method"] == name
    assert (coinrun.train(tiny(time_limit=9)).predict(frames)[0] != straight[0]).any()


def test_constants_reach_the_method(tiny):
    metrics = []
    settings = tiny(method="drac", method_options="weight=0", total_timesteps=32)
    coinrun.train(settings, callbacks=[lambda update: metrics.append(update.metrics)])
    assert metrics[0]["drac_policy"] == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"method": "drac", "observation": "centred", "architecture": "mlp-v2"}, "needs --observation pixels"),
        ({"method": "netrand", "frame_stack": 2}, "one 64 x 64 colour image"),
        ({"method": "netrand", "method_options": "draws=0"}, "a whole number of draws"),
        ({"method": "mixreg", "use_lstm": 1}, "memory"),
        ({"method": "ibac", "use_lstm": 1}, "memory"),
        ({"method": "drac", "method_options": "size=3"}, "its options are weight, pad"),
        ({"method": "drac", "method_options": "weight=much"}, "must be a number"),
        ({"method": "nowhere:Mine"}, "No module named 'nowhere'"),
        ({"method": "dark"}, "must be none, drac"),
    ],
)
def test_what_makes_no_sense_is_refused_before_a_checkpoint_is_made(changes, cause, tiny, tmp_path):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(tiny(**changes))
    assert not list(tmp_path.glob("sav_*"))
