"""Teaches the dense layers to play from the map, by PPO on a reward for progress."""

import numpy as np
from keras import ops

from assets.agent.fitting import Fit
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from coinrun.nets import trunks
from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.layers import Stack
from coinrun.nets.weights import orthogonal
from coinrun.ppo import losses
from coinrun.ppo.returns import generalised_advantages, log_softmax

USED_ACTIONS = 5  # left-jump and down are never needed
NEVER = -100.0  # their logit
_OPTIONS = EnvOptions(high_difficulty=True, time_limit=250)  # more hazards for each step
_ENVS, _STEPS, _EPOCHS, _MINIBATCH = 256, 32, 2, 512
_GAMMA, _LAMBDA, _RATE, _CLIP, _ENTROPY, _MAX_NORM = 0.97, 0.8, 5e-4, 0.2, 0.01, 0.5
_FOR_A_CELL, _FOR_THE_COIN, _FOR_DYING = 0.1, 2.0, -3.0
_REPORT_UPDATES = 50


def sampled(outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Actions, from the mind's outputs: the logits of the used actions, then a value."""
    return np.argmax(outputs[:, :-1] + rng.gumbel(size=(len(outputs), USED_ACTIONS)), axis=1)


def learn_to_play(eyes: Fit, steps: int, backend: Backend, rng: np.random.Generator) -> Fit:
    games = Games(_OPTIONS, _ENVS, threads=1)
    games.seed(1)
    games.restart()
    stack = Stack(eyes.shape, "float32")
    trunks.scout_mind(stack)
    stack.dense(USED_ACTIONS + 1, orthogonal(0.01))
    mind = Fit(stack, _loss, backend, rng, _MAX_NORM)

    updates, counts = steps // (_ENVS * _STEPS), np.zeros(len(Ending), int)
    for update in range(updates):
        sights, targets, endings = _rollout(games, eyes, mind, rng)
        for _ in range(_EPOCHS):
            for chosen in rng.permutation(len(sights)).reshape(-1, _MINIBATCH):
                mind.learn(sights[chosen], targets[chosen], _RATE * (1 - update / updates))
        np.add.at(counts, endings, 1)
        if (update + 1) % _REPORT_UPDATES == 0:
            shares = (f"{kind.name.lower()} {counts[kind] / counts[1:].sum():.1%}" for kind in Ending if kind)
            print(f"step {(update + 1) * len(sights):,}:", ", ".join(shares), flush=True)
            counts[:] = 0
    return mind


def _rollout(games: Games, eyes: Fit, mind: Fit, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    history = []
    for _ in range(_STEPS):
        sight = eyes.predict(games.observe())
        outputs, start = mind.predict(sight), games.players()["x"]
        action, value = sampled(outputs, rng), outputs[:, -1]
        ending = games.step(action, restart=True).ending
        reward = np.select(
            [ending == Ending.NONE, ending == Ending.COIN, ending == Ending.TIME],
            [_FOR_A_CELL * (games.players()["x"] - start), _FOR_THE_COIN, _GAMMA * value],
            _FOR_DYING,
        )
        history.append((sight, action, log_softmax(outputs[:, :-1])[np.arange(_ENVS), action], value, reward, ending))
    sights, actions, log_probs, values, rewards, endings = map(np.array, zip(*history, strict=True))
    last_values = mind.predict(eyes.predict(games.observe()))[:, -1]
    gains = generalised_advantages(rewards, np.vstack([values, last_values]), endings != Ending.NONE, _GAMMA, _LAMBDA)
    targets = np.stack(losses.Targets(actions, log_probs, values, values + gains), axis=2, dtype=np.float32)
    return np.concatenate(sights), np.concatenate(targets), endings


def _loss(outputs: Tensor, targets: Tensor) -> Tensor:
    actions, *rest = ops.unstack(targets, axis=1)
    old = losses.Targets(ops.cast(actions, "int32"), *rest)
    logits = ops.pad(outputs[:, :-1], ((0, 0), (0, NUM_ACTIONS - USED_ACTIONS)), constant_values=NEVER)
    values, gains = outputs[:, -1], old.returns - old.values
    terms = losses.ppo_terms(logits, values, old, losses.standardised(gains, gains), _CLIP)
    return terms.policy_loss + ops.mean(ops.square(values - old.returns)) - _ENTROPY * terms.policy_entropy
