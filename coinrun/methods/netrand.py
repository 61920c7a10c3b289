"""Network randomisation: Lee et al. 2020, Network Randomization."""

import dataclasses
import warnings
from typing import Any

import keras
import numpy as np
from keras import ops

import coinrun

_SQUARES = (slice(12), slice(24))  # the rows and columns that show the velocity
_SHORT_RUN = 9_000_000  # steps: see the comparison in docs/results.md


@dataclasses.dataclass
class NetRand(coinrun.Method):
    """Network randomisation (Lee et al. 2020), or `--method netrand`.

    In training, the agent sees its observations through random convolutions, which are drawn again for each update. A
    feature-matching loss keeps its features close to those of the original image. Evaluation uses the original images.
    Each observation must be a single 64 x 64 colour frame.

    It differs from the authors' code in two ways. They draw one convolution on each rank. With only one for a whole
    update, the errors that it causes in the value push every sample the same way, and the policy can collapse. So here
    each image gets one of `draws` convolutions, chosen by its own pixels so that it is the same when acting and when
    learning. Also, since they convolve the network's scaled input, the convolution here is centred on the grey that the
    network scales to 0. Centred on black, it would shift such a network's whole input by twice its signal.

    Args:
        weight: The coefficient of the feature-matching loss.
        clean_share: The fraction of updates that use the original images.
        draws: The number of different convolutions in each update.

    Example:
        from coinrun.methods.netrand import NetRand

        method = NetRand(clean_share=0.2)  # for coinrun.train(settings, method=method)
    """

    weight: float = 0.002
    clean_share: float = 0.1
    draws: int = 8

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.observation != "pixels" or model.inputs[0].shape[1:] != (64, 64, 3):
            raise coinrun.SettingsError(
                "netrand needs observations that are one 64 x 64 colour image: no symbols, frame stack, greyscale or "
                "other --obs-size"
            )
        if not (0 <= self.clean_share <= 1 and self.weight >= 0):
            raise coinrun.SettingsError("netrand needs a weight of 0 or more, and a clean_share from 0 to 1")
        if not (isinstance(self.draws, int) and 1 <= self.draws <= 4096):
            raise coinrun.SettingsError("netrand needs a whole number of draws, from 1 to 4,096")
        if settings.total_timesteps < _SHORT_RUN:
            message = f"netrand learns slowly, and in under {_SHORT_RUN:,} steps may do no better than blind play"
            warnings.warn(message, coinrun.CoinRunWarning, stacklevel=1)
        # A kernel's numbers are independent, so each shuffle of them is another draw.
        self.shuffles = np.random.default_rng(0).random((self.draws, 3**4)).argsort().astype(np.int32)
        self.zero = sum(-layer.offset / layer.scale for layer in model.layers if layer.name == "pixels")
        self.kernel = keras.Variable(np.zeros((3, 3, 3, 3)), dtype="float32", trainable=False)
        self.is_clean = keras.Variable(0.0, dtype="float32", trainable=False)
        self.kept = np.zeros((64, 64, 3), np.float32)  # a CPU is slow to broadcast over colours
        is_painted = settings.game_type == "standard" if settings.paint_vel_info < 0 else settings.paint_vel_info
        self.kept[_SQUARES] = is_painted

    def begin_update(self, rng: np.random.Generator) -> None:
        self.kernel.assign(keras.initializers.GlorotNormal(int(rng.integers(1, 2**30)))(self.kernel.shape))
        self.is_clean.assign(float(rng.random() < self.clean_share))

    def transform(self, observations: Any, seed: Any) -> Any:
        return self.randomised(observations, ops.maximum(self.kept, self.is_clean))

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        clean = minibatch.forward(minibatch.observations).features
        randomised = minibatch.forward(self.randomised(minibatch.observations, self.kept)).features
        return {"netrand_features": self.weight * ops.square(randomised - ops.stop_gradient(clean))}

    def randomised(self, observations: Any, kept: Any) -> Any:
        """The convolved picture, but the clean one where `kept` is 1."""
        pixels = ops.cast(observations, "float32")
        draws = ops.sum(ops.cast(observations[:, ::4, ::4], "int32"), axis=(1, 2, 3)) % self.draws
        kernels = ops.take(ops.reshape(self.kernel, (-1,)), ops.take(self.shuffles, draws, axis=0))
        centred = (pixels - self.zero) * (1 - self.kept)
        recoloured = self.zero + convolved(centred, ops.reshape(kernels, (-1, 3, 3, 3, 3)))
        return recoloured * (1 - kept) + pixels * kept


def convolved(pictures: Any, kernels: Any) -> Any:
    """Each picture through its own kernel, as depthwise convolutions whose channels are the pictures."""
    planes = ops.split(ops.transpose(pictures, (3, 1, 2, 0)), 3)
    taps = ops.transpose(kernels, (4, 3, 1, 2, 0))[..., None]  # [colour out, colour in, row, column, picture, 1]
    same = {"padding": "same", "data_format": "channels_last"}
    colours = [sum(ops.depthwise_conv(planes[i], taps[out, i], **same) for i in range(3)) for out in range(3)]
    return ops.transpose(ops.concatenate(colours), (3, 1, 2, 0))
