"""Train Stable-Baselines3's PPO on five small mazes, for as many steps as the argument says."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

import coinrun

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 512
envs = VecMonitor(coinrun.make_sb3_env("maze", num_envs=16, levels=[0, 1, 2, 25, 33], time_limit=5))
model = PPO("CnnPolicy", envs, n_steps=32, batch_size=128, n_epochs=2, gamma=0.9, ent_coef=0.05, seed=0)
print("mean return before", evaluate_policy(model, envs, n_eval_episodes=160, deterministic=False)[0])
model.learn(steps)
print("mean return after", evaluate_policy(model, envs, n_eval_episodes=160, deterministic=False)[0])
