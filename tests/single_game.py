"""One level at its start, to compare pictures with."""

from coinrun.env.games import Games
from coinrun.env.options import EnvOptions


def single_game(game, seed, **options):
    games = Games(EnvOptions(game=game, **options).undrawn, 1)
    games.restart(level_seeds=[seed])
    return games
