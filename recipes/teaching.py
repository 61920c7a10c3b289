"""Teaches a `scout-v2` network to play from pixels as an `mlp-v2` one does from centred symbols."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

import coinrun

LESSONS = 40_000
GAMES = 128  # each gives a frame to each lesson
GRID, ROWS, COLUMNS = (8, 15, 12), 11, 10  # of the symbols, and how much of it a picture shows
SQUARES = int(np.prod(GRID))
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


def visible_part(squares: np.ndarray) -> np.ndarray:
    """From (squares, n) in the order of the symbols to (rows, columns, planes, n), as the student's map is laid out."""
    return squares.reshape(*GRID, -1)[:, :ROWS, :COLUMNS].transpose(1, 2, 0, 3)


def inherit(teacher: keras.Model, student: keras.Model) -> None:
    """Gives the student the teacher's layers, so that it plays as well as soon as its map is right."""
    for layer in teacher.layers:
        if layer.weights and layer.name != "embedding":
            student.get_layer(layer.name).set_weights(layer.get_weights())
    kernel, bias = teacher.get_layer("embedding").get_weights()
    squares, velocities, hidden = np.split(kernel, [SQUARES, SQUARES + 24])
    kernel = np.concatenate([visible_part(squares).reshape(-1, len(bias)), velocities])
    student.get_layer("embedding").set_weights([kernel, bias - 0.5 * hidden.sum(axis=0)])  # an empty mark is -0.5


def make_lesson(student: keras.Model, lessons: int) -> Callable[..., tf.Tensor]:
    """A function that takes one step towards the teacher's answers, and returns the student's own logits."""
    model = keras.Model(student.input, [*student.outputs, student.get_layer("planes").output])
    eye = keras.Model(student.input, model.outputs[-1]).trainable_weights
    inherited = [weight for weight in model.trainable_weights if all(weight is not other for other in eye)]
    for_eye, for_inherited = (
        keras.optimizers.Adam(
            keras.optimizers.schedules.CosineDecay(0.0, lessons - warmup, warmup_target=rate, warmup_steps=warmup),
            beta_2=0.99,
        )
        for rate, warmup in ((2e-3, lessons // 100), (1e-4, lessons // 3))
    )

    @tf.function
    def lesson(pixels: tf.Tensor, true_logits: tf.Tensor, true_values: tf.Tensor, true_maps: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits, values, maps = model(pixels)
            loss = ops.mean(ops.categorical_crossentropy(ops.softmax(true_logits), logits, from_logits=True))
            loss += 10 * ops.mean(ops.square(values - true_values)) + 300 * ops.mean(ops.square(maps - true_maps))
        of_eye, of_inherited = tape.gradient(loss, [eye, inherited])
        for_eye.apply(of_eye, eye)
        for_inherited.apply(of_inherited, inherited)
        return logits

    return lesson


def teach(teacher: coinrun.Agent, student: coinrun.Agent, lessons: int = LESSONS) -> None:
    """The two see the same games. The teacher plays at first, and the student then takes every other step."""
    inherit(teacher.model, student.model)
    twins = [coinrun.VectorEnv(num_envs=GAMES, observation=kind) for kind in ("pixels", "centred")]
    pixels, symbols = (games.reset(seed=1)[0] for games in twins)
    lesson, rng = make_lesson(student.model, lessons), np.random.default_rng(1)
    answer = tf.function(teacher.model)
    for number in range(1, lessons + 1):
        if number % 5000 == 0:  # the manual's score is on the levels of seed 0
            print(f"lesson {number}: solves {coinrun.evaluate(student, episodes=1000, seed=1).solved:.1%}", flush=True)
        for is_lesson in (False, True):
            pictured = as_pictured(symbols).numpy()
            logits, values = answer(pictured)
            if is_lesson:
                own = lesson(pixels, logits, values, np.moveaxis(visible_part(pictured[:, :SQUARES].T), -1, 0) * GAINS)
                logits = own if number > lessons // 10 else logits
            actions = np.argmax(logits.numpy() + rng.gumbel(size=logits.shape), axis=1)
            pixels, symbols = (games.step(actions)[0] for games in twins)
    for weight in student.model.get_layer("logits").weights:
        weight.assign(SHARPENING * weight)
