"""A rollout as a method sees it, and which of its changes can take effect."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from coinrun.errors import SettingsError

_REPLACEABLE = ("rewards", "values", "advantages", "returns")


@dataclasses.dataclass(frozen=True)
class Rollout:
    """One rank's steps in time order, as NumPy arrays indexed by [step, environment]. Copy what you keep.

    They are `observations`, `actions`, `logits`, `rewards`, `endings`, `values` and `level_seeds`. Observations and
    values have one more step, for what followed the last. After an ending, the next observation is the first of a
    new episode.
    """

    observations: np.ndarray
    actions: np.ndarray
    logits: np.ndarray
    rewards: np.ndarray  # after `normalize_reward` and `reward_scale`
    endings: np.ndarray  # an `Ending`, which is 0 where the episode went on
    values: np.ndarray
    level_seeds: np.ndarray
    advantages: Any = None  # if None, GAE of the rewards and values; not standardised
    returns: Any = None  # the value's targets; if None, the values plus the advantages
    extras: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)  # each minibatch gets its rows of these

    def replace(self, **changes: Any) -> "Rollout":
        """A copy with other `rewards`, `values`, `advantages`, `returns` or `extras`."""
        return dataclasses.replace(self, **changes)


def checked(processed: Any, given: Rollout) -> Rollout:
    """What `Method.process` returned, with arrays that a back end can take."""
    if not isinstance(processed, Rollout):
        raise SettingsError(f"a method's process must return the rollout, not {type(processed).__name__}")
    changes = {name: value for name, value in vars(processed).items() if value is not getattr(given, name)}
    extras = changes.pop("extras", {})
    for name, value in changes.items():
        if name not in _REPLACEABLE:
            raise SettingsError(f"a method's process can replace {', '.join(_REPLACEABLE)} and extras, not {name}")
        shape = (given.values if name == "values" else given.rewards).shape
        changes[name] = np.asarray(value, np.float32)
        if changes[name].shape != shape or not np.isfinite(changes[name]).all():
            raise SettingsError(f"a method's {name} must be finite and of shape {shape}; it gave {np.shape(value)}")
    if {"rewards", "advantages"} <= changes.keys():
        raise SettingsError("a method's process replaced the advantages, so its rewards would have no effect")
    extras = {name: by_step(name, array, given.rewards.shape) for name, array in extras.items()}
    return given.replace(**changes, extras=extras)


def by_step(name: str, value: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """The array in the 32 bits that both back ends work in."""
    array = np.asarray(value)
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.shape[:2] != (shape or array.shape[:2]):
        raise SettingsError(
            f"{name} must hold numbers by [step, environment]{f', {shape}' if shape else ''}, "
            f"not {array.dtype} of shape {array.shape}"
        )
    narrow = array.astype(f"{array.dtype.kind}{min(array.itemsize, 4)}", copy=False)
    if narrow is not array and array.dtype.kind != "f" and (narrow != array).any():
        raise SettingsError(f"{name} holds whole numbers that do not fit in 32 bits")
    return narrow
