"""Makes the agent that ships with CoinRun, on a CPU: python -m assets.agent --steps N.

PPO needs tens of millions of steps to learn when not to rush. Here the network, which sees only pixels, plays its own
games while a teacher rates each action that it could take, by trying it on copies of the game.
"""

import argparse
import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from coinrun.env.art import load_art
from coinrun.env.engine import Restart
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from coinrun.learn.policy import open_network
from coinrun.learn.team import Team
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.folder import RunFolder
from coinrun.runs.restoring import recorded_args, recorded_art
from coinrun.runs.settings import Settings

OPTIONS = EnvOptions(time_limit=150)  # a stuck player must not fill the lessons
BATCH, GROUPS = 128, 32  # groups of games take turns, so that one lesson is not like the last
RATED_ACTIONS, TRIALS, HORIZON = 5, 12, 16  # left-jump and down are never needed
BLIND_ACTIONS = (1, 4)
DEATH_COST = 15.0  # in cells of progress
OPTIMISM = 0.1
TEMPERATURE = 0.1
REGRET_WEIGHT = 1.0
MAP_LAYERS = 4  # of the trunk, up to its small map
MAP_WEIGHT = 0.05
RATE = 7e-4


class Teacher:
    """Rates an action by how far blind play gets after it, and how often it dies."""

    def __init__(self, high_difficulty: bool, rng: np.random.Generator) -> None:
        self._rng = rng
        options = dataclasses.replace(OPTIONS, observation="symbolic", time_limit=None, high_difficulty=high_difficulty)
        self._copies = Games(options, BATCH * RATED_ACTIONS * TRIALS, threads=1)

    def regrets(self, games: Games) -> np.ndarray:
        """How much worse each action is than the best."""
        copies, shape = self._copies, (BATCH, RATED_ACTIONS, TRIALS)
        starts = np.repeat(games._batch.save(games._all), RATED_ACTIONS * TRIALS)
        copies._batch.restore(copies._all, starts)
        lived = np.zeros(copies.num_envs)
        for step in range(HORIZON):  # every first action meets the same trials
            actions = self._rng.choice(BLIND_ACTIONS, (BATCH, 1, TRIALS)) if step else np.arange(RATED_ACTIONS)[:, None]
            copies.advance(np.broadcast_to(actions, shape).ravel(), None, Restart.NEVER)
            lived += (copies.live["ending"] == Ending.NONE) / HORIZON
        ending, progress = copies.live["ending"], copies.players()["x"] - starts["x"]
        gains = np.select(
            [ending == Ending.COIN, ending != Ending.NONE],
            [HORIZON * (0.8 - 0.3 * lived), -DEATH_COST * (1.5 - lived)],
            progress,
        )
        worth = np.log(np.exp(OPTIMISM * gains.reshape(shape)).mean(axis=2)) / OPTIMISM
        regrets = worth.max(axis=1, keepdims=True) - worth
        unrated = np.tile(regrets.max(axis=1, keepdims=True) + 1, NUM_ACTIONS - RATED_ACTIONS)
        return np.hstack([regrets, unrated]).astype(np.float32)


def true_maps(symbols: np.ndarray, players: np.ndarray) -> np.ndarray:
    """How much each of the network's 12 x 12 patches holds of solid, crate, lava, coin, monster and leftward."""

    def overlaps(first: np.ndarray) -> np.ndarray:
        patches = first[:, None, None] + np.arange(12)[:, None]
        return np.maximum(1 - np.abs(patches - np.arange(13)), 0).astype(np.float32)

    x, y = (players[axis] - np.floor(players[axis] + 0.5) for axis in "xy")
    planes = np.moveaxis(symbols, 3, 1)[:, [0, 1, 3, 4, 5, 6, 7]] / np.float32(255)
    planes[:, 4] += planes[:, 5] + planes[:, 6]
    planes = (
        planes[:, :6] * np.array([1, 1, 2, 4, 4, 2], np.float32)[:, None, None]
    )  # small, rare things count for more
    return np.moveaxis(overlaps(0.7 - y)[:, None] @ planes @ overlaps(1.1 + x).swapaxes(1, 2)[:, None], 1, 3)


