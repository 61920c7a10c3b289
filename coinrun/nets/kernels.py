"""Convolution and bias, arranged for the hardware's speed and rounding. The results are the usual ones."""

from keras import ops

from coinrun.nets.backend import Tensor


def convolution(x: Tensor, kernel: Tensor, stride: int, padding: str) -> Tensor:
    if padding == "valid" and stride > 2 and kernel.shape[0] % stride == 0:
        x, kernel, stride = *_as_patches(x, kernel, stride), 1
    return ops.conv(x, kernel, stride, padding, data_format="channels_last")


def biased(x: Tensor, bias: Tensor) -> Tensor:
    """Adds in float32. The bias's gradient is a sum over all samples and places, which bfloat16 would cut short."""
    return ops.cast(ops.cast(x, "float32") + bias, ops.dtype(x))


def _as_patches(x: Tensor, kernel: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """An unpadded strided convolution of a picture, as an unstrided one over its stride x stride patches.

    Three channels leave most of a vector unit idle; 48 do not.
    """
    _, height, width, channels = x.shape
    rows, columns, taps = height // stride, width // stride, kernel.shape[0] // stride
    depth = stride * stride * channels
    x = ops.reshape(x[:, : rows * stride, : columns * stride], (-1, rows, stride, columns, stride * channels))
    x = ops.reshape(ops.transpose(x, (0, 1, 3, 2, 4)), (-1, rows, columns, depth))
    kernel = ops.transpose(ops.reshape(kernel, (taps, stride, taps, stride * channels, -1)), (0, 2, 1, 3, 4))
    return x, ops.reshape(kernel, (taps, taps, depth, -1))
