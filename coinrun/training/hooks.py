"""What a Python program can add to a run."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

from coinrun.env.levels.samplers import LevelSampler
from coinrun.nets.agent import Agent, MakeTrunk
from coinrun.nets.backend import Tensor
from coinrun.plugins.method import Method, Minibatch
from coinrun.ppo.rollout_envs import RolloutEnvs
from coinrun.ppo.schedules import Schedule

ExtraLoss = Callable[[Minibatch], Tensor]


@dataclasses.dataclass(frozen=True)
class Update:
    """What a callback sees on every rank: the update's `number`, `step`, `metrics`, `rank`, and a copy of `agent`."""

    number: int
    step: int
    metrics: Mapping[str, float]
    rank: int
    agent: Agent


@dataclasses.dataclass(frozen=True)
class Hooks:
    make_trunk: MakeTrunk | None = None
    extra_loss: ExtraLoss | None = None
    callbacks: Sequence[Callable[[Update], object]] = ()
    method: Method | None = None
    sampler: LevelSampler | None = None
    envs: RolloutEnvs | None = None  # environments to play in place of those that the settings describe
    schedules: Mapping[str, Schedule] = dataclasses.field(default_factory=dict)  # in place of the settings' own
    variant: str = ""  # what a study calls the run's settings
