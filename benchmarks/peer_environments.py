"""Prints the steps per second of EnvPool's and Procgen's coinrun on one thread. Runs in the peers' environment."""

import json
import sys

import envpool
import numpy as np
from procgen import ProcgenGym3Env

from benchmarks.stepping import steps_per_second

PEER_ACTIONS = 15


def main(num_envs: int, seconds: float) -> None:
    pool = envpool.make("CoinrunHard-v0", env_type="gymnasium", num_envs=num_envs, num_threads=1)
    pool.reset()
    procgen = ProcgenGym3Env(num=num_envs, env_name="coinrun", distribution_mode="hard", num_threads=0)

    def step_procgen(actions: np.ndarray) -> object:
        procgen.act(actions)
        return procgen.observe()

    peers = {"EnvPool": pool.step, "Procgen": step_procgen}
    print(json.dumps({name: steps_per_second(step, num_envs, PEER_ACTIONS, seconds) for name, step in peers.items()}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
