"""A program written for Procgen. It plays runs under mixed options, and prints a line of digests for each.

    python tests/procgen/runs.py MODULE RUNS STEPS

MODULE is procgen or coinrun.procgen, and both must print the same. docs/procgen.md says how to install the first.
"""

import hashlib
import importlib
import json
import sys

import numpy as np

NUM_ENVS = 4
PICTURE_SWITCHES = ("center_agent", "use_backgrounds", "restrict_themes", "use_monochrome_assets", "paint_vel_info")
LEVEL_SETS = ({}, {"num_levels": 200}, {"start_level": 900}, {"start_level": 2**31 - 1000, "num_levels": 999})
# How often each action from -1 to 16 is played: uniformly; mostly rightward; and to and fro, jumping and dropping.
STYLES = (
    [0] + [1] * 17,
    [0.02, 1, 1, 1, 1, 1, 2, 2, 12, 9] + [0.1] * 8,
    [0, 1, 2, 3, 2, 3, 4, 1, 4, 5] + [0] * 8,
)


def options_of(number, rng):
    """Each of the first 32 runs has another setting of the switches, and half of the later ones the usual view."""
    options = {name: bool(number >> bit & 1) for bit, name in enumerate(PICTURE_SWITCHES)}
    if number >= 32 and rng.randint(2):
        options |= {"center_agent": True, "use_monochrome_assets": False}
    mode = ("easy", "easy", "hard", "hard", "hard", "hard", "exploration")[rng.randint(7)]
    levels = {} if mode == "exploration" else LEVEL_SETS[rng.randint(len(LEVEL_SETS))]
    seed = int(rng.randint(-(2**31), 2**31, dtype=np.int64))
    sequential = not rng.randint(3)
    return options | levels | {"distribution_mode": mode, "rand_seed": seed, "use_sequential_levels": sequential}


def run(module, number, steps, **extra):
    """Halfway, the games move to another environment through their states."""
    rng = np.random.RandomState(number)
    options = options_of(number, rng)
    env = module.ProcgenEnv(num_envs=NUM_ENVS, env_name="coinrun", num_threads=0, **options, **extra)
    weights = np.array(STYLES[number % 3])
    actions = rng.choice(len(weights), (steps, NUM_ENVS), p=weights / weights.sum()) - 1
    play, frames = hashlib.sha256(), hashlib.sha256(env.reset()["rgb"].tobytes())
    endings = coins = 0
    for step, row in enumerate(actions.repeat(1 + number % 4, axis=0)[:steps]):
        if step == steps // 2:
            states = env.env.callmethod("get_state")
            env = module.ProcgenEnv(NUM_ENVS, "coinrun", num_threads=0, **options | {"rand_seed": 0}, **extra)
            env.env.callmethod("set_state", states[::-1])
            play.update(described(env.env.observe()[::2], env.env.get_info()))
        observation, reward, done, infos = env.step(row)
        frames.update(observation["rgb"].tobytes())
        play.update(described((reward, done), infos))
        endings, coins = endings + int(done.sum()), coins + int(np.count_nonzero(reward))
    digests = {"play": play.hexdigest()[:16], "frames": frames.hexdigest()[:16]}
    return {"run": number, "steps": steps, "endings": endings, "coins": coins, **digests}


def described(arrays, infos):
    values = [*arrays, *(value for info in infos for value in info.values())]
    return b"".join(value.dtype.char.encode() + value.tobytes() for value in values) + ",".join(infos[0]).encode()


if __name__ == "__main__":
    for each in range(int(sys.argv[2])):
        print(json.dumps(run(importlib.import_module(sys.argv[1]), each, int(sys.argv[3]))), flush=True)
