"""The arithmetic that turns a rollout into targets, as pure functions."""

import numpy as np


def generalised_advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, gamma: float, gae_lambda: float
) -> np.ndarray:
    """A[t] = r[t] + gamma V[t+1] - V[t] + gamma lambda A[t+1], without the terms in t+1 where step t ended an episode.

    Arrays have a row per step. `values` has one more, for the observation after the last.
    """
    discounts = np.where(ended, np.float32(0), np.float32(gamma))
    advantages = rewards + discounts * values[1:] - values[:-1]
    decay = discounts * np.float32(gae_lambda)
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += decay[step] * advantages[step + 1]
    return advantages


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """x - log(sum(exp x)), over the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
