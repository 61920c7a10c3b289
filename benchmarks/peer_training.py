"""Stable-Baselines3's PPO on EnvPool, with CoinRun's default settings and networks. Runs in the peers' environment."""

import itertools
import json
import sys
import time
from typing import Any

import envpool
import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

ENVS, STEPS = 32, 256


class Pool(VecEnv):
    def __init__(self) -> None:
        self._pool = envpool.make("CoinrunHard-v0", env_type="gymnasium", num_envs=ENVS)
        super().__init__(ENVS, self._pool.observation_space, gymnasium.spaces.Discrete(7))

    def reset(self) -> np.ndarray:
        return self._pool.reset()[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, _ = self._pool.step(self._actions)
        return observations, rewards, terminated | truncated, [{} for _ in range(ENVS)]

    def get_attr(self, *arguments: Any, **keywords: Any) -> list[Any]:
        return [None] * ENVS

    def close(self) -> None:
        self._pool.close()

    set_attr: Any = get_attr
    env_method: Any = get_attr
    env_is_wrapped: Any = get_attr


class Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, width, 3, padding=1)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + super().forward(x)


class Impala(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.Space) -> None:
        super().__init__(space, 256)
        layers: list[nn.Module] = []
        for before, width in itertools.pairwise((3, 16, 32, 32)):
            layers += [nn.Conv2d(before, width, 3, padding=1), nn.MaxPool2d(3, 2, 1), Residual(width), Residual(width)]
        self.layers = nn.Sequential(*layers, nn.ReLU(), nn.Flatten(), nn.Linear(2048, 256), nn.ReLU())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layers(x)


class Clock(BaseCallback):
    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def _on_rollout_start(self) -> None:
        self.times.append(time.perf_counter())

    def _on_step(self) -> bool:
        return True


def main(architecture: str, updates: int) -> None:
    network: dict[str, Any] = {"features_extractor_class": Impala, "net_arch": []} if architecture == "impala" else {}
    usual: dict[str, Any] = {
        "n_steps": STEPS,
        "batch_size": ENVS * STEPS // 8,
        "n_epochs": 3,
        "learning_rate": 5e-4,
        "gamma": 0.999,
    }
    model = PPO("CnnPolicy", Pool(), ent_coef=0.01, clip_range_vf=0.2, policy_kwargs=network, device="cpu", **usual)
    clock = Clock()
    model.learn(updates * ENVS * STEPS, clock)
    print(json.dumps({"update_seconds": np.diff([*clock.times, time.perf_counter()]).tolist()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
