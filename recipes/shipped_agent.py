"""Makes the shipped agent: PPO trains a teacher on symbols, and a student learns from pixels to play as it does.

TF_ENABLE_ONEDNN_OPTS=1 python recipes/shipped_agent.py coinrun/nets/pretrained/sav_standard_0
"""

import sys
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import ops

import coinrun

TEACHING = "it imitates an agent that saw symbolic observations, and was shown their map"
LESSONS = 20_000
GAMES = 256  # each gives a frame to each lesson
MAP_GAINS = np.array([1, 1, 0, 1, 1, 3, 3, 3], np.float32)  # of the symbols' first planes; monsters are rare
LADDERS, PLAYER = 2, 8  # planes
PATCH_ROWS, PATCH_COLUMNS = np.arange(12) - 5.3, np.arange(12) - 4.9  # scout's patches, in cells from the player
SHARPENING = 2.0  # of the teacher's logits, which its entropy bonus has kept soft, and at last of the student's


def train_teacher() -> coinrun.Agent:
    basics = coinrun.Settings(preset="symbolic", run_id="basics", seed=1, resume=True)
    coinrun.train(basics)
    # A gamma nearer to 1 makes waiting almost free, and a run can then collapse into standing still.
    hardest = {"high_difficulty": True, "total_timesteps": 30_000_000}
    return coinrun.train(basics.replace(run_id="teacher", restore_id="basics", **hardest))


def maps_of(symbols: np.ndarray) -> np.ndarray:
    """What lies under each of the student's patches. Its picture follows the player, and the symbols keep to cells."""
    cells, player = np.arange(symbols.shape[1]), symbols[..., PLAYER].astype(np.float32)

    def shares(patches: np.ndarray, cover: np.ndarray) -> np.ndarray:
        centres = (cover @ cells / cover.sum(axis=1))[:, None] + patches
        return np.maximum(1 - np.abs(centres.clip(0, cells[-1])[..., None] - cells), 0).astype(np.float32)

    planes = np.delete(symbols[..., :PLAYER] * (MAP_GAINS / 255), LADDERS, axis=-1)
    rows, columns = shares(PATCH_ROWS, player.sum(axis=2)), shares(PATCH_COLUMNS, player.sum(axis=1))
    return np.einsum("nri,nijp,ncj->nrcp", rows, planes, columns, optimize=True)


def make_lesson(student: coinrun.Agent, lessons: int) -> Callable[..., tf.Tensor]:
    """A function that takes one step towards the teacher's answers, and returns the student's own logits."""
    model = keras.Model(student.model.input, [*student.model.outputs, student.model.get_layer("planes").output])
    rate = keras.optimizers.schedules.CosineDecay(0.0, lessons - 200, warmup_target=1.5e-3, warmup_steps=200)
    optimiser = keras.optimizers.Adam(rate, beta_2=0.99)

    @tf.function
    def lesson(pixels: tf.Tensor, true_logits: tf.Tensor, true_values: tf.Tensor, true_maps: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits, values, maps = model(pixels)
            loss = ops.mean(ops.categorical_crossentropy(ops.softmax(true_logits), logits, from_logits=True))
            loss += 10 * ops.mean(ops.square(values - true_values)) + 100 * ops.mean(ops.square(maps - true_maps))
        optimiser.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return logits

    return lesson


def teach(teacher: coinrun.Agent, student: coinrun.Agent, lessons: int) -> None:
    """The two see the same games. The teacher plays most steps at first, and the student all of them at last."""
    twins = [
        coinrun.VectorEnv(num_envs=GAMES, observation=seen, high_difficulty=True) for seen in ("pixels", "symbolic")
    ]
    pixels, symbols = (games.reset(seed=1)[0] for games in twins)
    lesson, rng = make_lesson(student, lessons), np.random.default_rng(1)
    for number in range(1, lessons + 1):
        if number % 2500 == 0:  # the manual's score is on the levels of seed 0
            print(f"lesson {number}: solves {coinrun.evaluate(student, episodes=500, seed=1).solved:.1%}", flush=True)
        for teachers_turns in reversed(range(3 - 3 * (number - 1) // lessons)):
            logits, values = teacher.predict(symbols)
            if not teachers_turns:
                logits = lesson(pixels, SHARPENING * logits, values, maps_of(symbols)).numpy()
            actions = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
            pixels, symbols = (games.step(actions)[0] for games in twins)


def main(path: str) -> None:
    teacher = train_teacher()
    student = coinrun.train(
        coinrun.Settings(preset="laptop", architecture="scout", run_id="student", seed=1, stop_after=1)
    )
    teach(teacher, student, LESSONS)
    for weight in student.model.get_layer("logits").weights:
        weight.assign(SHARPENING * weight)
    student.save(path, teaching=TEACHING)


if __name__ == "__main__":
    main(sys.argv[1])
