"""Convolution and pooling, rearranged into the shapes that hardware is good at. The results are the usual ones."""

import numpy as np
from keras import ops

from coinrun.learn.backend import Tensor

TUNE = {"channels": 64, "pool": True, "first": 8}


def patch_convolution(x: Tensor, kernel: Tensor, stride: int) -> Tensor:
    """An unpadded strided convolution of a picture, as an unstrided one over its stride x stride patches.

    Three channels leave most of a vector unit idle; 48 do not.
    """
    _, height, width, channels = x.shape
    rows, columns, taps = height // stride, width // stride, kernel.shape[0] // stride
    depth = stride * stride * channels
    x = ops.reshape(x[:, : rows * stride, : columns * stride], (-1, rows, stride, columns, stride * channels))
    x = ops.reshape(ops.transpose(x, (0, 1, 3, 2, 4)), (-1, rows, columns, depth))
    kernel = ops.transpose(ops.reshape(kernel, (taps, stride, taps, stride * channels, -1)), (0, 2, 1, 3, 4))
    return _convolve(x, ops.reshape(kernel, (taps, taps, depth, -1)), 1, "valid")


def convolution(x: Tensor, kernel: Tensor, stride: int, padding: str, on_gpu: bool) -> Tensor:
    _, _, width, channels = x.shape
    if padding == "valid" and stride > 2 and kernel.shape[0] % stride == 0:
        return patch_convolution(x, kernel, stride)
    fold = TUNE["first"] if channels < 8 else TUNE["channels"] // channels
    if on_gpu and (kernel.shape[1], stride, padding) == (3, 1, "same") and fold > 1 and width % fold == 0:
        return folded_convolution(x, kernel, fold)
    return _convolve(x, kernel, stride, padding)


def folded_convolution(x: Tensor, kernel: Tensor, fold: int) -> Tensor:
    """A 3 x 3 "same" convolution that treats `fold` neighbouring pixels as one with `fold` times the channels.

    It multiplies by many zeros, but tensor cores are far faster on wide tiles than on IMPALA's 16 channels.
    """
    _, height, width, channels = x.shape
    filters = kernel.shape[-1]
    block, source, target = np.ogrid[:3, :fold, :fold]
    tap = (block - 1) * fold + source - target + 1
    chosen = ops.cast(tap[..., None] == np.arange(3), kernel.dtype)
    wide = ops.reshape(ops.einsum("bstx,yxcf->ybsctf", chosen, kernel), (3, 3, fold * channels, fold * filters))
    x = _convolve(ops.reshape(x, (-1, height, width // fold, fold * channels)), wide, 1, "same")
    return ops.reshape(x, (-1, height, width, filters))


def max_pool(x: Tensor, on_gpu: bool) -> Tensor:
    """3 x 3, stride 2, "same" padding."""
    if on_gpu and TUNE["pool"] and x.shape[1] % 2 == x.shape[2] % 2 == 0:
        # The gradient of a window is a scatter; that of these comparisons fuses with its neighbours.
        return _pool_axis(_pool_axis(x, 1), 2)
    return ops.max_pool(x, 3, 2, "same", data_format="channels_last")


def _pool_axis(x: Tensor, axis: int) -> Tensor:
    before = (slice(None),) * axis
    pairs = ops.reshape(x, (*x.shape[:axis], x.shape[axis] // 2, 2, *x.shape[axis + 1 :]))
    first, second = pairs[*before, :, 0], pairs[*before, :, 1]
    third = ops.concatenate([first[*before, 1:], first[*before, -1:]], axis)
    best = ops.where(first >= second, first, second)
    return ops.where(best >= third, best, third)


def _convolve(x: Tensor, kernel: Tensor, stride: int, padding: str) -> Tensor:
    return ops.conv(x, kernel, stride, padding, data_format="channels_last")
