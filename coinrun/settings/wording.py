"""How headers and results word a run's conditions."""

from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.options import EnvOptions
from coinrun.settings.settings import DEFAULTS, FLAGS, Settings, spelling


def describe_distribution(options: EnvOptions) -> str:
    if options.levels and min(options.levels) > MAX_SEED:
        return "as written"
    if options.traits.is_procgen:
        return f"{options.distribution_mode or 'hard'} mode"
    if not options.traits.has_difficulties:
        return "the game's one difficulty"
    return "high difficulty only" if options.high_difficulty else "all difficulties"


def changed_options(settings: Settings) -> str:
    changed = (
        keyword for keyword, flag in FLAGS.items() if flag.notable and getattr(settings, keyword) != DEFAULTS[keyword]
    )
    return " ".join(f"{spelling(keyword)} {getattr(settings, keyword)}" for keyword in changed)
