"""Mixreg: Wang et al. 2020, Improving Generalization in Reinforcement Learning with Mixture Regularization."""

import dataclasses
from typing import Any

import keras
import numpy as np
from keras import ops
from scipy.special import betaincinv

import coinrun

_QUANTILES = 4096  # weights are drawn from a table, as XLA cannot compile TensorFlow's own beta draws


@dataclasses.dataclass
class MixReg(coinrun.Method):
    """Mixture regularisation (Wang et al. 2020), or `--method mixreg`.

    It trains on random blends of two samples, mixing both their observations and their targets. It does not work with a
    recurrent network.

    Args:
        alpha: The mixing weights are drawn from the distribution Beta(alpha, alpha).

    Example:
        from coinrun.methods.mixreg import MixReg

        method = MixReg(alpha=0.5)  # for coinrun.train(settings, method=method)
    """

    alpha: float = 0.2

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.is_recurrent:
            raise coinrun.SettingsError(
                "mixreg mixes steps of different episodes, so it cannot go with a recurrent network (memory)"
            )
        if not 0 < self.alpha < np.inf:
            raise coinrun.SettingsError("mixreg needs an alpha above 0")

    def change(self, minibatch: coinrun.Minibatch) -> coinrun.Minibatch:
        count = minibatch.actions.shape[0]
        partners = ops.argsort(keras.random.uniform((count,), seed=minibatch.seed))
        quantiles = betaincinv(self.alpha, self.alpha, (np.arange(_QUANTILES) + 0.5) / _QUANTILES).astype(np.float32)
        draws = keras.random.randint((count,), 0, _QUANTILES, seed=minibatch.seed)
        return mixed(minibatch, partners, ops.take(quantiles, draws))


def mixed(minibatch: coinrun.Minibatch, partners: Any, weights: Any) -> coinrun.Minibatch:
    """`weights` of each sample, and the rest of its partner."""

    def mix(column: Any) -> Any:
        share = ops.reshape(weights, (-1, *[1] * (len(column.shape) - 1)))
        return share * ops.cast(column, "float32") + (1 - share) * ops.cast(ops.take(column, partners, 0), "float32")

    if minibatch.importance is not None:  # a pair is as unlikely as both of its samples together
        minibatch = minibatch.replace(importance=minibatch.importance * ops.take(minibatch.importance, partners))
    advantages = mix(minibatch.advantages)
    advantages -= minibatch.mean(advantages)
    return minibatch.replace(
        observations=mix(minibatch.observations),
        old_log_probs=mix(minibatch.old_log_probs),
        old_values=mix(minibatch.old_values),
        returns=mix(minibatch.returns),
        advantages=advantages / (ops.sqrt(minibatch.mean(ops.square(advantages))) + 1e-8),  # as PPO's loss takes them
        actions=ops.where(weights >= 0.5, minibatch.actions, ops.take(minibatch.actions, partners)),
    )
