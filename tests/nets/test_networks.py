import numpy as np
import pytest

from coinrun import Settings
from coinrun.cluster.communicator import Communicator
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.nets.network import Network
from coinrun.ppo.fit import UpdateContext, fit
from coinrun.ppo.learner import Learner
from coinrun.ppo.losses import Targets
from coinrun.ppo.objective import PPOLoss
from coinrun.ppo.ranks import RankPlan, Ranks
from coinrun.ppo.samples import Samples
from coinrun.ppo.state import TrainingState

SMALL = (16, 16, 3)
ALONE = Ranks(Communicator(), RankPlan((8,), (0,), 8))


def make_learner(backend, shape=SMALL, method=None, **keywords):
    """With the `state` and `masks` that the functions below use."""
    settings = Settings(**keywords)
    network = Network(settings, shape, backend)
    network.draw_weights(np.random.default_rng(0))
    learner = Learner(settings, network, method)
    learner.state = TrainingState(learner.variables.weights.read(), learner.variables.statistics.read())
    learner.masks = np.ones(network.masks.size, np.float32)
    return learner


def make_samples(learner, count=8, sequences=8):
    rng = np.random.default_rng(1)
    observations = rng.integers(256, size=(count, *learner.network.observation_shape), dtype=np.uint8)
    values, returns = rng.standard_normal((2, count), np.float32)
    targets = Targets(rng.integers(7, size=count, dtype=np.int32), np.full(count, -2, np.float32), values, returns)
    states = rng.standard_normal((sequences, learner.network.state_size), np.float32)
    memory = MemoryInputs(states, np.float32(rng.random(count) < 0.3), np.roll(targets.actions, sequences))
    return Samples(observations, targets, memory if learner.network.recurrent else None)


def context_of(learner, rate=0):
    return UpdateContext(ALONE, rate, 0.2, 0.01, learner.masks, np.random.default_rng(0))


def gradient(learner, samples, indices, microbatch=None):
    loss = PPOLoss(learner, samples, indices := np.int32(indices))
    loss.microbatch = microbatch or loss.microbatch
    return np.asarray(loss.gradient(learner.state, samples, indices, context_of(learner)))


def take_steps(learner, *batches, rate=0):
    """Yields the terms after a step on each."""
    indices = np.arange(8, dtype=np.int32)[None]
    loss = PPOLoss(learner, batches[0], indices)
    for samples in batches:
        learner.state, terms = fit(learner.state, loss, samples, [indices], context_of(learner, rate))
        yield terms


def act(learner, samples):
    return np.asarray(learner.act(learner.state, learner.masks, None, samples.observations, samples.memory)[0])


def evaluated(learner, observations):
    logits, values = learner.network.predict(learner.state.weights, learner.state.statistics, observations, None)
    return np.column_stack([logits, values])


def test_new_networks_have_zero_biases_and_the_stated_head_gains(backend):
    for lstm, policy_gain in ((0, 0.01), (1, 1)):
        learner = make_learner(backend, use_lstm=lstm)
        arrays = learner.network.weights.split(learner.state.weights)
        assert not any(array.any() for array in arrays if array.ndim == 1)
        assert np.linalg.norm(arrays[-4], axis=0) == pytest.approx(1)
        assert np.linalg.norm(arrays[-2], axis=0) == pytest.approx(policy_gain)


@pytest.mark.parametrize("steps", [1, 4])
def test_a_gradient_made_in_microbatches_is_the_whole_one(backend, steps):
    learner = make_learner(backend, (36, 36, 3), architecture="nature", use_lstm=steps > 1)
    samples = make_samples(learner, 12, 12 // steps)
    indices = np.arange(12).reshape(steps, -1)
    whole, in_parts = (gradient(learner, samples, indices, microbatch) for microbatch in (12, 8))
    np.testing.assert_allclose(in_parts, whole, atol=1e-5)


def test_dropout_is_one_scaled_mask_held_until_redrawn_and_absent_in_evaluation(backend):
    learner, plain = make_learner(backend, dropout=0.25), make_learner(backend)
    samples = make_samples(learner)
    samples.observations[1] = samples.observations[0]
    learner.masks = learner.draw_masks(np.random.default_rng(2))
    masks, outputs = np.asarray(learner.masks), act(learner, samples)

    assert len(learner.network.masks.shapes) == 15
    assert np.unique(masks) == pytest.approx([0, 4 / 3])
    assert np.mean(masks == 0) == pytest.approx(0.25, abs=0.02)
    np.testing.assert_allclose(outputs[0], outputs[1], atol=1e-6)
    np.testing.assert_array_equal(act(learner, samples), outputs)
    assert np.abs(outputs - act(plain, samples)).max() > 0.01
    np.testing.assert_allclose(evaluated(learner, samples.observations), act(plain, samples), atol=1e-5)
    learner.masks = learner.draw_masks(np.random.default_rng(3))
    assert np.abs(act(learner, samples) - outputs).max() > 0.01


def test_batch_norm_acts_on_batch_statistics_and_evaluates_on_running_averages(backend):
    learner = make_learner(backend, use_batch_norm=1)
    samples = make_samples(learner)
    darker = samples._replace(observations=samples.observations // 2)
    steps = take_steps(learner, samples, samples._replace(observations=samples.observations * 0))
    next(steps)
    first_mean = np.asarray(learner.state.statistics)[:16]
    np.testing.assert_allclose(evaluated(learner, samples.observations), act(learner, samples), atol=1e-3)

    mixed = samples._replace(observations=np.concatenate([samples.observations[:1], darker.observations[1:]]))
    assert np.abs(act(learner, mixed) - act(learner, samples))[0].max() > 0.01
    np.testing.assert_allclose(evaluated(learner, mixed.observations)[0], act(learner, samples)[0], atol=1e-3)

    next(steps)
    np.testing.assert_allclose(np.asarray(learner.state.statistics)[:16], first_mean * 0.99 / 1.99, rtol=1e-4)


def test_bfloat16_changes_the_trunk_a_little_and_keeps_float32_weights_and_losses(backend):
    exact, rough = (
        make_learner(backend, (36, 36, 3), architecture="nature", precision=name) for name in ("float32", "bfloat16")
    )
    samples = make_samples(exact)
    assert 0 < np.abs(act(rough, samples) - act(exact, samples)).max() < 0.05
    assert gradient(rough, samples, [range(8)]).dtype == np.float32
    next(take_steps(rough, samples, rate=1e-3))
    assert np.asarray(rough.state.weights).dtype == np.float32


def test_mosaic_leaves_out_only_the_top_and_left_pixels_that_fill_no_patch(backend):
    learner = make_learner(backend, (64, 64, 3), architecture="mosaic")
    samples = make_samples(learner)

    def change_from_blanking(*region):
        blanked = samples.observations.copy()
        blanked[(slice(None), *region)] = 0
        return np.abs(act(learner, samples._replace(observations=blanked)) - act(learner, samples)).max()

    whole = slice(None)
    assert change_from_blanking(slice(4), whole) == change_from_blanking(whole, slice(4)) == 0
    assert all(change_from_blanking(edge, whole) and change_from_blanking(whole, edge) for edge in (4, 63))
