import keras
import numpy as np
import pytest
from keras import ops

from coinrun.nets.layers import training_layer
from coinrun.nets.recurrent import LSTM, GatedMemory
from coinrun.nets.scope import Scope
from coinrun.nets.weights import glorot_uniform, orthogonal
from coinrun.ppo import losses
from coinrun.ppo.optimizers.adam import Adam
from coinrun.ppo.returns import generalised_advantages
from coinrun.ppo.rewards import Normaliser

RNG = np.random.default_rng(0)


def test_advantages_sum_discounted_errors_and_stop_at_an_ending():
    rewards = np.float32([[1, 1], [0, 2], [4, 4]])
    values = np.float32([[2, 2], [4, 4], [8, 8], [16, 16]])
    ended = np.array([[False, False], [False, True], [False, False]])
    # The errors are 1, 0, 4 in the first column, and 1, -2, 4 in the second.
    expected = [[1 + 0.25 * 1, 1 + 0.25 * -2], [0 + 0.25 * 4, -2], [4, 4]]
    assert generalised_advantages(rewards, values, ended, gamma=0.5, gae_lambda=0.5).tolist() == expected


def test_ppo_terms_clip_the_ratio_and_the_value():
    uniform = np.log(1 / 7)
    old = losses.Targets(
        np.int32([0, 1]), np.float32([uniform - np.log(2), uniform]), np.float32([0, 0]), np.float32([3, 0])
    )
    terms = losses.ppo_terms(ops.zeros((2, 7)), ops.array([2.0, 0.0]), old, ops.array([1.0, -1.0]), 0.5)
    expected = [(-1.5 + 1) / 2, 2.5**2 / 4, np.log(7), np.log(2) ** 2 / 4, 0.5]
    assert list(map(float, terms)) == pytest.approx(expected)


def test_only_a_long_gradient_is_clipped():
    assert np.asarray(losses.clipped_by_norm(ops.array([3.0, 4.0]), 0.5)) == pytest.approx([0.3, 0.4])
    assert np.asarray(losses.clipped_by_norm(ops.array([0.03, 0.04]), 0.5)) == pytest.approx([0.03, 0.04])


@pytest.mark.parametrize("shape", [(4, 4, 8, 16), (16, 64)])
def test_orthogonal_weights_are_orthonormal(shape):
    matrix = orthogonal(RNG, shape).reshape(-1, shape[-1])
    assert np.linalg.svd(matrix, compute_uv=False) == pytest.approx(1)


def test_glorot_weights_fill_their_range():
    weights = glorot_uniform(RNG, (3, 3, 16, 32))
    assert np.abs(weights).max() == pytest.approx(np.sqrt(6 / (9 * 16 + 9 * 32)), rel=0.01)


@pytest.mark.parametrize(
    ("side", "channels", "size", "stride", "padding"),
    [
        (64, 3, 8, 4, "valid"),
        (50, 2, 8, 4, "valid"),
        (16, 3, 3, 1, "same"),
        (60, 3, 5, 5, "valid"),
    ],
)
def test_rearranged_convolutions_are_the_usual_ones(side, channels, size, stride, padding):
    x = ops.array(RNG.standard_normal((2, side, side, channels), np.float32))
    stock = keras.layers.Conv2D(16, size, stride, padding, kernel_initializer=keras.initializers.RandomNormal(0, 1))
    stock(keras.Input(x.shape[1:]))
    expected = stock(x)
    np.testing.assert_allclose(training_layer(stock, "float32")(x), expected, atol=1e-4)


def test_adams_first_steps_have_their_known_answers():
    adam, weights, moments = Adam(None), ops.array([1.0, 1.0]), [ops.zeros(2)] * 2
    weights, *moments = adam.step(weights, moments, ops.array([3.0, -4.0]), adam.step_sizes(0.1, 1))
    np.testing.assert_allclose([weights, *moments], [[0.9, 1.1], [0.3, -0.4], [0.009, 0.016]], rtol=1e-4)
    weights, *_ = adam.step(weights, moments, ops.array([3.0, 4.0]), adam.step_sizes(0.1, 2))
    # The corrected moments are now 3 and 9; and 0.04 / 0.19 and 16.
    np.testing.assert_allclose(weights, [0.8, 1.1 - 0.1 / 19], rtol=1e-4)


def test_the_lstm_cell_has_its_known_answer():
    drive = ops.array(np.float32([[0, np.log(3), -np.log(3), 0]]))  # the gates are 1/2, 3/4 and 1/4
    found = LSTM().cell(ops.array([[2.0, 1.0]]), drive, lambda hidden: hidden * np.float32([0, 0, 0, np.arctanh(0.5)]))
    np.testing.assert_allclose(found, [[1.75, np.tanh(1.75) / 4]], atol=1e-6)


def test_the_gated_cell_has_its_known_answer():
    drive = ops.array(np.float32([[1 + np.log(3), 0]]))  # the gate is 3/4
    found = GatedMemory(7).cell(ops.array([[-1.0]]), drive, lambda state: state * np.float32([0, -np.arctanh(0.5)]))
    np.testing.assert_allclose(found, [[-1 + 0.75 * 1.5]], atol=1e-6)


def test_rewards_are_divided_by_the_deviation_of_all_returns_so_far():
    rewards, ended = np.float32([[2, 0], [2, 10], [0, 1]]), np.array([[False, False], [False, True], [False, False]])
    scaled, after = Normaliser(np.zeros(2)).normalise(rewards, ended, gamma=0.5)
    returns = np.array([[2, 0], [3, 10], [1.5, 1]])
    np.testing.assert_allclose(scaled, [rewards[step] / returns[: step + 1].std() for step in range(3)], rtol=1e-3)
    assert after.returns.tolist() == [1.5, 1]


def test_a_bias_gradient_in_bfloat16_is_summed_in_float32(backend):
    stock = keras.layers.Dense(1)
    stock(keras.Input((1,)))

    def total(weights):
        with Scope([(stock.bias, weights[0])], []):
            return ops.sum(ops.cast(training_layer(stock, "bfloat16")(ops.zeros((4099, 1), "bfloat16")), "float32")), ()

    (gradient,), _ = backend.compile(lambda bias: backend.differentiate(total, [bias]))(ops.zeros(1))
    assert float(gradient[0]) == 4099  # which bfloat16 cannot hold
