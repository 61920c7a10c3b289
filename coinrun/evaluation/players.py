"""Who chooses the actions in an evaluation: an agent's policy, or any function of observations."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from coinrun.errors import ActionError
from coinrun.nets.policy import Policy


class Decision(NamedTuple):
    actions: np.ndarray
    logits: np.ndarray | None = None
    values: np.ndarray | None = None


class Player(Protocol):
    needs_full_batch: bool  # if so, idle slots play on, uncounted
    has_fixed_batch: bool  # if so, it is shown every slot at every step

    def sit_down(self, num_envs: int) -> None:
        """Called before the first decision."""

    def decide(
        self, observations: np.ndarray, starts: np.ndarray, slots: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> Decision:
        """For `slots`, given their observations, whether each begins an episode, and each episode's generator."""


class PolicyPlayer:
    def __init__(self, policy: Policy, greedy: bool = False, random_share: float = 0.0) -> None:
        """`random_share` of its actions are uniform ones."""
        self._policy, self._greedy, self._random_share = policy, greedy, random_share
        self.needs_full_batch = policy.uses_batch_statistics
        self.has_fixed_batch = policy.backend.resident or policy.uses_batch_statistics
        self.efficient_batch = 256 if policy.backend.resident or not policy.network.convolves else 64

    def sit_down(self, num_envs: int) -> None:
        self._state = np.zeros((num_envs, self._policy.network.state_size), np.float32)

    def decide(
        self, observations: np.ndarray, starts: np.ndarray, slots: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> Decision:
        logits, values, self._state[slots] = self._policy.predict(observations, self._state[slots], starts)
        noise = 0 if self._greedy else [rng.gumbel(size=logits.shape[1]) for rng in rngs]
        actions = (logits + noise).argmax(axis=1)
        for row, rng in enumerate(rngs if self._random_share else ()):
            if rng.random() < self._random_share:
                actions[row] = rng.integers(logits.shape[1])
        return Decision(actions, logits, values)


class FunctionPlayer:
    """Each environment keeps its row, since the function may be compiled for one size, or keep a state of its own."""

    needs_full_batch, has_fixed_batch = False, True
    efficient_batch = 64

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self._function = function

    def sit_down(self, num_envs: int) -> None:
        pass

    def decide(
        self, observations: np.ndarray, starts: np.ndarray, slots: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> Decision:
        answer = self._function(observations)
        actions = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer)  # a tensor may be on a GPU
        if actions.shape != slots.shape:
            raise ActionError(
                f"the player must return an action for each of {len(slots)} observations, not the shape {actions.shape}"
            )
        return Decision(actions)


class BlindPlayer:
    """Never looks, and tosses a coin between two actions at every step."""

    needs_full_batch, has_fixed_batch = False, False

    def __init__(self, actions: tuple[int, int]) -> None:
        self._actions = actions

    def sit_down(self, num_envs: int) -> None:
        pass

    def decide(
        self, observations: np.ndarray, starts: np.ndarray, slots: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> Decision:
        return Decision(np.array([self._actions[rng.random() < 0.5] for rng in rngs]))
