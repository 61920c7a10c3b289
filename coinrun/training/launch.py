"""From settings to a running job. Whatever can be refused is refused before the back end loads or a file moves."""

import contextlib
import dataclasses
import gc
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from coinrun.agents.agent import Agent
from coinrun.agents.loading import MakeTrunk, open_agent, open_network
from coinrun.cluster import gpus
from coinrun.cluster.communicator import Communicator, join
from coinrun.cluster.interruption import Interruption
from coinrun.env.checks import brief
from coinrun.env.game_table import GAME_TABLE
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.overrides import overrides
from coinrun.errors import SettingsError, naming_what_to_install, warn
from coinrun.nets.cuda import why_no_gpu
from coinrun.plugins.construction import naming
from coinrun.plugins.curriculum import Curriculum
from coinrun.plugins.method import Method, WithExtraLoss
from coinrun.ppo.memory import gpu_budget, require_host_memory
from coinrun.ppo.ranks import RankPlan
from coinrun.settings.catalogue import CURRICULA
from coinrun.settings.idle_flags import check_training_flags, idle_in_method, warn_if_idle
from coinrun.settings.presets import PRESETS
from coinrun.settings.settings import (
    DEFAULTS,
    LEVEL_SET,
    ON_THE_CPU,
    Settings,
    given_values,
    log_folder,
    observation_shape,
    save_folder,
)
from coinrun.settings.user_code import name_of
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder
from coinrun.storage.restoring import CLASSIC_ART_ADVICE, shown_art
from coinrun.training.header import header
from coinrun.training.hooks import ExtraLoss, Hooks, Update, with_curriculum, with_method
from coinrun.training.plan import make_plan
from coinrun.training.provenance import code_digests, digests_on_resuming
from coinrun.training.recorder import Recorder, write_status
from coinrun.training.start import Start, find_start
from coinrun.view.rows import show_rows

if TYPE_CHECKING:
    from coinrun.training.loop import Training


class Launched(NamedTuple):
    checkpoint: Checkpoint
    get_agent: Callable[[], Agent]
    signal: int | None = None  # that ended the job


def train(
    settings: Settings,
    *,
    network: MakeTrunk | None = None,
    extra_loss: ExtraLoss | None = None,
    method: Method | None = None,
    sampler: LevelSampler | None = None,
    callbacks: Sequence[Callable[[Update], object]] = (),
) -> Agent:
    """Trains an agent with PPO, as `coinrun train` does.

    It writes checkpoints and logs to the folders that the settings name. To train in several processes, start your
    script with `mpiexec`.

    Args:
        settings: The run's `Settings`.
        network: A function without arguments that returns your own trunk: a Keras layer or model that maps
            observations, scaled to [0, 1], to a vector of features. CoinRun adds the policy and value heads.
        extra_loss: A function that takes a `Minibatch` and returns a term to add to PPO's loss. The rules for the terms
            of `Method.loss` apply to it.
        method: A `Method`, which can change much more of the algorithm than `extra_loss` can.
        sampler: A `LevelSampler` or a `Curriculum` that chooses the training levels.
        callbacks: Functions that are called with an `Update` after each update. If one returns True, the run saves a
            checkpoint and stops.

    Returns:
        The trained `Agent`.

    Example:
        import coinrun

        settings = coinrun.Settings(preset="symbolic-v2", total_envs=8, total_timesteps=256, run_id="tiny")
        agent = coinrun.train(settings)
        print(coinrun.evaluate(agent, episodes=4, time_limit=20).solved)
    """
    if not isinstance(settings, Settings):
        raise SettingsError(f"expected a coinrun.Settings, got {type(settings).__name__}")
    for name, given, kind in (("method", method, Method), ("sampler", sampler, LevelSampler)):
        if given is not None and not isinstance(given, kind):
            raise SettingsError(f"{name} must be an instance of coinrun.{kind.__name__}, not {brief(given)}")
    named = [key for key, value in given_values(settings).items() if key in LEVEL_SET and value != DEFAULTS[key]]
    if named and sampler is not None and not isinstance(sampler, Curriculum):
        raise SettingsError(f"this sampler chooses every level, so {named[0]} would have no effect: leave it out")
    usual = DEFAULTS | PRESETS.get(settings.preset or "", {})
    for keyword, when in idle_in_method(naming(settings, method) if method else settings).items():
        warn_if_idle({keyword: getattr(settings, keyword) != usual[keyword]}, [keyword], when)
    result = launch(settings, Hooks(network, extra_loss, callbacks, method, sampler))
    if result.signal:
        signal.raise_signal(result.signal)  # the run is saved, so let the signal do what it would have done
    return result.get_agent()


