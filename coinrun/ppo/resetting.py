"""Clearing the optimisers' moments of chosen weights, for methods that initialise those again."""

from collections.abc import Mapping

import numpy as np

from coinrun.nets.backend import Backend
from coinrun.nets.weights import Layout, flat
from coinrun.ppo.state import OptimizerState, TrainingState

Resets = Mapping[int, np.ndarray]  # a variable's place among all weights -> which of its numbers


def with_moments_reset(state: TrainingState, resets: Resets, weights: Layout, backend: Backend) -> TrainingState:
    def reset(optimizer: OptimizerState) -> OptimizerState:
        if resets.keys().isdisjoint(optimizer.trains):
            return optimizer
        chosen = flat([np.broadcast_to(resets.get(place, False), weights.shapes[place]) for place in optimizer.trains])
        kept = backend.place(1 - chosen)
        return optimizer._replace(moments=tuple(moment * kept for moment in optimizer.moments))

    return state.replace(optimizers={name: reset(each) for name, each in state.optimizers.items()})
