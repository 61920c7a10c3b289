"""`VectorEnv` behind the interface of Stable-Baselines3."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from coinrun.env.vector import VectorEnv
from coinrun.errors import SettingsError


class Adapter(VecEnv):
    def __init__(self, envs: VectorEnv) -> None:
        """They must reset in the same step."""
        self._envs = envs
        self._actions: np.ndarray | None = None
        super().__init__(self._envs.num_envs, self._envs.single_observation_space, self._envs.single_action_space)

    def reset(self) -> np.ndarray:
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if any(options) and any(each.keys() != {"level_seed"} for each in options):
            raise SettingsError("set_options takes a level_seed for every environment, and nothing else")
        chosen = {"level_seeds": [each["level_seed"] for each in options]} if any(options) else None
        observations, info = self._envs.reset(seed=seeds, options=chosen)
        self.reset_infos = [{"level_seed": seed} for seed in info["level_seed"].tolist()]
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{"level_seed": seed} for seed in info["level_seed"].tolist()]
        for slot in np.flatnonzero(dones):
            self.reset_infos[slot] = infos[slot]
            final = {name: values[slot].item() for name, values in info["final_info"].items() if name[0] != "_"}
            infos[slot] = final | {
                "terminal_observation": info["final_obs"][slot],
                "TimeLimit.truncated": bool(truncated[slot]),
                "is_success": final["solved"],
            }
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> list[np.ndarray | None]:
        return list(self._envs.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        owner = self if attr_name in ("observation_space", "action_space") else self._envs  # its own are batched
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise SettingsError(f"{attr_name} cannot be set: the games' options are fixed when they are made")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name != "render":
            raise SettingsError(f"{method_name} cannot be called: the games are one batch, not separate environments")
        images = self.get_images()
        return [images[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
