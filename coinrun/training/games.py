"""The games that a rank trains on, or tests on, in groups that play side by side."""

from collections.abc import Iterator, Sequence

from coinrun.env.games import Games
from coinrun.env.levels.samplers import LevelSampler
from coinrun.evaluation.splits import Levels
from coinrun.ppo.ranks import Ranks, even_shares
from coinrun.ppo.rollout_envs import GameEnvs
from coinrun.settings.generators import Purpose, sequence
from coinrun.settings.settings import Settings, training_options

_GROUPS_ON_A_GPU = 2
_MOST_GROUPS = 4  # on a CPU; their Python takes turns
_MOST_ENGINE_THREADS = 4  # a step of a few hundred games is too short to share further


def usual_groups(settings: Settings, cores: int, on_gpu: bool) -> int:
    if on_gpu:
        return _GROUPS_ON_A_GPU
    return min(cores, _MOST_GROUPS) if settings.env_groups == 0 else 1


def open_games(
    settings: Settings,
    ranks: Ranks,
    groups: int,
    updates: int,
    on_gpu: bool,
    sampler: LevelSampler | None,
    test_levels: Levels | None,
    requests: Sequence[str],
) -> Iterator[GameEnvs]:
    """`updates` are those already made, so that games that start afresh in the middle of a run are new ones."""
    cores = settings.threads or ranks.comm.cores
    threads = min(max(cores // groups, 1), _MOST_ENGINE_THREADS) if on_gpu else 1
    options, epsilon = training_options(settings), settings.epsilon_greedy
    if test_levels and not ranks.trains:
        options, epsilon, sampler = test_levels.options, 0, test_levels.sampler
    for group, envs in enumerate(even_shares(ranks.envs, min(groups, ranks.envs))):
        games = Games(options, envs, threads, sampler)
        games.seed(sequence(settings.seed or 0, Purpose.GAMES, ranks.comm.rank, updates, group))
        yield GameEnvs(games, settings, epsilon, requests)
