import dataclasses

import keras
import numpy as np
import pytest

import coinrun


def observations(count=2):
    return coinrun.VectorEnv(num_envs=count).reset(seed=0)[0]


@pytest.mark.parametrize("target", ["value", 4])
def test_the_parts_add_up_to_the_change_in_the_output(target):
    agent, frames = coinrun.pretrained(), observations()
    before, after = (
        np.column_stack(agent.predict(each))[:, 7 if target == "value" else 4] for each in (0 * frames + 128, frames)
    )
    shares = coinrun.attribute(agent, frames, target, baseline=128, steps=8192)
    np.testing.assert_allclose(shares.sum(axis=(1, 2, 3)), after - before, atol=0.01 * np.abs(after - before).max())


@pytest.mark.parametrize("use_lstm", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_a_network_that_reads_one_patch_gets_only_that_patch(use_lstm, tiny, frames):
    def trunk():
        layers = keras.layers
        return keras.Sequential([layers.Cropping2D(((10, 50), (20, 40))), layers.Flatten(), layers.Dense(8, "tanh")])

    agent = coinrun.train(tiny(total_timesteps=32, use_lstm=use_lstm), network=trunk)
    state = np.full((2, 512), 0.3) if use_lstm else None
    shares = coinrun.attribute(agent, frames[:2], state=state)
    rows, columns = np.nonzero(shares.any(axis=(0, 3)))
    assert (set(rows), set(columns)) == (set(range(10, 14)), set(range(20, 24)))
    change = agent.predict(frames[:2], state)[1] - agent.predict(0 * frames[:2], state)[1]
    np.testing.assert_allclose(shares.sum(axis=(1, 2, 3)), change, atol=1e-3)


@pytest.mark.slow
def test_a_2018_agent_with_batch_norm_is_held_at_its_batchs_statistics(tiny):
    agent, frames = coinrun.train(tiny(architecture="impala", use_batch_norm=1, total_timesteps=32)), observations()
    agent = coinrun.Agent(
        agent._network, agent.settings, dataclasses.replace(agent._checkpoint, version=0, statistics=[])
    )
    values = agent.predict(frames)[1]
    shares = coinrun.attribute(agent, frames, baseline=frames[::-1], steps=2048).sum(axis=(1, 2, 3))
    np.testing.assert_allclose(shares, values - values[::-1], atol=0.03 * abs(values[0] - values[1]))
