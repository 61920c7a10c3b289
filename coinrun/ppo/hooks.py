"""What a Python program can add to a run."""

import dataclasses
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from coinrun.errors import CheckpointError, SettingsError
from coinrun.nets.backend import Tensor
from coinrun.ppo.sources import Source
from coinrun.runs.checkpoint import Checkpoint

MakeTrunk = Callable[[], Any]
Schedule = Callable[[float], float]


@dataclasses.dataclass(frozen=True)
class Minibatch:
    """What an extra loss sees: tensors with a row per sample. Gradients flow through features, logits and values."""

    observations: Tensor
    features: Tensor
    logits: Tensor
    values: Tensor
    actions: Tensor
    returns: Tensor
    advantages: Tensor


@dataclasses.dataclass(frozen=True)
class Update:
    """What a callback sees after each update, on every rank."""

    number: int
    step: int
    metrics: Mapping[str, float]
    rank: int
    agent: Any  # a coinrun.Agent with this update's weights


@dataclasses.dataclass(frozen=True)
class Extensions:
    make_trunk: MakeTrunk | None = None
    extra_loss: Callable[[Minibatch], Tensor] | None = None
    callbacks: Sequence[Callable[[Update], object]] = ()
    source: Source | None = None  # environments to play in place of those that the settings describe
    learning_rate: Schedule | None = None  # of the share of the run that is left
    clip_range: Schedule | None = None


def trunk_name(make_trunk: MakeTrunk) -> str:
    return f"{make_trunk.__module__}:{getattr(make_trunk, '__qualname__', type(make_trunk).__name__)}"


def import_trunk(name: str) -> MakeTrunk:
    """The function that the user named. Never pass a name that came from a checkpoint."""
    module, _, function = name.partition(":")
    if not function.isidentifier() or not all(part.isidentifier() for part in module.split(".")):
        raise SettingsError(f"--network must look like module:function, not {name!r}")
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise SettingsError(f"--network {name}: {error}") from None


def require_trunk(checkpoint: Checkpoint, named: bool) -> None:
    recorded = checkpoint.args.get("network")
    if recorded and not named:
        raise CheckpointError(
            f"{checkpoint.source} has a custom trunk, recorded as {recorded!r}; "
            "a checkpoint cannot import code, so name it again with --network module:function"
        )
    if named and not recorded:
        raise CheckpointError(f"{checkpoint.source} has a built-in network, so leave out --network")
