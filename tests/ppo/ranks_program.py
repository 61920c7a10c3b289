"""Trains under mpiexec, and leaves each rank's gradients, levels and weights in the save folder."""

import sys

import numpy as np

from coinrun import train_agent
from coinrun.cluster.communicator import join
from coinrun.nets.backend import open_backend

rank = join().rank
open_backend(None, "cpu", 1)

from coinrun.ppo.fit import Loss  # noqa: E402
from coinrun.ppo.rollouts import Rollouts  # noqa: E402

seen = {"own": [], "applied": [], "weights": [], "levels": []}
gradient, step, collect = Loss.gradient, Loss.step, Rollouts.collect


def noted(name, value):
    seen[name].append(np.array(value))
    return value


def noting_step(self, state, vector, *arguments):
    state, totals = step(self, state, noted("applied", vector), *arguments)
    noted("weights", state.weights)
    return state, totals


def noting_collect(*arguments):
    rollout = collect(*arguments)
    noted("levels", rollout.outcomes.level_seed)
    return rollout


Loss.gradient = lambda *arguments: noted("own", gradient(*arguments))
Loss.step, Rollouts.collect = noting_step, noting_collect
train_agent.main()
np.savez(f"{sys.argv[sys.argv.index('--save-dir') + 1]}/rank{rank}.npz", **seen)
