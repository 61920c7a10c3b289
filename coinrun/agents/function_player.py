"""A user's policy, which is any function from observations to actions."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from coinrun.agents.players import Decision, Situation
from coinrun.errors import ActionError

_ON_REQUEST = ("starts", "last_actions")  # what a function is given if it has a parameter of that name


class FunctionPlayer:
    """Each environment keeps its row, since the function may be compiled for one size, or keep a state of its own."""

    needs_full_batch, has_fixed_batch = False, True
    efficient_batch = 64

    def __init__(self, function: Callable[..., Any], num_actions: int) -> None:
        self._function, self._num_actions = function, num_actions
        self._requested = [name for name in _ON_REQUEST if name in _parameters(function)]

    def reset(self, num_envs: int) -> None:
        pass

    def decide(self, now: Situation) -> Decision:
        answer = self._function(now.observations, **{name: getattr(now, name).copy() for name in self._requested})
        count = len(now.slots)
        if not (isinstance(answer, tuple) and any(np.ndim(_plain(part)) for part in answer)):
            return Decision(_shaped("an action", answer, (count,)))
        if len(answer) != 3:
            raise ActionError(
                f"the player must return actions, or (actions, probabilities, values), not {len(answer)} results"
            )
        chances = _shaped("the actions' probabilities", answer[1], (count, self._num_actions))
        if not ((chances >= 0).all() and np.allclose(chances.sum(axis=1), 1, atol=0.02)):  # as bfloat16 rounds
            raise ActionError("the player's probabilities must add up to 1 in each row: take the softmax of logits")
        if not np.isfinite(values := _shaped("a value", answer[2], (count,))).all():
            raise ActionError("the player's values must be finite")
        with np.errstate(divide="ignore"):
            return Decision(_shaped("an action", answer[0], (count,)), np.log(chances), values)


def _parameters(function: Callable[..., Any]) -> set[str]:
    """A PyTorch module hands its arguments on to `forward`, and a Keras model to `call`."""
    names = set()
    for each in filter(callable, (function, getattr(function, "forward", None), getattr(function, "call", None))):
        try:
            names |= set(inspect.signature(each).parameters)
        except ValueError:  # compiled code may have none
            continue
    return names


def _plain(answer: Any) -> Any:
    return answer.tolist() if hasattr(answer, "tolist") else answer  # a tensor may be on a GPU


def _shaped(what: str, answer: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(_plain(answer))
    if array.shape != shape:
        raise ActionError(
            f"the player must return {what} for each of {shape[0]} observations: the shape {shape}, not {array.shape}"
        )
    return array
