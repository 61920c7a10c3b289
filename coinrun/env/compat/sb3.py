"""The way in for Stable-Baselines3, which is imported only when it is asked for."""

import importlib.util
from typing import TYPE_CHECKING, Any

from coinrun.errors import CoinRunError

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make_sb3_env(game: str = "standard", num_envs: int = 64, **options: Any) -> "VecEnv":
    """A Stable-Baselines3 `VecEnv`. It takes the options of `VectorEnv`, apart from `autoreset_mode`.

    When an episode ends, its info has `terminal_observation`, `TimeLimit.truncated`, `is_success` and `level_seed`.
    """
    if importlib.util.find_spec("stable_baselines3") is None:
        raise CoinRunError("make_sb3_env needs a package that is missing: pip install stable-baselines3")
    from coinrun.env.compat.sb3_adapter import Adapter

    return Adapter(game, num_envs, **options)
