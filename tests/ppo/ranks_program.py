"""Trains under mpiexec, and leaves each rank's gradients, levels and weights in the save folder."""

import sys

import numpy as np

from coinrun import train_agent
from coinrun.cluster.communicator import join
from coinrun.nets.backend import open_backend

rank = join().rank
open_backend(None, "cpu", 1)

from coinrun.ppo.learner import Learner  # noqa: E402
from coinrun.ppo.rollouts import Rollouts  # noqa: E402

seen = {"own": [], "applied": [], "weights": [], "levels": []}
gradient, apply, collect = Learner.gradient, Learner.apply, Rollouts.collect


def noted(name, value):
    seen[name].append(np.array(value))
    return value


def noting_apply(self, vector, rate):
    terms = apply(self, noted("applied", vector), rate)
    noted("weights", self.weights)
    return terms


def noting_collect(*arguments):
    rollout = collect(*arguments)
    noted("levels", rollout.outcomes.level_seed)
    return rollout


Learner.gradient = lambda *arguments: noted("own", gradient(*arguments))
Learner.apply, Rollouts.collect = noting_apply, noting_collect
train_agent.main()
np.savez(f"{sys.argv[sys.argv.index('--save-dir') + 1]}/rank{rank}.npz", **seen)
