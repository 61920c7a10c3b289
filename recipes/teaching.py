"""Teaches a `scout-v2` network to play from pixels as an `mlp-v2` one does from centred symbols."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

import coinrun

LESSONS = 60_000
GAMES, FRAMES = 384, 96  # a lesson is on the frames of some of the games
MONSTER_ODDS = 9  # of a frame's being chosen: monsters are the hardest to see, and only a quarter of frames show one
GRID, ROWS, COLUMNS = (8, 15, 12), 11, 10  # of the symbols, and how much of it a picture shows
SQUARES = int(np.prod(GRID))
MONSTERS = slice(4, 6)  # of the planes
GAINS = np.array([1, 1, 1, 3, 3, 3, 1, 1], np.float32) / 255  # those of `mlp-v2`
SHARPENING = 2.0  # of the student's logits at last: the teacher's entropy bonus has kept them soft

_shown = np.zeros(GRID, np.uint8)
_shown[:, :ROWS, :COLUMNS] = 1
VISIBLE = np.append(_shown, np.array([1, 1, 0, 0, 0, 0], np.uint8))  # of the last six, the velocities
DUCK = np.ravel_multi_index((7, 4, 3), GRID)  # the player's square, in the plane of ladders, which this game lacks
DUCKING = np.uint8(255) * (np.arange(len(VISIBLE)) == DUCK)


def as_pictured(symbols: Any) -> Any:
    """What a picture shows of the symbols. Of the jump's charge, that is only whether the player ducks."""
    return symbols * VISIBLE + ops.cast(symbols[:, -4:-3] > 0, symbols.dtype) * DUCKING


class Blinkers(coinrun.Method):
    """Hides what a picture does not show. A teacher who saw more would take leaps that its student cannot judge."""

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        """Ducking starts out as one step's charge, three marks. Else the teacher would hold its jump for ever."""
        layer = model.get_layer("embedding")
        kernel, bias = layer.get_weights()
        kernel[DUCK] = kernel[SQUARES + 24 : SQUARES + 27].sum(axis=0)
        layer.set_weights([kernel, bias])

    def transform(self, observations: Any, seed: Any) -> Any:
        return as_pictured(observations)

    def play(self, observations: np.ndarray, forward: Callable[..., Any], rngs: Sequence[Any]) -> np.ndarray:
        return forward(as_pictured(observations).numpy())[0]


def visible_part(symbols: np.ndarray) -> np.ndarray:
    """From rows of symbols to (n, rows, columns, planes), as the student's map is laid out."""
    return symbols[:, :SQUARES].reshape(-1, *GRID)[:, :, :ROWS, :COLUMNS].transpose(0, 2, 3, 1)


def inherit(teacher: keras.Model, student: keras.Model) -> None:
    """Gives the student the teacher's layers, so that it plays as well as soon as its map is right."""
    for layer in teacher.layers:
        if layer.weights and layer.name != "embedding":
            student.get_layer(layer.name).set_weights(layer.get_weights())
    kernel, bias = teacher.get_layer("embedding").get_weights()
    squares, velocities, hidden = np.split(kernel, [SQUARES, SQUARES + 24])
    kernel = np.concatenate([visible_part(squares.T).reshape(len(bias), -1).T, velocities])
    student.get_layer("embedding").set_weights([kernel, bias - 0.5 * hidden.sum(axis=0)])  # an empty mark is -0.5


class Muon(keras.optimizers.SGD):
    """For convolutions, which Keras's own leaves to Adam. The eye learns several times faster with it."""

    orthogonalised = keras.optimizers.Muon().zeropower_via_newtonschulz5

    def update_step(self, gradient: tf.Tensor, kernel: tf.Variable, learning_rate: tf.Tensor) -> None:
        momentum = self.momentums[self._get_variable_index(kernel)]
        momentum.assign(self.momentum * momentum + gradient)
        matrix = self.orthogonalised(ops.reshape(gradient + self.momentum * momentum, (-1, kernel.shape[-1])), steps=5)
        kernel.assign_sub(learning_rate * 0.2 * max(matrix.shape) ** 0.5 * ops.reshape(matrix, kernel.shape))


def make_lesson(student: keras.Model, lessons: int) -> Callable[..., tf.Tensor]:
    """A function that takes one step towards the teacher's answers, and returns the student's own logits."""

    def schedule(rate: float, warmup: int) -> keras.optimizers.schedules.CosineDecay:
        return keras.optimizers.schedules.CosineDecay(0.0, lessons - warmup, warmup_target=rate, warmup_steps=warmup)

    model = keras.Model(student.input, [*student.outputs, student.get_layer("planes").output])
    eye = keras.Model(student.input, model.outputs[-1]).trainable_weights
    kernels, rest_of_eye = eye[:-2:2], [*eye[1:-2:2], *eye[-2:]]
    inherited = [weight for weight in model.trainable_weights if all(weight is not other for other in eye)]
    groups = (kernels, rest_of_eye, inherited)
    optimizers = (
        Muon(schedule(2e-3, lessons // 100), momentum=0.9),
        keras.optimizers.Adam(schedule(2e-3, lessons // 100), beta_2=0.99),
        keras.optimizers.Adam(schedule(1e-4, lessons // 3), beta_2=0.99),
    )

    @tf.function
    def lesson(pixels: tf.Tensor, true_logits: tf.Tensor, true_values: tf.Tensor, true_maps: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits, values, maps = model(pixels)
            loss = ops.mean(ops.categorical_crossentropy(ops.softmax(true_logits), logits, from_logits=True))
            loss += 10 * ops.mean(ops.square(values - true_values)) + 300 * ops.mean(ops.square(maps - true_maps))
        for optimizer, gradients, weights in zip(optimizers, tape.gradient(loss, groups), groups, strict=True):
            optimizer.apply(gradients, weights)
        return logits

    return lesson


def teach(teacher: coinrun.Agent, student: coinrun.Agent, lessons: int = LESSONS) -> None:
    """The two see the same games. The teacher plays at first, and the student then takes the steps of its lessons."""
    inherit(teacher.model, student.model)
    twins = [coinrun.VectorEnv(num_envs=GAMES, observation=kind) for kind in ("pixels", "centred")]
    pixels, symbols = (games.reset(seed=1)[0] for games in twins)
    lesson, rng = make_lesson(student.model, lessons), np.random.default_rng(1)
    answer = tf.function(lambda symbols: teacher.model(as_pictured(symbols)), jit_compile=True)
    for number in range(1, lessons + 1):
        if number % 5000 == 0:  # the manual's score is on the levels of seed 0
            print(f"lesson {number}: solves {coinrun.evaluate(student, episodes=1000, seed=1).solved:.1%}", flush=True)
        logits, values = map(np.array, answer(symbols))
        odds = np.where(visible_part(symbols)[..., MONSTERS].any(axis=(1, 2, 3)), MONSTER_ODDS, 1)
        chosen = rng.choice(GAMES, FRAMES, replace=False, p=odds / odds.sum())
        true_maps = visible_part(as_pictured(symbols[chosen]).numpy()) * GAINS
        own = lesson(pixels[chosen], logits[chosen], values[chosen], true_maps)
        if number > lessons // 10:
            logits[chosen] = own
        actions = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
        pixels, symbols = (games.step(actions)[0] for games in twins)
    for weight in student.model.get_layer("logits").weights:
        weight.assign(SHARPENING * weight)
