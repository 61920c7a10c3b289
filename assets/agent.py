"""Makes the agent that ships with CoinRun, on a CPU: python -m assets.agent teacher, then student.

PPO is slow to learn to see and quick to learn to play. So a small teacher learns by PPO on the symbolic observation,
and the student, which sees only pixels, then plays its own games while learning what the teacher would do in them.
"""

import argparse
import dataclasses
import time
from typing import Any

import numpy as np

import coinrun
from coinrun.env.art import load_art
from coinrun.env.episodes import Outcome
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from coinrun.learn.custom import Extensions
from coinrun.learn.launch import launch
from coinrun.learn.policy import Policy, open_network
from coinrun.learn.sources import GameSource
from coinrun.learn.team import Team
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.folder import RunFolder
from coinrun.runs.restoring import recorded_args, recorded_art

PIXELS = EnvOptions(time_limit=250)  # a stuck player must not fill the lessons
SYMBOLS = dataclasses.replace(PIXELS, observation="symbolic")
TEACHER = {
    "num_envs": 256,
    "num_steps": 32,
    "num_minibatches": 8,
    "ppo_epochs": 2,
    "gamma": 0.97,
    "gae_lambda": 0.85,
    "learning_rate": 1e-3,
}
BATCH, GROUPS = 128, 32  # groups take turns, so that one lesson is not like the last
STUDENT_RATE = 7e-4
VALUE_WEIGHT = 0.02


def teacher_trunk() -> Any:
    import keras

    symbols = keras.Input(SYMBOLS.observation_shape)
    surroundings, body, motion = symbols[:, :, 3:, :8], symbols[:, 5:8, 5:8, 8], symbols[:, 6, 6, 9:]
    flatten = keras.layers.Flatten
    x = keras.ops.concatenate([flatten()(surroundings), 2 * flatten()(body), 4 * motion - 2], axis=1)
    for units in (192, 128):
        x = keras.layers.Dense(units, activation="relu")(x)
    return keras.Model(symbols, x)


class Coached(GameSource):
    """Pays for progress and charges for death. On the coin alone, a teacher rushes and stalls near 75%."""

    def step(self, actions: np.ndarray, out: np.ndarray, rng: np.random.Generator) -> Outcome:
        before = self._games.players()["x"]
        outcome = super().step(actions, out, rng)
        progress = np.where(outcome.ending, 0, self._games.players()["x"] - before)
        died = np.isin(outcome.ending, (coinrun.Ending.MONSTER, coinrun.Ending.LAVA))
        return outcome._replace(reward=(0.04 * progress + 0.1 * outcome.reward - 1.5 * died).astype(np.float32))


def train_teacher(common: dict[str, Any], steps: int) -> None:
    settings = coinrun.Settings(
        run_id="teacher", total_timesteps=steps, resume=True, save_interval=100, **common | TEACHER
    )
    games = Games(SYMBOLS, settings.num_envs, threads=1)
    games.seed(0)
    launch(settings, Extensions(teacher_trunk, source=Coached(games, settings, epsilon=0)))


class Classroom:
    """The same games twice, as pixels and as symbols."""

    def __init__(self, teacher: Policy, seed: int) -> None:
        self._teacher, self._rng = teacher, np.random.default_rng(seed)
        self._games = [Games(options, BATCH, threads=1) for options in (PIXELS, SYMBOLS)]
        for games in self._games:
            games.seed(seed)
            games.restart()
        for _ in range(100):  # spreads the games over their levels
            self.play(self.lesson()[0])

    def frames(self) -> np.ndarray:
        return self._games[0].observe()

    def lesson(self) -> tuple[np.ndarray, np.ndarray]:
        """The teacher's logits and values."""
        return self._teacher.predict(self._games[1].observe(), np.zeros((BATCH, 0), np.float32), np.zeros(BATCH))[:2]

    def play(self, logits: np.ndarray) -> list[bool]:
        """Whether each episode that ends was solved."""
        actions = np.argmax(logits + self._rng.gumbel(size=(BATCH, NUM_ACTIONS)), axis=1)
        endings, _ = (games.step(actions, restart=True).ending for games in self._games)
        return (endings[endings != 0] == coinrun.Ending.COIN).tolist()


def train_student(common: dict[str, Any], steps: int) -> None:
    settings = coinrun.Settings(run_id="student", architecture="swift", gamma=0.99, total_timesteps=steps, **common)
    teacher_network, backend = open_network(settings, Team(), SYMBOLS.observation_shape, teacher_trunk)
    taught, _ = teacher_network.read(RunFolder(common["save_dir"], "teacher").load(print))
    nothing = backend.place(np.zeros(0, np.float32))
    teacher = Policy(teacher_network, backend, backend.place(taught), nothing)
    network, _ = open_network(settings, Team(), PIXELS.observation_shape)
    from keras import ops

    from coinrun.learn import losses
    from coinrun.learn.layers import Pass
    from coinrun.learn.weights import joined

    @backend.compile
    def learn(parameters: Any, frames: Any, logits: Any, values: Any, step_size: Any) -> Any:
        def loss(weights: list[Any]) -> Any:
            own = network(Pass(weights, [], [], True), frames, None, None)
            surprise = -ops.sum(ops.softmax(logits) * ops.log_softmax(own.logits), axis=1)
            return ops.mean(surprise + VALUE_WEIGHT * ops.square(own.values - values)), own.logits

        gradients, own_logits = backend.differentiate(loss, network.weights.split(parameters[0]))
        weights, first, second = parameters
        return losses.adam(
            weights, first, second, losses.clipped_by_norm(joined(gradients), 2.0), step_size[0]
        ), own_logits

    weights = network.weights.initial(np.random.default_rng(0))
    parameters = tuple(map(backend.place, (weights, np.zeros_like(weights), np.zeros_like(weights))))
    rooms, solved = [Classroom(teacher, seed) for seed in range(GROUPS)], []
    lessons = steps // BATCH
    for count in range(1, lessons + 1):
        room = rooms[count % GROUPS]
        logits, values = room.lesson()
        step_size = np.array([losses.adam_step_size(STUDENT_RATE * (1 - count / lessons), count)], np.float32)
        parameters, own_logits = learn(parameters, room.frames(), logits, values, step_size)
        solved += room.play(logits if count < lessons / 20 else np.asarray(own_logits))  # at first the teacher plays
        if count % 1000 == 0 or count == lessons:
            print(
                f"step {count * BATCH:,}  solved {np.mean(solved or 0):.1%}  {time.process_time():.0f} CPU seconds",
                flush=True,
            )
            arrays = network.weights.split(np.asarray(parameters[0]))
            agent = Checkpoint(recorded_args(settings), arrays, art=recorded_art(load_art(None)), step=count * BATCH)
            RunFolder(common["save_dir"], "student").save(agent)
            solved = []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=("teacher", "student"))
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--save-dir", default="saved_models")
    flags = parser.parse_args()
    stage = train_teacher if flags.stage == "teacher" else train_student
    stage({"save_dir": flags.save_dir, "seed": 0, "threads": 1}, flags.steps)


if __name__ == "__main__":
    main()
