"""A rollout as a method sees it, and which of its changes can take effect."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor

_REPLACEABLE = ("rewards", "values", "advantages", "returns")


@dataclasses.dataclass(frozen=True)
class Rollout:
    """The experience that one rank collected for one update, as `Method.process` and `Method.learn` receive it.

    The fields are NumPy arrays in time order, indexed by `[step, environment]`. Their memory may be reused, so copy any
    that you keep beyond the update.

    On a GPU, the observations are copied to the host only when you read them. A slice of their steps, such as
    `observations[:-1]`, can be given to the `Trainer` or attached in `extras` without any copy.

    Attributes:
        observations: The observations, with one extra step at the end for what followed the last action. After an
            episode ends, the next observation is the first of a new episode.
        actions: The actions that were chosen.
        logits: The policy's logits when it chose them.
        rewards: The rewards. They are already scaled by `normalize_reward` and `reward_scale`.
        endings: An `Ending` for each step, which is 0 where the episode went on.
        values: The value estimates, with one extra step like the observations.
        level_seeds: The level that each step was played on.
        advantages: The advantages, not standardised. They are None in `Method.process`, and unless you set them there,
            they are then computed from the rewards and values by GAE.
        returns: The targets of the value function. They are None in `Method.process`, and unless you set them there,
            they become the values plus the advantages.
        extras: A dict of further arrays, of which each minibatch gets its rows. It holds what `Method.requests` asked
            for, and anything that `Method.process` attaches is added to that.

    Example:
        import coinrun


        class DeathPenalty(coinrun.Method):
            def process(self, rollout, trainer):
                died = (rollout.endings == coinrun.Ending.MONSTER) | (rollout.endings == coinrun.Ending.LAVA)
                return rollout.replace(rewards=rollout.rewards - 0.1 * died)


        method = DeathPenalty()  # for coinrun.train(settings, method=method)
    """

    observations: np.ndarray
    actions: np.ndarray
    logits: np.ndarray
    rewards: np.ndarray
    endings: np.ndarray
    values: np.ndarray
    level_seeds: np.ndarray
    advantages: Any = None
    returns: Any = None
    extras: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)

    def replace(self, **changes: Any) -> "Rollout":
        """Returns a copy with other `rewards`, `values`, `advantages`, `returns` or `extras`."""
        return dataclasses.replace(self, **changes)


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Consecutive steps of a tensor with a row for each step and environment. It acts as a read-only NumPy array."""

    dtype = np.dtype(np.uint8)

    def __init__(
        self, rows: Tensor, shape: tuple[int, ...], first_row: int = 0, fetch: Callable[[], np.ndarray] | None = None
    ) -> None:
        self.rows, self.shape, self.ndim, self.first_row = rows, shape, len(shape), first_row
        self._fetch = fetch or functools.cache(lambda: np.asarray(rows))  # once for all slices

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice) or key.step not in (None, 1):
            return np.asarray(self)[key]
        steps = range(len(self))[key]
        first_row = self.first_row + steps.start * self.shape[1]
        return DeviceArray(self.rows, (len(steps), *self.shape[1:]), first_row, self._fetch)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        array = self._fetch()[self.first_row :][: len(self) * self.shape[1]].reshape(self.shape)
        array.flags.writeable = False
        return array.astype(dtype or self.dtype, copy=bool(copy))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if any(isinstance(each, DeviceArray) for each in keywords.get("out", ())):
            raise ValueError("a rollout's observations are read-only")
        arrays = (np.asarray(each) if isinstance(each, DeviceArray) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)


def checked(processed: Any, given: Rollout) -> Rollout:
    """What `Method.process` returned, with arrays that a back end can take."""
    if not isinstance(processed, Rollout):
        raise SettingsError(f"a method's process must return the rollout, not {type(processed).__name__}")
    changes = {name: value for name, value in vars(processed).items() if value is not getattr(given, name)}
    extras = {**given.extras, **changes.pop("extras", {})}
    for name, value in changes.items():
        if name not in _REPLACEABLE:
            raise SettingsError(f"a method's process can replace {', '.join(_REPLACEABLE)} and extras, not {name}")
        shape = (given.values if name == "values" else given.rewards).shape
        changes[name] = np.asarray(value, np.float32)
        if changes[name].shape != shape or not np.isfinite(changes[name]).all():
            raise SettingsError(f"a method's {name} must be finite and of shape {shape}; it gave {np.shape(value)}")
    if {"rewards", "advantages"} <= changes.keys():
        raise SettingsError(
            "a method's process replaced the advantages, so its rewards would have no effect: replace only one"
        )
    extras = {name: by_step(name, array, given.rewards.shape) for name, array in extras.items()}
    return given.replace(**changes, extras=extras)


def checked_actions(chosen: Any, shape: tuple[int, ...]) -> np.ndarray:
    """What `Method.choose_actions` returned, for logits of this shape."""
    actions, (count, choices) = np.asarray(chosen), shape
    if actions.shape != (count,) or actions.dtype.kind not in "iu" or not 0 <= actions.min() <= actions.max() < choices:
        raise SettingsError(f"a method's choose_actions must return {count} whole numbers from 0 to {choices - 1}")
    return actions


def by_step(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Any:
    """The array in the 32 bits that both back ends work in. What is on the device stays there."""
    array: Any = value if isinstance(value, DeviceArray) else np.asarray(value)
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.shape[:2] != (shape or array.shape[:2]):
        raise SettingsError(
            f"{name} must be an array of numbers whose first axes are [step, environment]"
            f"{f', {shape}' if shape else ''}, not {array.dtype} of shape {array.shape}"
        )
    if array.dtype.itemsize <= 4:
        return array
    narrow = array.astype(f"{array.dtype.kind}4")
    if array.dtype.kind != "f" and (narrow != array).any():
        raise SettingsError(f"{name} holds whole numbers that do not fit in 32 bits")
    return narrow
