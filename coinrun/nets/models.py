"""An agent as an ordinary Keras model: a trunk, an optional memory, and the value and policy heads."""

import contextlib
import functools
import pkgutil
import random
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from keras import layers
from keras.initializers import Orthogonal

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.recurrent import Recurrent
from coinrun.nets.weights import Shape
from coinrun.settings.catalogue import ARCHITECTURES
from coinrun.settings.settings import Settings, env_options


def trunk_model(settings: Settings, observation_shape: Shape, custom: keras.Layer | None) -> keras.Model:
    observations = keras.Input(observation_shape, dtype="uint8", name="observations")
    if custom is not None:
        return keras.Model(observations, custom(layers.Rescaling(1 / 255, name="observations_scaled")(observations)))
    trunk = pkgutil.resolve_name(f"coinrun.nets.architectures.{ARCHITECTURES[settings.architecture].trunk}")
    return keras.Model(observations, trunk(observations, settings))


def agent_model(
    settings: Settings, trunk: keras.Model, recurrent: Recurrent | None, value_gain: float
) -> tuple[keras.Model, list[layers.Dense]]:
    """A model from observations to (logits, values), or from those and `MemoryInputs` to these and the next state.

    With it come its layers after the trunk: the memory's, the value's and the policy's.
    """
    observations, features = trunk.input, trunk.output
    policy_gain = recurrent.policy_gain if recurrent else 0.01
    value = layers.Dense(1, kernel_initializer=Orthogonal(value_gain), name="value")
    policy = layers.Dense(env_options(settings).num_actions, kernel_initializer=Orthogonal(policy_gain), name="logits")

    def heads(features: Tensor) -> tuple[Tensor, Tensor]:
        return policy(features), layers.Reshape((), name="values")(value(features))

    if not recurrent:
        return _refusing_floats(keras.Model(observations, heads(features), name="agent")), [value, policy]
    memory = recurrent.keras_inputs()
    features, next_state = recurrent.step(features, memory)
    inputs = (observations, *(each for each in memory if each is not None))
    model = keras.Model(inputs, (*heads(features), next_state), name="agent")
    return _refusing_floats(model), [*recurrent.layers, value, policy]


def on_floats(model: keras.Model) -> keras.Model:
    """The same layers, behind inputs that are not cast to bytes."""

    def uncast(given: Tensor) -> Tensor:
        return keras.Input(given.shape[1:], dtype="float32" if given.dtype == "uint8" else given.dtype, name=given.name)

    inputs = keras.tree.map_structure(uncast, model.input)
    return keras.models.clone_model(model, inputs, lambda layer: layer)


def _refusing_floats(model: keras.Model) -> keras.Model:
    """Keras would cast them to bytes. A subclass would keep a saved model from opening without this package."""
    call = model.call

    @functools.wraps(call)
    def checked(inputs: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        observations = inputs["observations"] if isinstance(inputs, dict) else keras.tree.flatten(inputs)[0]
        if "float" in str(observations.dtype):
            raise SettingsError("this model takes uint8 observations; agent.float_model takes floats from 0 to 255")
        return call(inputs, *arguments, **keywords)

    model.call = checked
    return model


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras's initialisers take their seeds from Python's generator. It and NumPy's are put back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed % 2**32)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
