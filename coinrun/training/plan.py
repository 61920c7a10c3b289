"""How a run is shared among its ranks, and the combinations of settings that cannot work."""

import dataclasses
import math

from coinrun.cluster import host
from coinrun.errors import SettingsError, TrainingError
from coinrun.runs.settings import Settings, env_options, spelling

_BYTES_BESIDE_A_FRAME = 200  # a sample's logits, targets, noise and outcome
_BYTES_PER_GAME = 32_000  # with its copies for the next checkpoint


@dataclasses.dataclass(frozen=True)
class Plan:
    envs: tuple[int, ...]  # of each rank
    trainers: tuple[int, ...]  # the ranks that are not test ranks
    batch: int  # steps in an update, over the training ranks


def make_plan(settings: Settings, ranks: int) -> Plan:
    _check_combinations(settings, ranks)
    trainers = tuple(range(0, ranks, 2 if settings.test else 1))
    envs = (settings.num_envs,) * ranks
    if settings.total_envs:
        if settings.total_envs < len(trainers):
            raise SettingsError(f"{len(trainers)} training ranks cannot share {settings.total_envs} environments")
        shares = even_shares(settings.total_envs, len(trainers))
        envs = tuple(shares[rank // 2 if settings.test else rank] for rank in range(ranks))
    for count in sorted(set(envs)):
        _check_minibatches(settings, count)
    return Plan(envs, trainers, settings.num_steps * sum(envs[rank] for rank in trainers))


def even_shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


def rollout_bytes(settings: Settings, envs: int, observation_shape: tuple[int, ...]) -> int:
    return envs * ((settings.num_steps + 1) * (math.prod(observation_shape) + _BYTES_BESIDE_A_FRAME) + _BYTES_PER_GAME)


def require_memory(needed: int, what: str, advice: str) -> None:
    available = host.available_memory()
    if available is not None and needed > available:
        raise TrainingError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, "
            f"and this host has {available / 1e9:,.1f} GB free: {advice}"
        )


def _check_combinations(settings: Settings, ranks: int) -> None:
    for keyword in ("dropout", "use_batch_norm"):
        if getattr(settings, keyword) and (settings.network or not settings.architecture.startswith("impala")):
            trunk = settings.network or settings.architecture
            raise SettingsError(f"{spelling(keyword)} works only in the IMPALA networks, not in {trunk}")
    if settings.network and settings.precision != "float32":
        raise SettingsError("--precision works only in the built-in networks; give your own layers a Keras dtype")
    if settings.test and ranks == 1:
        raise SettingsError(
            "--test makes the odd ranks play test levels, so it needs mpiexec -np 2 or more; "
            "in one process, --eval-interval gives a test curve"
        )
    if settings.level_sampler == "plr" and env_options(settings).level_set.seeds is None:
        raise SettingsError("--level-sampler plr scores each level of a finite set: give --num-levels or --levels")


def _check_minibatches(settings: Settings, envs: int) -> None:
    count = settings.num_minibatches
    if settings.use_lstm and envs % count:
        raise SettingsError(
            f"with an LSTM a minibatch holds whole environments, "
            f"and --num-minibatches {count} does not divide a rank's {envs}"
        )
    if envs * settings.num_steps % count:
        raise SettingsError(
            f"--num-minibatches {count} does not divide a rank's rollout "
            f"of {envs} environments x {settings.num_steps} steps"
        )
    if envs * settings.num_steps == count:
        raise SettingsError(
            f"--num-minibatches {count} leaves one sample in each, whose standardised advantage is always 0"
        )