class Student:
    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self._network, self._backend = open_network(settings, Team(), OPTIONS.observation_shape)
        weights = self._network.weights.initial(rng)
        self._parameters = tuple(map(self._backend.place, (weights, np.zeros_like(weights), np.zeros_like(weights))))
        self._step: Callable[..., Any] = self._backend.compile(self._stepping)
        self._count = 0

    @property
    def weights(self) -> list[np.ndarray]:
        return self._network.weights.split(np.asarray(self._parameters[0]))

    def learn(self, frames: np.ndarray, regrets: np.ndarray, maps: np.ndarray, rate: float) -> np.ndarray:
        """Takes one step of Adam, and returns the logits from before it."""
        from coinrun.learn.losses import adam_step_size

        self._count += 1
        step_size = np.array([adam_step_size(rate, self._count)], np.float32)
        self._parameters, logits = self._step(*self._parameters, frames, regrets, maps, step_size)
        return np.asarray(logits)

    def _stepping(
        self, weights: Any, first: Any, second: Any, frames: Any, regrets: Any, maps: Any, step_size: Any
    ) -> Any:
        from keras import ops

        from coinrun.learn import layers, losses
        from coinrun.learn.weights import joined

        def loss(arrays: list[Any]) -> Any:
            run, trunk = layers.Pass(arrays, [], [], True), self._network._trunk._layers
            seen = layers._through(trunk[:MAP_LAYERS], frames, run)
            logits = ops.matmul(layers._through(trunk[MAP_LAYERS:], seen, run), arrays[-2]) + arrays[-1]
            speeds = ops.cast(frames[:, 6, 6:17:10, 0], "float32") / 32  # the two velocity squares
            misread = ops.sum(ops.square(seen[..., :6] - maps)) + ops.sum(ops.square(seen[:, 0, 0:3:2, 6] - speeds))
            surprise = -ops.softmax(-regrets / TEMPERATURE) * ops.log_softmax(logits)
            choice = ops.sum(surprise + REGRET_WEIGHT * ops.softmax(logits) * regrets)
            return (choice + MAP_WEIGHT * misread) / BATCH, logits

        gradients, logits = self._backend.differentiate(loss, self._network.weights.split(weights))
        return losses.adam(weights, first, second, losses.clipped_by_norm(joined(gradients), 2.0), step_size[0]), logits


class Group:
    """The same games twice, as pixels and as symbols."""

    def __init__(self, seed: int, rng: np.random.Generator) -> None:
        options = dataclasses.replace(OPTIONS, high_difficulty=seed % 3 == 0)
        self.pixels = Games(options, BATCH, threads=1)
        self.symbols = Games(dataclasses.replace(options, observation="symbolic"), BATCH, threads=1)
        for games in (self.pixels, self.symbols):
            games.seed(seed)
            games.restart()
        for _ in range(100):  # spreads them over their levels
            self.step(rng.choice(BLIND_ACTIONS, BATCH))

    def step(self, actions: np.ndarray) -> np.ndarray:
        self.symbols.step(actions, restart=True)
        return self.pixels.step(actions, restart=True).ending


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--save-dir", default="saved_models")
    flags = parser.parse_args()
    settings = Settings(
        run_id="taught", architecture="mosaic", gamma=0.99, total_timesteps=flags.steps, seed=0, threads=1
    )
    rng, lessons = np.random.default_rng(0), flags.steps // BATCH
    teachers = {high: Teacher(high, rng) for high in (False, True)}
    student, groups = Student(settings, rng), [Group(seed, rng) for seed in range(GROUPS)]
    endings = np.zeros(len(Ending), int)
    for lesson in range(1, lessons + 1):
        group = groups[lesson % GROUPS]
        maps = true_maps(group.symbols.observe(), group.symbols.players())
        regrets = teachers[group.pixels.options.high_difficulty].regrets(group.pixels)
        logits = student.learn(group.pixels.observe(), regrets, maps, RATE * (1 - lesson / lessons))
        np.add.at(endings, group.step(np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)), 1)
        if lesson % 1000 == 0 or lesson == lessons:
            shares = ", ".join(
                f"{kind.name.lower()} {endings[kind] / endings[1:].sum():.1%}" for kind in Ending if kind
            )
            print(f"step {lesson * BATCH:,}: {shares}; {time.process_time():.0f} CPU seconds", flush=True)
            agent = Checkpoint(
                recorded_args(settings), student.weights, art=recorded_art(load_art(None)), step=lesson * BATCH
            )
            RunFolder(flags.save_dir, settings.run_id).save(agent)
            endings[:] = 0


if __name__ == "__main__":
    main()
