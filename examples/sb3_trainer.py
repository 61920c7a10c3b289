"""Stable-Baselines3's PPO, as a trainer for a study. It reads symbols:

coinrun study --trainer examples.sb3_trainer:train --observation centred --total-timesteps 3e6 --sizes 100 0
"""

from collections.abc import Callable

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import nn

import coinrun

NUM_ENVS, NUM_STEPS = 512, 32


class Trunk(BaseFeaturesExtractor):
    def __init__(self, observation_space: gymnasium.spaces.Box) -> None:
        super().__init__(observation_space, features_dim=128)
        self.layers = nn.Sequential(
            nn.Linear(observation_space.shape[0], 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations / 255)  # Stable-Baselines3 scales only pictures


class ScaledReward(VecEnvWrapper):
    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards / 10, dones, infos


def train(run: coinrun.TrainerRun) -> Callable[[np.ndarray], np.ndarray]:
    torch.set_num_threads(run.threads)
    rate = run.options.get("lr", 1e-3)
    model = PPO(
        "MlpPolicy",
        ScaledReward(run.make_sb3_envs(NUM_ENVS)),
        learning_rate=lambda left: rate * max(left, 0),
        n_steps=NUM_STEPS,
        batch_size=1024,
        n_epochs=1,
        gamma=0.99,
        gae_lambda=0.85,
        ent_coef=0.01,
        vf_coef=6,
        policy_kwargs={"features_extractor_class": Trunk, "net_arch": []},
        seed=run.seed,
        device="cpu",
    )
    model.learn(run.total_timesteps)
    model.save(run.folder / "model")
    return lambda observations: model.predict(observations)[0]
