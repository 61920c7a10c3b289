"""The lines that say what a run will do."""

import shlex
from typing import TYPE_CHECKING

from coinrun.agents.ancestry import own_sampler
from coinrun.nets.backend import Backend
from coinrun.ppo.ranks import RankPlan
from coinrun.settings.settings import Settings, env_options, unseen_options
from coinrun.settings.wording import changed_options, describe_distribution
from coinrun.storage.folder import RunFolder
from coinrun.training.start import Start

if TYPE_CHECKING:
    from coinrun.nets.network import Network


def header(start: Start, plan: RankPlan, folder: RunFolder, network: "Network", threads: int) -> dict[str, str]:
    settings, options = start.settings, env_options(start.settings)
    backend, parameters = network.backend, network.weights.size
    origin = ""
    if start.checkpoint:
        origin = (
            f", resumed at step {start.step:,}" if start.resumes else f", from the weights of {start.checkpoint.source}"
        )
    ranks = str(len(plan.envs))
    if settings.test:
        ranks += f"; the odd ones only play unseen levels ({describe_distribution(unseen_options(settings))})"
    cpu = f"CPU (threads per rank: {threads}){', working as a GPU would' * backend.resident}"
    sampler = own_sampler(start.labels)
    levels = f"levels that the sampler {sampler} chooses" if sampler else options.level_set.describe()
    epochs = {0: "the method's own epochs", 1: "1 epoch"}.get(settings.ppo_epochs, f"{settings.ppo_epochs} epochs")
    rows = {
        "run": f"{settings.run_id}, seed {settings.seed}{origin}",
        "levels": f"{options.game}, {levels}, {describe_distribution(options)}",
        "art": "none: the maze has flat colours"
        if not options.traits.has_art
        else f"{start.art['name']} ({start.art['digest']})",
        "network": f"{settings.network or settings.architecture}, {parameters:,} weights",
        "code": ", ".join(
            f"{what} {start.provenance[what]}" for what in ("loss", "sampler") if what in start.provenance
        ),
        "options": changed_options(settings),
        "batch": f"{plan.training_envs} environments x {settings.num_steps} steps = {plan.batch:,}, "
        f"in {settings.num_minibatches} minibatches for {epochs}"
        + (f", on a sample of {100 * settings.sample_share:g}%" if settings.sample_share < 1 else ""),
        "length": f"{settings.total_timesteps:,} steps",
        "ranks": ranks,
        "device": f"{backend.gpu or cpu}, {backend.name}, {_precision(settings, backend)}",
        "saves to": folder.checkpoint_url,
        "curves": shlex.join(["tensorboard", "--logdir", folder.log_dir]),
    }
    return {name: text for name, text in rows.items() if text}


def _precision(settings: Settings, backend: Backend) -> str:
    if backend.gpu and backend.allows_tf32:
        return f"{settings.precision} (float32 products are TF32 from Ampere on)"
    return settings.precision
