"""What a Python program can add to a run."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping, Sequence

from coinrun.agents.agent import Agent
from coinrun.agents.loading import MakeTrunk
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.overrides import require_hooks
from coinrun.nets.backend import Tensor
from coinrun.plugins.construction import make_method
from coinrun.plugins.curriculum import Curriculum
from coinrun.plugins.method import Method, Minibatch
from coinrun.ppo.rollout_envs import RolloutEnvs
from coinrun.ppo.schedules import Schedule
from coinrun.settings.catalogue import CURRICULA
from coinrun.settings.constants import constructed
from coinrun.settings.settings import NO_METHOD, Settings, env_options

ExtraLoss = Callable[[Minibatch], Tensor]


@dataclasses.dataclass(frozen=True)
class Update:
    """What a callback of `train` receives after each update. Under MPI, callbacks run on every rank.

    Attributes:
        number: The number of updates so far.
        step: The number of environment steps so far, over all training ranks.
        metrics: The update's logged values by name, such as `rew_mean` and `policy_loss`. docs/formats.md lists them.
        rank: The MPI rank of this process, which is 0 without MPI.
        agent: A copy of the current `Agent`, to evaluate or save. Changing it does not affect training.

    Example:
        import coinrun


        def stop_early(update):
            print(update.number, update.step, update.metrics["policy_entropy"])
            return update.number >= 2


        coinrun.train(coinrun.Settings(preset="symbolic-v2", total_envs=8), callbacks=[stop_early])
    """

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


def with_method(settings: Settings, hooks: Hooks) -> Hooks:
    """With the method that the settings name. A back end must be open."""
    if hooks.method is None and settings.method != NO_METHOD:
        hooks = dataclasses.replace(hooks, method=make_method(settings.method, settings.method_options))
    for name, owner, base in (("method", hooks.method, Method), ("sampler", hooks.sampler, LevelSampler)):
        if owner is not None:
            require_hooks(name, owner, base)
    return hooks


def with_curriculum(settings: Settings, hooks: Hooks) -> Hooks:
    """With the curriculum that the settings name, or the one that was given, started."""
    if path := CURRICULA.get(settings.level_sampler):
        made = constructed(
            pkgutil.resolve_name(path), settings.level_sampler, "--sampler-options", settings.sampler_options
        )
        hooks = dataclasses.replace(hooks, sampler=made)
    if isinstance(hooks.sampler, Curriculum):
        hooks.sampler._level_set = env_options(settings).level_set
        hooks.sampler.start(settings)
    return hooks
