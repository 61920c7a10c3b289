"""What a run needs of the host's and the GPU's memory. What cannot fit is refused, with the flag that would help."""

import math
from typing import TYPE_CHECKING

from coinrun.cluster import gpus, host
from coinrun.cluster.communicator import Communicator
from coinrun.errors import TrainingError
from coinrun.ppo.ranks import Ranks
from coinrun.settings.settings import Settings, minibatch_size

if TYPE_CHECKING:
    from coinrun.ppo.learner import Learner

_CPU_ACTIVATIONS = 2**24  # about this many numbers keep a CPU's work in its cache
_BYTES_BESIDE_A_FRAME = 200  # a sample's logits, targets, noise and outcome
_BYTES_PER_GAME = 32_000  # with its copies for the next checkpoint
_WEIGHT_COPIES = 12  # weights, moments, gradients and the mask, each old and new
_GPU_BYTES_PER_ACTIVATION = 8  # its value, and as much again for gradients and cuDNN's workspace
_USABLE_SHARE = 0.8  # the rest of a GPU goes to libraries and fragments
_SHORTER_ROLLOUT = "lower --num-envs or --num-steps"


def rollout_bytes(settings: Settings, envs: int, shape: tuple[int, ...], resident: bool = False) -> int:
    """Of the host's memory. A rollout that is `resident` on a GPU leaves one frame of each environment there."""
    steps = settings.num_steps + 1
    frames = 1 if resident else steps
    return envs * (frames * math.prod(shape) + steps * _BYTES_BESIDE_A_FRAME + _BYTES_PER_GAME)


def require_host_memory(
    settings: Settings, envs: int, shape: tuple[int, ...], comm: Communicator, resident: bool
) -> None:
    needed = comm.local_size * rollout_bytes(settings, envs, shape, resident)
    _require(needed, host.available_memory(), "the rollouts", "this host", _SHORTER_ROLLOUT)


def gpu_budget(settings: Settings, comm: Communicator) -> int | None:
    """The bytes of its GPU that this rank may plan for. Every rank asks, before any opens a back end."""
    free = None
    if settings.gpu_memory:
        free = round(settings.gpu_memory * 1e9)
    elif settings.device in ("auto", "gpu") and (shared := gpus.free_gpu_memory()):
        free = shared // comm.gpu_sharers
    comm.allgather(None)
    return free


def largest_microbatch(
    learner: "Learner", ranks: Ranks, budget: int | None, passes: int = 1, needs_whole: bool = False
) -> int:
    """How many samples to learn from at once, for a loss that runs the network `passes` times."""
    settings, network, envs = learner.settings, learner.network, max(ranks.plan.envs)
    minibatch, activations = minibatch_size(settings, envs), network.activations * passes
    if not learner.backend.resident:
        most = minibatch if needs_whole else 2 ** max(_CPU_ACTIVATIONS // network.activations, 1).bit_length()
        needed = ranks.comm.local_size * min(most, minibatch) * activations * 4
        _require(needed, host.available_memory(), "a minibatch", "this host", "raise --num-minibatches")
        return most
    budget = min(filter(None, (budget, learner.backend.memory_limit)), default=None)
    if budget is None:
        return minibatch
    frame = math.prod(network.observation_shape)
    rollout = envs * (settings.num_steps + 1) * (frame + _BYTES_BESIDE_A_FRAME)
    standing = rollout + _WEIGHT_COPIES * 4 * learner.variables.weights.size
    sample = frame + _GPU_BYTES_PER_ACTIVATION * activations

    def require(samples: int, what: str, advice: str) -> None:
        _require((standing + samples * sample) / _USABLE_SHARE, budget, what, "this rank's share of the GPU", advice)

    require(envs, "the rollout", f"{_SHORTER_ROLLOUT}, or use more GPUs")
    if needs_whole:
        require(minibatch, "a minibatch, which this network or method needs whole,", "raise --num-minibatches")
    elif settings.is_recurrent:
        require(
            settings.num_steps, "one environment's steps, which a recurrent network needs whole,", "lower --num-steps"
        )
    most = int(budget * _USABLE_SHARE - standing) // sample
    return minibatch if most >= minibatch else 2 ** (most.bit_length() - 1)


def _require(needed: float, available: int | None, what: str, where: str, advice: str) -> None:
    if available is not None and needed > available:
        raise TrainingError(
            f"{what} would need {needed / 1e9:,.2f} GB of memory, "
            f"and {where} has {available / 1e9:,.2f} GB free: {advice}"
        )
