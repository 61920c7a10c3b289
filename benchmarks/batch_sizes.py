"""For each network, prints as JSON how many times as much a batch of 1 to 64 can cost as a larger one."""

import functools
import json
import tempfile
import timeit

import numpy as np

import coinrun
from coinrun.settings.catalogue import ARCHITECTURES

_SIZES = range(1, 65)
_CALLS = 4  # the fastest counts, so not the first, which compiles


def worst_ratio(agent: coinrun.Agent) -> float:
    batches = (np.zeros((size, *agent.observation_shape), np.uint8) for size in _SIZES)
    seconds = [
        min(timeit.repeat(functools.partial(agent.predict, batch), number=1, repeat=_CALLS)) for batch in batches
    ]
    return max(cost / min(seconds[place:]) for place, cost in enumerate(seconds))


def main() -> None:
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        untrained = coinrun.Settings(num_envs=2, num_steps=8, ppo_epochs=1, total_timesteps=1, device="cpu")
        for name, architecture in ARCHITECTURES.items():
            observation = architecture.observations[0]
            settings = untrained.replace(architecture=name, observation=observation, run_id=name, save_dir=folder)
            ratios[name] = worst_ratio(coinrun.train(settings))
    print(json.dumps(ratios))


if __name__ == "__main__":
    main()
