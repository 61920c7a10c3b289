"""What is really in the games, whatever the agent is shown, as arrays with a row for each."""

from collections.abc import Callable

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from coinrun.env.games import Games
from coinrun.env.levels.soundness import MAX_MONSTERS

_OF_THE_PLAYER = ["x", "y", "vx", "vy", "charge", "climbing", "facing_left"]


def player_rows(players: np.ndarray) -> np.ndarray:
    return structured_to_unstructured(players[_OF_THE_PLAYER], np.float32)


def _monsters(games: Games) -> np.ndarray:
    rows = np.full((games.num_envs, MAX_MONSTERS, 5), -1, np.float32)
    for own, monsters in zip(rows, games.monsters(), strict=True):
        own[: len(monsters)] = structured_to_unstructured(monsters, np.float32)
    return rows


PARTS: dict[str, Callable[[Games], np.ndarray]] = {
    "player": lambda games: player_rows(games.players()),
    "monsters": _monsters,
    "tiles": Games.tiles,
    "symbols": Games.symbols,
}
