"""A method that uses every hook. It is in a file of its own so that `--method` can name it."""

import keras
from keras import ops

import coinrun


class Probe(coinrun.Method):
    def __init__(self, weight=1.0):
        self.weight, self.updates = weight, 0

    def build(self, settings, model):
        self.head = keras.layers.Dense(1)
        self.head.build(model.get_layer("features").output.shape)
        self.dimming = keras.Variable(1.0, trainable=False)

    def begin_update(self, rng):
        self.dimming.assign(self.dimming * rng.uniform(0.8, 0.9))

    def transform(self, observations, seed):
        return ops.cast(observations, "float32") * self.dimming

    def loss(self, minibatch):
        noisy = minibatch.forward(keras.random.uniform(minibatch.observations.shape, 0, 255, seed=minibatch.seed))
        minibatch.log("dimming", ops.convert_to_tensor(self.dimming))
        return {"probe": self.weight * ops.square(self.head(noisy.features) - 1)}

    def end_update(self, metrics):
        self.updates += 1
        return {"updates_seen": self.updates, "head_bias": self.head.bias.numpy()[0]}

    def get_state(self):
        return self.updates

    def set_state(self, state):
        self.updates = state
