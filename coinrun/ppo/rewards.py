"""The reward that the learner is given. Scores are always in the game's own."""

from typing import NamedTuple

import numpy as np

_CLIP = 10.0
_EPSILON = 1e-8


class Normaliser(NamedTuple):
    """Divides rewards by the running deviation of the discounted return, as baselines' VecNormalize does."""

    returns: np.ndarray  # of each environment's episode so far
    seen: float = 1e-4
    mean: float = 0.0
    variance: float = 1.0

    def normalise(self, rewards: np.ndarray, ended: np.ndarray, gamma: float) -> tuple[np.ndarray, "Normaliser"]:
        """Rewards with a row per step, each by the deviation at that step; and the normaliser after them."""
        returns, seen, mean, variance = self
        scaled = np.empty_like(rewards)
        for step, reward in enumerate(rewards):
            returns = returns * gamma + reward
            share = len(returns) / (seen + len(returns))
            shift = float(returns.mean()) - mean
            variance = (1 - share) * variance + share * float(returns.var()) + share * (1 - share) * shift**2
            seen, mean = seen + len(returns), mean + share * shift
            scaled[step] = np.clip(reward / np.sqrt(variance + _EPSILON), -_CLIP, _CLIP)
            returns = np.where(ended[step], 0, returns)
        return scaled, Normaliser(returns, seen, mean, variance)
