"""Mixreg: Wang et al. 2020, Improving Generalization in Reinforcement Learning with Mixture Regularization."""

import dataclasses
from typing import Any

import keras
from keras import ops

import coinrun


@dataclasses.dataclass
class MixReg(coinrun.Method):
    """Learns from mixtures of two samples."""

    alpha: float = 0.2  # weights are drawn from Beta(alpha, alpha)

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.use_lstm:
            raise coinrun.SettingsError("mixreg mixes steps of different episodes, which an LSTM cannot follow")
        if not self.alpha >= 0.1:  # below that, float32 rounds both halves of some draws to 0
            raise coinrun.SettingsError("mixreg needs an alpha of 0.1 or more")

    def change(self, minibatch: coinrun.Minibatch) -> coinrun.Minibatch:
        count = minibatch.actions.shape[0]
        partners = ops.argsort(keras.random.uniform((count,), seed=minibatch.seed))
        first, second = (keras.random.gamma((count,), self.alpha, seed=minibatch.seed) for _ in range(2))
        return mixed(minibatch, partners, ops.divide_no_nan(first, first + second))


def mixed(minibatch: coinrun.Minibatch, partners: Any, weights: Any) -> coinrun.Minibatch:
    """`weights` of each sample, and the rest of its partner."""

    def mix(column: Any) -> Any:
        share = ops.reshape(weights, (-1, *[1] * (len(column.shape) - 1)))
        return share * ops.cast(column, "float32") + (1 - share) * ops.cast(ops.take(column, partners, 0), "float32")

    advantages = mix(minibatch.advantages)
    return minibatch.replace(
        observations=mix(minibatch.observations),
        old_log_probs=mix(minibatch.old_log_probs),
        old_values=mix(minibatch.old_values),
        returns=mix(minibatch.returns),
        advantages=(advantages - ops.mean(advantages)) / (ops.std(advantages) + 1e-8),  # as PPO's loss takes them
        actions=ops.where(weights >= 0.5, minibatch.actions, ops.take(minibatch.actions, partners)),
    )
