"""DrAC: Raileanu et al. 2021, Automatic Data Augmentation for Generalization in Reinforcement Learning."""

import dataclasses
from typing import Any

import keras
from keras import ops

import coinrun


@dataclasses.dataclass
class DrAC(coinrun.Method):
    """Data-regularised actor-critic (Raileanu et al. 2021), or `--method drac`.

    It adds losses that make the policy and the value on a randomly shifted image match those on the original. It needs
    pixel observations.

    Args:
        weight: The coefficient of those losses.
        pad: The largest shift, in pixels.

    Example:
        from coinrun.methods.drac import DrAC

        method = DrAC(weight=0.2)  # for coinrun.train(settings, method=method)
    """

    weight: float = 0.1
    pad: int = 12

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.observation != "pixels":
            raise coinrun.SettingsError("drac shifts images, so it needs --observation pixels")
        if self.pad not in range(settings.obs_size) or not self.weight >= 0:
            raise coinrun.SettingsError(
                "drac needs a weight of 0 or more, and a pad that is a whole number below --obs-size"
            )

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        count, pad = minibatch.observations.shape[0], int(self.pad)
        offsets = keras.random.randint((2, count), -pad, pad + 1, seed=minibatch.seed)
        shifted = minibatch.forward(shift(minibatch.observations, offsets[0], offsets[1]))
        policy, values = ops.stop_gradient(ops.softmax(minibatch.logits)), ops.stop_gradient(minibatch.values)
        return {
            "drac_policy": -self.weight * ops.sum(policy * ops.log_softmax(shifted.logits), axis=1),
            "drac_value": self.weight * ops.square(shifted.values - values) / 2,
        }


def shift(pictures: Any, down: Any, right: Any) -> Any:
    """Each picture seen through a window that is moved by its own offsets. Edges are repeated outward."""
    count, height, width, channels = pictures.shape
    rows = ops.clip(ops.arange(height) + down[:, None], 0, height - 1) + height * ops.arange(count)[:, None]
    columns = ops.clip(ops.arange(width) + right[:, None], 0, width - 1)
    return ops.take(ops.reshape(pictures, (-1, channels)), width * rows[:, :, None] + columns[:, None, :], axis=0)
