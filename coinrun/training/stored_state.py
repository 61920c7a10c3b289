"""A training state from a checkpoint, and as the `progress` of one."""

from typing import Any

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.nets.network import Network
from coinrun.plugins.method import Method
from coinrun.ppo.learner import Learner
from coinrun.ppo.objective import PPO_LOSS
from coinrun.ppo.state import OptimizerState, TrainingState
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.user_code import same_name
from coinrun.training.start import Start


def first_state(
    start: Start, network: Network, method: Method | None, comm: Communicator
) -> tuple[Learner, TrainingState]:
    """The method is built on the run's first weights, and may change them unless the run is resumed."""
    settings, checkpoint, progress = start.settings, start.checkpoint, start.progress or {}
    if checkpoint:
        network.assign(*network.read(checkpoint))
    else:
        network.draw_weights(generator(settings.seed or 0, Purpose.WEIGHTS))
    learner = Learner(settings, network, method)
    variables, place = learner.variables, network.backend.place
    if checkpoint and start.resumes:
        network.assign(*network.read(checkpoint))
    has_the_method = checkpoint and same_name(checkpoint.args.get("method", ""), settings.method)
    if checkpoint and has_the_method and (start.resumes or variables.fits(checkpoint.method_weights)):
        variables.load(checkpoint)

    weights, statistics = comm.broadcast((variables.weights.read(), variables.statistics.read()))
    if own := start.own_progress(comm):
        statistics[network.statistics.size :] = own.get("method_statistics", statistics[network.statistics.size :])
    stored = {PPO_LOSS: progress.get("adam"), **progress.get("phases", {})}  # "adam" holds any optimiser's state
    optimizers = {
        name: OptimizerState(each["count"], tuple(map(place, each["moments"])), tuple(each.get("trains", ())))
        for name, each in stored.items()
        if each
    }
    updates = progress.get("updates", 0)
    return learner, TrainingState(place(weights), place(statistics), optimizers, updates=updates, step=start.step)


def progress_of(state: TrainingState) -> dict[str, Any]:
    """The part that all ranks share."""
    stored = {
        name: {"count": steps, "moments": list(map(np.asarray, moments)), "trains": list(trains)}
        for name, (steps, moments, trains) in state.optimizers.items()
    }
    return {"updates": state.updates, "adam": stored.pop(PPO_LOSS, None), "phases": stored}
