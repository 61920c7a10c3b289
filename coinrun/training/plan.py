"""How a run is shared among its ranks, and the combinations of settings that cannot work."""

from coinrun.errors import SettingsError
from coinrun.ppo.level_replay import ReplayConstants
from coinrun.ppo.ranks import RankPlan, even_shares
from coinrun.settings.catalogue import ARCHITECTURES
from coinrun.settings.settings import (
    DEFAULTS,
    OPTIONS_OF,
    OUR_TRAINER,
    Settings,
    env_options,
    minibatch_size,
    spelling,
    training_options,
)


def make_plan(settings: Settings, ranks: int) -> RankPlan:
    _check_combinations(settings, ranks)
    training_options(settings)  # it refuses cutout where there are no pixels
    trainers = tuple(range(0, ranks, 2 if settings.test else 1))
    envs = (settings.num_envs,) * ranks
    if settings.total_envs:
        if settings.total_envs < len(trainers):
            raise SettingsError(
                f"{len(trainers)} training ranks cannot share {settings.total_envs} environments: raise --total-envs, "
                "or start fewer processes"
            )
        shares = even_shares(settings.total_envs, len(trainers))
        envs = tuple(shares[rank // 2 if settings.test else rank] for rank in range(ranks))
    for count in sorted(set(envs)):
        _check_minibatches(settings, count)
    plan = RankPlan(envs, trainers, settings.num_steps * sum(envs[rank] for rank in trainers))
    if settings.level_sampler == "plr":
        ReplayConstants.of(settings, plan.training_envs)  # it refuses those that cannot work
    return plan


def _check_combinations(settings: Settings, ranks: int) -> None:
    if settings.trainer != OUR_TRAINER:
        raise SettingsError(
            "--trainer works only in `coinrun study`, which calls your function once for each of its runs"
        )
    architecture = None if settings.network else ARCHITECTURES[settings.architecture]
    for keyword in ("dropout", "use_batch_norm"):
        if getattr(settings, keyword) and not (architecture and architecture.has_regularisers):
            trunk = settings.network or settings.architecture
            raise SettingsError(f"{spelling(keyword)} works only in the IMPALA networks, not in {trunk}")
    if settings.use_black_white and not env_options(settings).has_pixels:
        raise SettingsError(
            f"--use-black-white is for pixels, so it cannot go with --observation {settings.observation}"
        )
    if architecture and settings.observation not in architecture.observations:
        raise SettingsError(
            f"--architecture {settings.architecture} works only with "
            f"--observation {' or '.join(architecture.observations)}"
        )
    if settings.is_recurrent and settings.sample_share < 1:
        raise SettingsError("a recurrent network learns from whole sequences, so it needs --sample-share 1")
    for owner, options in OPTIONS_OF.items():
        if getattr(settings, options) and getattr(settings, owner) == DEFAULTS[owner]:
            raise SettingsError(
                f"{spelling(options)} sets the hyperparameters of {spelling(owner)}, so it needs that flag"
            )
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
    if settings.is_recurrent and envs % count:
        raise SettingsError(
            f"with a recurrent network a minibatch holds whole environments, "
            f"and --num-minibatches {count} does not divide a rank's {envs}"
        )
    if envs * settings.num_steps % count:
        raise SettingsError(
            f"--num-minibatches {count} does not divide a rank's rollout "
            f"of {envs} environments x {settings.num_steps} steps"
        )
    if minibatch_size(settings, envs) < 1:
        raise SettingsError(f"--sample-share {settings.sample_share} leaves no sample for each of {count} minibatches")
    if envs * settings.num_steps == count:
        raise SettingsError(
            f"--num-minibatches {count} leaves one sample in each minibatch, whose standardised advantage is always 0: "
            "use fewer minibatches"
        )