def launch(settings: Settings, hooks: Hooks, typed: Mapping[str, Any] | None = None) -> Launched:
    """`typed` holds a command's flags, each of which must have an effect."""
    with naming_what_to_install():  # not at the top, so that the light install can list `train`
        from coinrun.training.display import Display

    interruption, comm = Interruption(settings.max_minutes), join()
    if settings.total_envs and settings.num_envs != DEFAULTS["num_envs"]:
        raise SettingsError(
            "--num-envs counts environments per process and --total-envs over all processes: give only one of them"
        )
    if hooks.make_trunk:
        settings = settings.replace(network=name_of(hooks.make_trunk))
    if hooks.method is not None:
        settings = naming(settings, hooks.method)
    if not settings.resume and not settings.restore_id:
        _checked_plan(settings, hooks, comm)
    folder = RunFolder(save_folder(settings), settings.run_id, log_folder(settings))

    with contextlib.ExitStack() as stack:

        def claim() -> Start:
            stack.enter_context(folder.claim())
            return find_start(settings, hooks, folder)

        start = comm.on_root(claim)
        if start.is_finished:
            return _finished(start, folder, hooks, comm)
        settings = start.settings
        plan = _checked_plan(settings, hooks, comm)
        comm.on_root(lambda: check_training_flags(typed or {}, settings))
        _check_art(start, comm)
        stack.enter_context(interruption)
        training = stack.enter_context(
            contextlib.closing(_open_training(start, plan, hooks, comm, interruption, stack))
        )
        recorder = None
        with contextlib.ExitStack() as showing:
            if comm.is_root:
                _prepare_folder(start, folder, comm)
                if not settings.quiet:
                    show_rows(header(start, plan, folder, training.network, settings.threads or comm.cores))
                display = showing.enter_context(
                    Display(start.step, settings.total_timesteps, settings.eval_episodes, settings.quiet)
                )
                recorder = Recorder(start, plan, folder, display)
            training.run(recorder)
        checkpoint = training.checkpoint
        if comm.is_root and not settings.quiet:
            finished = checkpoint.step >= settings.total_timesteps
            ending = "finished" if finished else "stopped; --resume continues it"
            print(f"saved step {checkpoint.step:,} in {folder.checkpoint_url}: the run is {ending}", flush=True)
        signals = [number for number in comm.allgather(interruption.signal) if number]
        return Launched(checkpoint, lambda: training.agent, signals[0] if signals else None)


def dry_run(settings: Settings, comm: Communicator) -> dict[str, str]:
    """Builds the network and the method, so that they can refuse the settings. Returns the digests of users' code."""
    network = open_network(settings, comm, observation_shape(settings))
    from coinrun.plugins.variables import Variables  # imports Keras

    hooks = with_method(settings, Hooks())
    Variables(settings, network, hooks.method or Method())
    with_curriculum(settings, hooks)
    return code_digests(settings, hooks)


def _observation_shape(settings: Settings, hooks: Hooks) -> tuple[int, ...]:
    return hooks.envs.observation_shape if hooks.envs else observation_shape(settings)


def _checked_plan(settings: Settings, hooks: Hooks, comm: Communicator) -> RankPlan:
    plan = make_plan(settings, comm.size)
    if hooks.sampler is not None and (settings.level_sampler != "uniform" or (settings.env_groups or 1) > 1):
        raise SettingsError("a sampler of your own cannot go with --level-sampler, or with --env-groups above 1")
    if settings.level_sampler in CURRICULA and (settings.env_groups or 1) > 1:
        raise SettingsError(f"--level-sampler {settings.level_sampler} cannot go with --env-groups above 1")
    may_have_gpu = settings.device == "gpu" or (settings.device == "auto" and bool(gpus.visible_gpus()))
    require_host_memory(settings, max(plan.envs), _observation_shape(settings, hooks), comm, may_have_gpu)
    return plan


