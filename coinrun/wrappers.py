"""The 2018 wrappers. They take any baselines-style vector environment."""

import time
from typing import Any

import numpy as np

from coinrun.coinrunenv import _box, _Step, _VecEnv
from coinrun.config import Config
from coinrun.env.checks import real_number
from coinrun.env.compat.classic_peers import introduce_to_sb3
from coinrun.env.filters import FrameFilter
from coinrun.ppo.rollout_envs import with_epsilon


class _Wrapper(_VecEnv):
    def __init__(self, env: Any) -> None:
        self.env = self.venv = env  # gym's name for it, and baselines'
        self.num_envs = env.num_envs
        introduce_to_sb3(_VecEnv)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self.env, name)

    def reset(self) -> np.ndarray:
        return self.env.reset()

    def close(self) -> None:
        self.env.close()

    def seed(self, seed: int | None = None) -> Any:
        seeds = self.env.seed(seed)
        if seed is not None:
            self._start_again(seed)
        return seeds

    def _start_again(self, seed: int) -> None:
        raise NotImplementedError


class EpisodeRewardWrapper(_Wrapper):
    """On `done`, puts the episode's return, its length and the seconds since the start in `info['episode']`."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._started = time.monotonic()
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)

    def _start_again(self, seed: int) -> None:
        self._returns[:] = self._lengths[:] = 0

    def _play(self, actions: Any) -> _Step:
        observations, rewards, dones, infos = self.env.step(actions)
        self._returns += rewards
        self._lengths += 1
        for slot in np.flatnonzero(dones):
            seconds = round(time.monotonic() - self._started, 6)
            infos[slot]["episode"] = {"r": float(self._returns[slot]), "l": int(self._lengths[slot]), "t": seconds}
            self._returns[slot] = self._lengths[slot] = 0
        return observations, rewards, dones, infos


class EpsilonGreedyWrapper(_Wrapper):
    """Each environment, on its own, plays a uniform action with chance `prob`."""

    def __init__(self, env: Any, prob: float = 0.05) -> None:
        super().__init__(env)
        self.prob = real_number("prob", prob, 0, 1)
        self._rng = np.random.default_rng(Config._next_seed())

    def _start_again(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 1])  # apart from the games' streams

    def _play(self, actions: Any) -> _Step:
        return self.env.step(with_epsilon(actions, self.prob, self._rng, self.action_space.n))


class _FrameStack(_Wrapper):
    def __init__(self, env: Any, depth: int) -> None:
        super().__init__(env)
        self._filter = FrameFilter(self.num_envs, env.observation_space.shape, False, depth)
        self.observation_space = _box(self._filter.push(env.reset(), np.ones(self.num_envs, bool)).shape[1:])

    def _start_again(self, seed: int) -> None:
        self._filter.push(self.env.reset(), np.ones(self.num_envs, bool))

    def reset(self) -> np.ndarray:
        return self._filter.observations.copy()

    def _play(self, actions: Any) -> _Step:
        frames, rewards, dones, infos = self.env.step(actions)
        return self._filter.push(frames, dones).copy(), rewards, dones, infos


def add_final_wrappers(env: Any) -> EpisodeRewardWrapper:
    return EpisodeRewardWrapper(env)
