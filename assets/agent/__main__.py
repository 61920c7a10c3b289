"""Makes the agent that ships with CoinRun, on one CPU core, and saves it as the run `taught`.

From reward alone, learning to see takes far longer than a CPU allows, so sight is taught first, and directly.
"""

import argparse
import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from coinrun.env.art import load_art
from coinrun.env.games import Games
from coinrun.env.options import NUM_ACTIONS, EnvOptions
from coinrun.nets.backend import open_backend
from coinrun.ppo.returns import generalised_advantages
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.flags import whole_number
from coinrun.runs.folder import RunFolder
from coinrun.runs.restoring import recorded_args, recorded_art
from coinrun.runs.settings import Settings

if TYPE_CHECKING:
    from assets.agent.fitting import Fit

_SETTINGS = Settings(run_id="taught", architecture="scout", gamma=0.99, seed=0)
_VALUE_ENVS = 128


def policy_head(mind: "Fit") -> list[np.ndarray]:
    from assets.agent.play import NEVER, USED_ACTIONS

    kernel, bias = (array[..., :USED_ACTIONS] for array in mind.arrays[-2:])
    unused = (0, NUM_ACTIONS - USED_ACTIONS)
    return [np.pad(kernel, ((0, 0), unused)), np.pad(bias, unused, constant_values=NEVER)]


def value_head(eyes: "Fit", mind: "Fit", steps: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Predicts the game's own return, which the mind was not trained on: a ridge regression on its last layer."""
    from assets.agent.play import sampled

    games = Games(EnvOptions(), _VALUE_ENVS, threads=1)
    games.seed(0)
    games.restart()
    *hidden, kernel, bias = mind.arrays
    history = []
    for _ in range(steps // _VALUE_ENVS):
        features = eyes.predict(games.observe())
        for layer_kernel, layer_bias in zip(hidden[::2], hidden[1::2], strict=True):
            features = np.maximum(features @ layer_kernel + layer_bias, 0)
        outcome = games.step(sampled(features @ kernel + bias, rng), restart=True)
        history.append((features, outcome.reward, outcome.ending != 0))
    features, rewards, ended = map(np.array, zip(*history, strict=True))
    returns = generalised_advantages(rewards, np.zeros((len(rewards) + 1, _VALUE_ENVS)), ended, _SETTINGS.gamma, 1.0)
    whole = np.logical_or.accumulate(ended[::-1])[::-1]  # steps of episodes that ended
    inputs = np.column_stack([features[whole], np.ones(whole.sum())])
    fitted = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ returns[whole]).astype(np.float32)
    return [fitted[:-1, None], fitted[-1:]]


def save(eyes: "Fit", mind: "Fit", steps: int, save_dir: str, rng: np.random.Generator) -> None:
    weights = [
        *eyes.arrays,
        *mind.arrays[:-2],
        *value_head(eyes, mind, max(steps // 50, 12_800), rng),
        *policy_head(mind),
    ]
    arguments = recorded_args(dataclasses.replace(_SETTINGS, total_timesteps=steps))
    RunFolder(save_dir, _SETTINGS.run_id).save(
        Checkpoint(arguments, weights, art=recorded_art(load_art(None)), step=steps)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=whole_number, default=1_920_000, help="to learn sight (default: %(default)s)")
    parser.add_argument("--steps", type=whole_number, default=10_240_000, help="to learn play (default: %(default)s)")
    parser.add_argument("--save-dir", default="saved_models", help="default: %(default)s")
    flags = parser.parse_args()
    backend = open_backend("tensorflow", "cpu", threads=1)
    from assets.agent.play import learn_to_play
    from assets.agent.sight import learn_to_see

    eyes = learn_to_see(flags.frames, backend, np.random.default_rng(0))
    rng = np.random.default_rng(1)
    save(eyes, learn_to_play(eyes, flags.steps, backend, rng), flags.steps, flags.save_dir, rng)


if __name__ == "__main__":
    main()
