import pytest

from tests.classic.programs import run_program
from tests.env.test_sb3 import needs_sb3


@pytest.mark.slow
@needs_sb3
def test_stable_baselines_trains_on_the_classic_environment_and_repeats_with_a_seed():
    done = run_program(
        """
        import pickle, gym, gymnasium, torch
        from stable_baselines3 import PPO
        from stable_baselines3.common.evaluation import evaluate_policy
        from stable_baselines3.common.vec_env import VecMonitor
        from coinrun import main_utils, make, setup_utils, wrappers

        def trained(env):
            return PPO("CnnPolicy", env, n_steps=8, batch_size=16, n_epochs=1, seed=3).learn(16)

        torch.set_num_threads(1)
        setup_utils.setup_and_load(time_limit=4, frame_stack=2, epsilon_greedy=0.5)
        bare = make("standard", 2)
        assert isinstance(bare.action_space, gym.spaces.Discrete)
        assert type(pickle.loads(pickle.dumps(bare.observation_space))) is gymnasium.spaces.Box
        trained(bare).save("model")
        monitored = VecMonitor(make("standard", 2))
        _, lengths = evaluate_policy(PPO.load("model", bare), monitored, 2, return_episode_rewards=True)
        print(lengths[0])

        models = [trained(wrappers.add_final_wrappers(main_utils.make_general_env(2))) for _ in range(2)]
        assert (models[0].policy.parameters_to_vector() == models[1].policy.parameters_to_vector()).all()
        print([episode["l"] for episode in models[0].ep_info_buffer])
        """
    )
    assert done.stdout == "5\n[5, 5]\n"
