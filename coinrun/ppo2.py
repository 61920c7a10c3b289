"""The 2018 entry to PPO: it runs the project's trainer on the program's own environment."""

import os
import signal
from collections.abc import Callable
from typing import Any

import numpy as np

from coinrun.cluster.communicator import join
from coinrun.coinrunenv import CoinRunVecEnv
from coinrun.config import Config
from coinrun.env.checks import brief, whole_number
from coinrun.env.episodes import Ending, Outcome
from coinrun.env.options import NUM_ACTIONS
from coinrun.errors import SettingsError
from coinrun.policies import _Choice
from coinrun.ppo.schedules import Schedule
from coinrun.settings.settings import ENVIRONMENT_GROUPS, keywords_in
from coinrun.training.hooks import Hooks, Update

_LAST_COIN = 10
# What a checkpoint must say of the environment as it was made, whatever has been written to Config since.
_OF_THE_GAME = {*keywords_in(*ENVIRONMENT_GROUPS, "use_black_white", "use_data_augmentation")} - {"seed"}


def learn(
    *,
    policy: _Choice,
    env: Any,
    nsteps: int,
    total_timesteps: float,
    ent_coef: float,
    lr: float | Schedule,
    vf_coef: float = 0.5,
    max_grad_norm: float | None = 0.5,
    gamma: float = 0.99,
    lam: float = 0.95,
    log_interval: int = 10,
    nminibatches: int = 4,
    noptepochs: int = 4,
    cliprange: float | Schedule = 0.2,
    save_interval: int = 0,
    load_path: str | os.PathLike[str] | None = None,
) -> list[float]:
    """Trains on `env`, saves and logs as `train_agent` does, and returns the mean reward of each logged update.

    `lr` and `cliprange` are constants, or functions of the share of the run that is left.
    """
    from coinrun.training.launch import launch

    if not isinstance(policy, _Choice):
        raise SettingsError(
            f"policy must come from policies.get_policy(), not {brief(policy)}; coinrun.train takes a custom network"
        )
    log_interval = whole_number("log_interval", log_interval, 1, 2**63)
    learning_rate, clip_range = _schedule(lr), _schedule(cliprange)
    envs = _ClassicEnvs(env)
    settings = Config._settings(
        **envs.game_settings(),
        **({} if load_path is None else {"restore_id": load_path}),
        use_lstm=policy.use_lstm,
        num_envs=envs.num_envs,
        total_envs=None,
        num_steps=nsteps,
        total_timesteps=total_timesteps,
        entropy_coeff=ent_coef,
        learning_rate=learning_rate(1.0),
        clip_range=clip_range(1.0),
        value_coeff=vf_coef,
        max_grad_norm=1e9 if max_grad_norm is None else max_grad_norm,
        gamma=gamma,
        gae_lambda=lam,
        num_minibatches=nminibatches,
        ppo_epochs=noptepochs,
        save_interval=save_interval,
    )
    if settings.level_sampler != "uniform":
        raise SettingsError(
            "ppo2.learn cannot choose the levels of your environment: --level-sampler needs train_agent"
        )
    if len(counts := set(join().allgather(envs.num_envs))) > 1:
        raise SettingsError(f"ppo2.learn needs as many environments on each rank, not {sorted(counts)}")

    mean_rewards = []
    metric = "test_rew_mean" if Config.is_test_rank() else "rew_mean"

    def log(update: Update) -> None:
        if update.number == 1 or update.number % log_interval == 0:
            mean_rewards.append(update.metrics[metric])

    hooks = Hooks(callbacks=[log], envs=envs, schedules={"learning_rate": learning_rate, "clip_range": clip_range})
    if stop := launch(settings, hooks).signal:
        signal.raise_signal(stop)  # the run is saved, so let the signal do what it would have done
    return mean_rewards


def _schedule(value: float | Callable[[float], float]) -> Schedule:
    return value if callable(value) else lambda left: value


class _ClassicEnvs:
    """A baselines-style environment as `RolloutEnvs`. The program keeps it, so it is never closed here."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._observations = np.asarray(env.reset())
        self.num_envs, *shape = self._observations.shape
        self.observation_shape = tuple(shape)
        if self._observations.dtype != np.uint8 or len(shape) != 3:
            raise SettingsError(
                "ppo2.learn needs uint8 pictures of shape (envs, height, width, channels), which it scales itself; "
                f"the environment gives {self._observations.dtype} {self._observations.shape}"
            )
        if getattr(env.action_space, "n", None) != NUM_ACTIONS:
            raise SettingsError(f"ppo2.learn needs CoinRun's {NUM_ACTIONS} actions, not {env.action_space}")
        game = _innermost(env)
        self._game = game if game and game.num_envs == self.num_envs else None
        self._returns, self._lengths = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, np.int32)

    def game_settings(self) -> dict[str, Any]:
        return {keyword: getattr(self._game._settings, keyword) for keyword in _OF_THE_GAME} if self._game else {}

    def observe(self, out: np.ndarray) -> None:
        out[:] = self._observations

    def step(self, actions: np.ndarray, out: np.ndarray, rng: np.random.Generator) -> Outcome:
        if self._game:
            self._game._is_late = False  # the trainer ends an episode on the step where it ends
            self._game._last_endings[:] = Ending.TIME  # stands if a wrapper cuts the episode short
        try:
            self._observations, rewards, dones, infos = self._env.step(actions)
        finally:
            if self._game:
                self._game._is_late = True
        self.observe(out)
        rewards, dones = np.array(rewards, np.float32), np.asarray(dones, bool)
        returns, lengths = self._returns + rewards, self._lengths + 1
        self._returns, self._lengths = returns * ~dones, lengths * ~dones
        for slot in np.flatnonzero(dones):
            if episode := infos[slot].get("episode"):  # its return is from before any outer wrapper scaled it
                returns[slot], lengths[slot] = episode["r"], episode["l"]
        endings = self._game._last_endings if self._game else np.where(rewards >= _LAST_COIN, Ending.COIN, Ending.TIME)
        return Outcome(
            rewards, (endings * dones).astype(np.uint8), np.zeros(self.num_envs, np.uint32), lengths, returns
        )

    def get_state(self) -> None:
        """A program's wrappers cannot be saved, so a resumed run plays on in whatever games it is given."""

    def set_state(self, state: None) -> None:
        pass

    def close(self) -> None:
        pass


def _innermost(env: Any) -> CoinRunVecEnv | None:
    """Wrappers name what they wrap `venv` or `env`, and not all of them have `unwrapped`."""
    while env is not None and not isinstance(env, CoinRunVecEnv):
        env = getattr(env, "__dict__", {}).get("venv", getattr(env, "env", None))
    return env
