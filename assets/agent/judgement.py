"""Teaches the dense layers to predict the teacher's advantages, in games that they play themselves."""

import dataclasses
import itertools

import numpy as np

from assets.agent.fitting import Fit
from assets.agent.teacher import BLIND_ACTIONS, OPTIONS, RATED_ACTIONS, Teacher
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.learn import trunks
from coinrun.learn.backend import Backend
from coinrun.learn.layers import Stack
from coinrun.learn.weights import orthogonal

TEMPERATURE = 0.1  # turns advantages into logits
_ENVS, _GROUPS = 128, 12
_MEMORY, _REVIEWED = 2**18, 512  # a rating costs more than a gradient, so each is used about four times
_RATE = 6e-4
_REPORT_STEPS = 128_000


def sampled(advantages: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.argmax(advantages / TEMPERATURE + rng.gumbel(size=advantages.shape), axis=1)


def _group(seed: int, rng: np.random.Generator) -> tuple[Games, Teacher]:
    games = Games(dataclasses.replace(OPTIONS, high_difficulty=seed % 3 == 0), _ENVS, threads=1)
    games.seed(seed)
    games.restart()
    for actions in rng.choice(BLIND_ACTIONS, (100, _ENVS)):  # spreads them over their levels
        games.step(actions, restart=True)
    return games, Teacher(games, rng)


def learn_to_judge(eyes: Fit, steps: int, backend: Backend, rng: np.random.Generator) -> Fit:
    groups = [_group(seed, rng) for seed in range(1, _GROUPS + 1)]
    sight_shape = eyes.predict(groups[0][0].observe()).shape[1:]
    stack = Stack(sight_shape, "float32", on_gpu=False)
    trunks.scout_mind(stack)
    stack.dense(RATED_ACTIONS, orthogonal(0.01))
    mind = Fit(stack, lambda predicted, rated: predicted - rated, backend, rng)

    sights, ratings = np.zeros((_MEMORY, *sight_shape), np.float32), np.zeros((_MEMORY, RATED_ACTIONS), np.float32)
    endings = np.zeros(len(Ending), int)
    for step, (games, teacher) in zip(range(_ENVS, steps + 1, _ENVS), itertools.cycle(groups), strict=False):
        newest = np.arange(step - _ENVS, step) % _MEMORY
        sights[newest], ratings[newest] = eyes.predict(games.observe()), teacher.advantages(games)
        np.add.at(endings, games.step(sampled(mind.predict(sights[newest]), rng), restart=True).ending, 1)
        reviewed = rng.integers(min(step, _MEMORY), size=_REVIEWED)
        mind.learn(sights[reviewed], ratings[reviewed], _RATE * (1 - step / steps))
        if step % _REPORT_STEPS == 0:
            shares = (f"{kind.name.lower()} {endings[kind] / endings[1:].sum():.1%}" for kind in Ending if kind)
            print(f"step {step:,}:", ", ".join(shares), flush=True)
            endings[:] = 0
    return mind
