"""What a recurrent network is given is the same in acting, in learning and in evaluation."""

import numpy as np
import pytest

import coinrun

MAZE = {"game_type": "maze", "observation": "centred", "architecture": "nearby", "time_limit": 5}


class Watching(coinrun.Method):
    def __init__(self):
        self.rollouts = []

    def learn(self, rollout, trainer):
        self.rollouts.append(rollout.replace(observations=np.array(rollout.observations)))


def test_acting_and_learning_give_the_memory_what_predict_is_given_by_hand(tiny):
    method, updates = Watching(), []
    settings = tiny(**MAZE, use_gated_memory=1, learning_rate=0, total_timesteps=96, env_groups=2)
    agent = coinrun.train(settings, method=method, callbacks=[updates.append])
    memory = {}
    for rollout in method.rollouts:
        assert rollout.endings.any()
        for seen, acted, actions, endings in zip(
            rollout.observations, rollout.logits, rollout.actions, rollout.endings, strict=False
        ):
            logits, _, state = agent.predict(seen, **memory)
            np.testing.assert_allclose(acted, logits, atol=1e-6)
            memory = {"state": state, "starts": endings != 0, "last_actions": actions}
    assert max(update.metrics["approxkl"] for update in updates) < 1e-12


def test_an_evaluation_plays_as_a_loop_over_predict_does():
    agent = coinrun.pretrained("maze")
    result = coinrun.evaluate(agent, episodes=6, num_envs=2, greedy=True, time_limit=40)
    for index in range(6):
        episode, memory = result.replay(index), {}
        for frame, action in zip(episode.frames, episode.actions, strict=False):
            logits, _, state = agent.predict(frame[None], **memory)
            assert logits.argmax() == action
            memory = {"state": state, "last_actions": [action]}


@pytest.mark.parametrize("kind", [pytest.param("use_lstm", marks=pytest.mark.slow), "use_gated_memory"])
def test_a_recurrent_agent_carries_its_state_and_forgets_it_at_a_start(kind, tiny, frames):
    agent = coinrun.train(tiny(architecture="thumbnail", total_timesteps=32, **{kind: 1}))
    (fresh, _, state), last = agent.predict(frames), [3] * 8
    assert np.abs(agent.predict(frames, state, None, last)[0] - fresh).max() > 1e-3
    np.testing.assert_array_equal(agent.predict(frames, state, [True] * 8, last)[0], fresh)
    with pytest.raises(coinrun.SettingsError, match="uint8"):
        agent.predict(frames / 255)
    with pytest.raises(coinrun.SettingsError, match="state of shape"):
        agent.predict(frames, state[:1], None, last)
    with pytest.raises(coinrun.SettingsError, match="from 0 to 6"):
        agent.predict(frames, state, None, [7] * 8)


def test_gated_memory_refuses_a_state_without_the_last_actions():
    agent = coinrun.pretrained("maze")
    seen = np.zeros((1, *agent.observation_shape), np.uint8)
    with pytest.raises(coinrun.SettingsError, match="give last_actions whenever"):
        agent.predict(seen, agent.predict(seen)[2])


def test_a_flag_for_one_memory_replaces_a_presets_other():
    assert not coinrun.Settings(preset="maze", use_lstm=1).use_gated_memory
    with pytest.raises(coinrun.SettingsError, match="only one kind of memory"):
        coinrun.Settings(use_lstm=1, use_gated_memory=1)
