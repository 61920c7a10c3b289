"""Prints the speed of EnvPool's and Procgen's coinrun on one thread. Runs in the peers' environment."""

import json
import sys
from pathlib import Path

import envpool
import numpy as np
import procgen

from benchmarks.stepping import PROCGEN_ACTIONS, procgen_figures, steps_per_second


def main(num_envs: int, seconds: float) -> None:
    pool = envpool.make("CoinrunHard-v0", env_type="gymnasium", num_envs=num_envs, num_threads=1)
    pool.reset()
    games = procgen.ProcgenGym3Env(num=num_envs, env_name="coinrun", distribution_mode="hard", num_threads=0)

    def step_procgen(actions: np.ndarray) -> object:
        games.act(actions)
        return games.observe()

    peers = {"EnvPool": pool.step, "Procgen": step_procgen}
    rates = {name: steps_per_second(step, num_envs, PROCGEN_ACTIONS, seconds) for name, step in peers.items()}
    art = Path(procgen.__file__).parent / "data" / "assets"
    print(json.dumps([rates, procgen_figures(procgen.ProcgenEnv, num_envs, seconds), str(art)]))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
