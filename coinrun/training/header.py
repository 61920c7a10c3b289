"""The lines that say what a run will do."""

from coinrun.evaluation.selection import describe_distribution
from coinrun.nets.backend import Backend
from coinrun.runs.folder import RunFolder
from coinrun.runs.settings import DEFAULTS, Settings, env_options, log_folder, spelling, unseen_options
from coinrun.training.plan import Plan
from coinrun.training.start import Start

_NOTABLE = (
    *("use_lstm", "use_batch_norm", "dropout", "l2_weight", "use_data_augmentation", "epsilon_greedy", "frame_stack"),
    *("use_black_white", "paint_vel_info", "looks", "coin_placement", "time_limit", "sticky_actions", "obs_size"),
    *("zoom", "level_sampler"),
)


def header(
    start: Start, plan: Plan, folder: RunFolder, backend: Backend, parameters: int, threads: int
) -> dict[str, str]:
    settings, options = start.settings, env_options(start.settings)
    origin = ""
    if start.checkpoint:
        origin = (
            f", resumed at step {start.step:,}" if start.resumes else f", from the weights of {start.checkpoint.source}"
        )
    envs = plan.batch // settings.num_steps
    ranks = str(len(plan.envs))
    if settings.test:
        ranks += f"; the odd ones only play unseen levels ({describe_distribution(unseen_options(settings))})"
    rows = {
        "run": f"{settings.run_id}, seed {settings.seed}{origin}",
        "levels": f"{options.game}, {options.level_set.describe()}, {describe_distribution(options)}",
        "art": "none: the maze has flat colours"
        if options.game == "maze"
        else f"{start.art['name']} ({start.art['digest']})",
        "network": f"{settings.network or settings.architecture}, {parameters:,} weights",
        "options": changed_options(settings),
        "batch": f"{envs} environments x {settings.num_steps} steps = {plan.batch:,}, "
        f"in {settings.num_minibatches} minibatches for {settings.ppo_epochs} epochs",
        "length": f"{settings.total_timesteps:,} steps",
        "ranks": ranks,
        "device": f"{backend.gpu or f'CPU (threads per rank: {threads})'}, {backend.name}, {settings.precision}",
        "saves to": folder.checkpoint_url,
        "logs to": log_folder(settings),
    }
    return {name: text for name, text in rows.items() if text}


def changed_options(settings: Settings) -> str:
    changed = (keyword for keyword in _NOTABLE if getattr(settings, keyword) != DEFAULTS[keyword])
    return " ".join(f"{spelling(keyword)} {getattr(settings, keyword)}" for keyword in changed)
