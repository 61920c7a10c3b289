"""Trunks for `train(network=...)`. Keras is loaded only when one is built, by when the back end has been chosen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from coinrun.env.checks import whole_number
from coinrun.errors import naming_what_to_install

if TYPE_CHECKING:
    import keras

_MOST_UNITS = 65_536


def impala(
    widths: Sequence[int] = (16, 32, 32),
    *,
    global_pooling: bool = False,
    units: int = 256,
    input_shape: Sequence[int] = (64, 64, 3),
) -> "keras.Model":
    """Builds IMPALA's convolutional trunk in any size, for use as `train(network=...)`.

    Args:
        widths: The number of channels in each residual stage.
        global_pooling: If True, each channel of the last stage is averaged over the image. Otherwise it is flattened.
        units: The number of output features.
        input_shape: The shape of one observation.

    Returns:
        A Keras model from pixels in [0, 1] to a vector of `units` features.

    Example:
        import coinrun


        def small_trunk():  # pass this function as train(settings, network=small_trunk)
            return coinrun.impala(widths=(8, 16), global_pooling=True, units=64)


        print(small_trunk().count_params())
    """
    with naming_what_to_install():
        import keras

    from coinrun.nets.architectures.impala import stages

    widths = [whole_number("a width", width, 1, _MOST_UNITS) for width in widths]
    pixels = keras.Input(tuple(input_shape), name="pixels")
    features = stages(pixels, widths, whole_number("units", units, 1, _MOST_UNITS), global_pooling)
    return keras.Model(pixels, features, name="impala")
