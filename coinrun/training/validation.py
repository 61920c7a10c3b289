"""The two scores of --eval-interval: on training levels, and on held-out ones of the same distribution."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.evaluation.evaluator import Evaluator, Turn
from coinrun.evaluation.players import AgentPlayer
from coinrun.evaluation.selection import held_out_episodes, training_episodes
from coinrun.nets.agent import Agent
from coinrun.settings.generators import Purpose
from coinrun.settings.settings import Settings, env_options
from coinrun.storage.ancestry import trained_seeds

_CLIP_SIDE = 128
_CLIP_FRAMES = 150


class Validation(NamedTuple):
    metrics: dict[str, float]
    clip: np.ndarray  # the start of the root's first held-out episode


def validate(agent: Agent, settings: Settings, comm: Communicator, abandon: Callable[[], bool]) -> Validation | None:
    """Every scoring of a run plays the same episodes, so that its curves show only the agent's change."""
    options = env_options(settings)
    levels, count, seed = trained_seeds(agent._checkpoint), settings.eval_episodes, settings.seed or 0
    player = AgentPlayer(agent)
    evaluator = Evaluator(player, options, player.efficient_batch, settings)
    clip: list[np.ndarray] = []

    def film(turn: Turn) -> None:
        if comm.is_root and turn.episode[0] == 0 and len(clip) < _CLIP_FRAMES:
            clip.append(turn.games.render(_CLIP_SIDE, slots=[0])[0])

    train = evaluator.score(training_episodes(options.level_set, count, seed), comm, abandon=abandon)
    heldout = evaluator.score(
        held_out_episodes([levels], count, seed, Purpose.VALIDATION_EPISODES), comm, film, abandon
    )
    if not train or not heldout:
        return None
    metrics = {
        "train_solved": train.solved,
        "train_return": train.mean_return,
        "heldout_solved": heldout.solved,
        "heldout_return": heldout.mean_return,
    }
    return Validation(metrics, np.array(clip))
