"""How the 2018 environment fits in with old gym and Stable-Baselines3, where a program has imported them."""

import functools
import sys
from collections.abc import Iterable
from typing import Any

import gymnasium

from coinrun.errors import SettingsError

_SB3 = "stable_baselines3.common.vec_env"

_Indices = int | Iterable[int] | None


def space_class(name: str) -> type:
    """Wrappers test the class of a space: old ones for gym's, and those of Stable-Baselines3 for Gymnasium's."""
    new = getattr(gymnasium.spaces, name)
    if "gym.spaces" not in sys.modules:
        return new
    old = getattr(sys.modules["gym.spaces"], name)
    return _of_both(new, old) if _SB3 in sys.modules else old  # which imports gym itself, if it is installed


@functools.cache
def _of_both(new: type, old: type) -> type:
    def reduce(space: Any) -> tuple[Any, ...]:  # so that a saved model opens without gym
        return object.__new__, (new,), vars(space)

    return type(new.__name__, (new, old), {"__reduce__": reduce})


def introduce_to_sb3(kind: type) -> None:
    """Makes Stable-Baselines3 take instances of `kind` for its own vector environments."""
    if _SB3 in sys.modules:
        sys.modules[_SB3].VecEnv.register(kind)


class SB3Queries:
    """What Stable-Baselines3 asks of a vector environment, beyond the interface of baselines."""

    num_envs: int
    render_mode = "rgb_array"

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: _Indices = None) -> list[Any]:
        return self._for_each(getattr(self, attr_name), indices)

    def env_is_wrapped(self, wrapper_class: type, indices: _Indices = None) -> list[bool]:
        return self._for_each(False, indices)

    def set_attr(self, name: str, *arguments: Any, **keywords: Any) -> None:
        raise SettingsError(
            f"{name} is not available for single environments: the games are one batch, not separate environments"
        )

    env_method = set_attr

    def getattr_depth_check(self, name: str, already_found: bool) -> None:
        """A wrapper's attribute simply wins over ours, as it did in baselines."""

    def _for_each(self, value: Any, indices: _Indices) -> list[Any]:
        if indices is None:
            indices = range(self.num_envs)
        return [value for _ in indices] if isinstance(indices, Iterable) else [value]