def _open_training(
    start: Start,
    plan: RankPlan,
    hooks: Hooks,
    comm: Communicator,
    interruption: Interruption,
    stack: contextlib.ExitStack,
) -> "Training":
    settings, shape = start.settings, _observation_shape(start.settings, hooks)
    gc.collect()  # an earlier run's graphs lie in cycles, and Python does not see how much memory they hold
    if settings.device not in ON_THE_CPU:
        comm.claim_gpu()
    budget = gpu_budget(settings, comm)
    network = open_network(settings, comm, shape, hooks.make_trunk)
    backend = network.backend
    stack.callback(network.assign, *network.vectors())  # a trunk that came built is left as it was
    if comm.is_root and settings.device == "auto" and budget and not backend.gpu and not settings.gpu_memory:
        warn(f"training on the CPU, though this host has a GPU: {why_no_gpu(backend.name)}")
    if comm.is_root and settings.gpu_memory and not backend.resident:
        warn("--gpu-memory has no effect on a CPU")
    require_host_memory(settings, max(plan.envs), shape, comm, bool(backend.gpu))
    hooks = with_method(settings, hooks)
    digests = comm.on_root(lambda: code_digests(settings, hooks))
    if start.checkpoint and start.resumes:
        digests = digests_on_resuming(start.checkpoint, digests, settings.allow_code_change)
    plays = {"play": settings.method} if hooks.method and overrides(hooks.method, Method, "play") else {}
    batch = {} if start.resumes else {"batch": str(plan.batch)}  # no setting records the number of ranks
    start = dataclasses.replace(start, provenance=start.provenance | digests | plays | batch)
    from coinrun.training.loop import Training  # imports Keras

    hooks = with_curriculum(settings, hooks)
    if hooks.extra_loss:
        hooks = dataclasses.replace(hooks, method=WithExtraLoss(hooks.method or Method(), hooks.extra_loss))
    return Training(start, plan, comm, network, hooks, budget, interruption)


def _check_art(start: Start, comm: Communicator) -> None:
    settings, art = start.settings, shown_art(start.settings)
    if art.digest != start.art["digest"]:
        raise SettingsError(
            f"rank {comm.rank} finds other art ({art.digest}) than rank 0 ({start.art['digest']}): give --art a folder "
            "that is the same on every machine"
        )
    if comm.is_root and settings.preset == "paper" and GAME_TABLE[settings.game_type].has_art and not art.is_classic:
        warn(
            f"the art is {art.name}, not the paper's, so scores cannot be compared with the paper's: "
            f"{CLASSIC_ART_ADVICE}"
        )


def _prepare_folder(start: Start, folder: RunFolder, comm: Communicator) -> None:
    settings = start.settings
    if settings.train_eval or settings.test_eval:
        warn(
            "--train-eval and --test-eval are for enjoy and change nothing here; --eval-interval scores during training"
        )
    if start.progress and (ranks := len(start.progress["ranks"])) != comm.size:
        batch = "" if settings.total_envs else ", the batch changes with the number of ranks,"
        warn(
            f"the run had {ranks} ranks and now has {comm.size}: weights, optimiser and schedules carry on{batch} "
            "and games, recurrent states, the rollouts that a method keeps and random generators start afresh"
        )
    if not start.resumes and (aside := folder.set_aside()):
        advice = "it had no checkpoint to resume" if settings.resume else "--resume would have continued it"
        warn(f"moved the earlier run {settings.run_id} to {aside}; {advice}")


def _finished(start: Start, folder: RunFolder, hooks: Hooks, comm: Communicator) -> Launched:
    checkpoint = start.checkpoint
    assert checkpoint
    if comm.is_root:
        write_status(folder, start.settings, start.step)  # the job may have been killed before it could
    if comm.is_root and not start.settings.quiet:
        print(f"the run {start.settings.run_id} is already finished, at step {start.step:,}: nothing to do", flush=True)
    return Launched(checkpoint, lambda: open_agent(start.settings, checkpoint, comm, hooks.make_trunk, hooks.method))
