"""How headers and results word a run's conditions."""

from coinrun.env.options import PICTURE_SWITCHES, EnvOptions
from coinrun.settings.settings import DEFAULTS, Settings, spelling

_NOTABLE = (
    *("use_lstm", "use_batch_norm", "dropout", "l2_weight", "use_data_augmentation", "epsilon_greedy", "frame_stack"),
    *("use_black_white", "paint_vel_info", "looks", "coin_placement", "time_limit", "sticky_actions", "obs_size"),
    *("zoom", "level_sampler", "observation", "method", "method_options", "normalize_reward", "reward_scale"),
    *("random_coin_share", "random_percent", *PICTURE_SWITCHES),
)


def describe_distribution(options: EnvOptions) -> str:
    if options.traits.is_procgen:
        return f"{options.distribution_mode or 'hard'} mode"
    if not options.traits.has_difficulties:
        return "the game's one difficulty"
    return "high difficulty only" if options.high_difficulty else "all difficulties"


def changed_options(settings: Settings) -> str:
    changed = (keyword for keyword in _NOTABLE if getattr(settings, keyword) != DEFAULTS[keyword])
    return " ".join(f"{spelling(keyword)} {getattr(settings, keyword)}" for keyword in changed)
