"""The way in for Stable-Baselines3, which is imported only when it is asked for."""

import importlib.util
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from coinrun.env.vector import VectorEnv
from coinrun.errors import CoinRunError, SettingsError

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make_sb3_env(game: str = "standard", num_envs: int = 64, **options: Any) -> "VecEnv":
    """Makes a vector environment for Stable-Baselines3, which must be installed.

    Args:
        game: `"standard"`, `"platform"`, `"maze"` or `"procgen"`.
        num_envs: The number of games.
        **options: The other arguments and options of `VectorEnv`, except `autoreset_mode`.

    Returns:
        A Stable-Baselines3 `VecEnv`. When an episode ends, its info has `terminal_observation`, `TimeLimit.truncated`,
        `is_success` and `level_seed`.

    Example:
        import numpy as np

        import coinrun

        envs = coinrun.make_sb3_env(num_envs=4, num_levels=500)
        observations = envs.reset()
        observations, rewards, dones, infos = envs.step(np.ones(4, int))
    """
    if "autoreset_mode" in options:
        raise SettingsError("Stable-Baselines3 always resets in the same step, so leave out autoreset_mode")
    return as_sb3_env(VectorEnv(game, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options))


def as_sb3_env(envs: VectorEnv) -> "VecEnv":
    if importlib.util.find_spec("stable_baselines3") is None:
        raise CoinRunError("this needs a package that is missing: pip install stable-baselines3")
    from coinrun.env.compat.sb3_adapter import Adapter

    return Adapter(envs)
