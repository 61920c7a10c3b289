"""IBAC-SNI: Igl et al. 2019, Generalization in Reinforcement Learning with Selective Noise Injection and
Information Bottleneck."""

import dataclasses
import math
from typing import Any

import keras
from keras import ops

import coinrun


@dataclasses.dataclass
class IBAC(coinrun.Method):
    """Information bottleneck actor-critic with selective noise injection (Igl et al. 2019), or `--method ibac`.

    It turns the trunk's last layer into a noisy bottleneck. Acting, evaluation and the value function use that layer
    without the noise. It needs a built-in trunk, and does not work with a recurrent network.

    Args:
        weight: The coefficient of the bottleneck's KL penalty.
        draws: The number of noise samples for each observation.

    Example:
        from coinrun.methods.ibac import IBAC

        method = IBAC(weight=1e-3)  # for coinrun.train(settings, method=method)
    """

    weight: float = 1e-4
    draws: int = 12

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.network or settings.is_recurrent:
            raise coinrun.SettingsError(
                "ibac changes the last layer of a built-in trunk, so it cannot go with --network or a recurrent "
                "network (memory)"
            )
        if self.draws not in range(1, 1001) or not self.weight >= 0:
            raise coinrun.SettingsError("ibac needs a weight of 0 or more, and from 1 to 1,000 draws")
        means = model.get_layer("last_dense")
        self.rho = keras.layers.Dense(means.units, name="rho")
        self.rho.build(means.input.shape)

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        mean = ops.cast(minibatch.layers["last_dense"], "float32")
        deviation = ops.softplus(self.rho(minibatch.layers["last_hidden"]) - 5)
        noise = keras.random.normal((int(self.draws), *mean.shape), seed=minibatch.seed)
        log_policies = ops.log_softmax(minibatch.heads(ops.relu(mean + deviation * noise))[0])

        clean = minibatch.ppo_terms(minibatch.logits, minibatch.values)
        noisy = minibatch.ppo_terms(ops.logsumexp(log_policies, axis=0), minibatch.values)  # the mean of the policies
        noisy_entropy = -minibatch.mean(ops.transpose(ops.sum(ops.exp(log_policies) * log_policies, axis=-1)))
        return {
            "policy_loss": (clean.policy_loss + noisy.policy_loss) / 2,
            "policy_entropy": (clean.policy_entropy + noisy_entropy) / 2,
            "ibac_information": self.weight * information(mean, deviation),
        }


def information(mean: Any, deviation: Any) -> Any:
    """The KL divergence from these normals to the standard one, in bits, summed over units."""
    nats = (ops.square(mean) + ops.square(deviation) - 1) / 2 - ops.log(deviation + 1e-30)
    return ops.sum(nats, axis=-1) / math.log(2)
