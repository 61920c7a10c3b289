"""Teaches the convolutions to turn pixels into a map, from the same games played as symbols."""

import dataclasses

import numpy as np
from keras import ops

from assets.agent.fitting import Fit
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.nets import trunks
from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.layers import Stack

_OPTIONS = EnvOptions(high_difficulty=True, time_limit=200)
_BLIND_ACTIONS = (1, 4)
_BATCH, _STEPS_BETWEEN = 32, 25  # small batches of unrelated moments teach the most for their cost
_RATE = 3e-3
_SIDE, _PLAYER_PATCH = 12, 5
# From the first eight symbol planes to the map's. Small, rare things count for more.
_MIXTURE = np.array(
    [
        [1, 0, 0, 0, 0, 0, 0, 0],  # solid
        [0, 1, 0, 0, 0, 0, 0, 0],  # crate
        [0, 0, 0, 2, 0, 0, 0, 0],  # lava
        [0, 0, 0, 0, 2, 0, 0, 0],  # coin
        [0, 0, 0, 0, 0, 4, 4, 4],  # monster
        [0, 0, 0, 0, 0, 0, 1, -1],  # its heading
        [0, 0, 0, 0, 0, 0, 0, 0],  # a charging jump, filled in at the player's patch
    ],
    np.float32,
)


def true_maps(symbols: np.ndarray, players: np.ndarray) -> np.ndarray:
    """How much of each thing lies in each of the network's patches, flattened as its eyes give it."""

    def overlaps(first_cell: np.ndarray) -> np.ndarray:
        patches = first_cell[:, None, None, None] + np.arange(_SIDE)[:, None]
        return np.maximum(1 - np.abs(patches - np.arange(_SIDE + 1)), 0).astype(np.float32)

    x, y = (players[axis] - np.floor(players[axis] + 0.5) for axis in "xy")
    planes = np.moveaxis(symbols[..., :8] @ _MIXTURE.T / 255, 3, 1)
    maps = overlaps(0.7 - y) @ planes @ overlaps(1.1 + x).swapaxes(2, 3)  # the camera's offsets, in cells
    maps[:, -1, _PLAYER_PATCH, _PLAYER_PATCH] = 2 * (players["charge"] != 0)
    return np.moveaxis(maps, 1, 3).reshape(len(maps), -1)


def _squared_error(seen: Tensor, maps: Tensor) -> Tensor:
    return ops.sum(ops.square(seen[:, : maps.shape[1]] - maps)) / maps.shape[0]


def learn_to_see(frames: int, backend: Backend, rng: np.random.Generator) -> Fit:
    stack = Stack(_OPTIONS.observation_shape, "float32")
    trunks.scout_eyes(stack)
    eyes = Fit(stack, _squared_error, backend, rng)
    pixels, symbols = (
        Games(dataclasses.replace(_OPTIONS, observation=kind), _BATCH, 1) for kind in ("pixels", "symbolic")
    )
    for games in (pixels, symbols):
        games.seed(0)
        games.restart()
    lessons, errors = frames // _BATCH, []
    for lesson in range(lessons):
        for actions in rng.choice(_BLIND_ACTIONS, (_STEPS_BETWEEN, _BATCH)):
            pixels.step(actions, restart=True)
            symbols.step(actions, restart=True)
        maps = true_maps(symbols.observe(), symbols.players())
        errors.append(eyes.learn(pixels.observe(), maps, _RATE * (1 - lesson / lessons)))
        if len(errors) == 1000:
            print(f"frame {(lesson + 1) * _BATCH:,}: squared error of a map {np.mean(errors):.2f}", flush=True)
            errors = []
    return eyes
