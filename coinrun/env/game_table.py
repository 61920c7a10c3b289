"""What varies from game to game. The rows are in the order of the engine's table, in cpp/game/games.h."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Game:
    title: str
    gymnasium_id: str
    actions: tuple[str, ...] = ("wait", "right", "left", "jump", "right-jump", "left-jump", "down")
    blind_actions: tuple[int, int] = (1, 4)  # right, and right with up: the blind baseline mixes them
    time_limit: int = 1001
    zoom: float = 5.0
    paints_velocity: bool = False
    has_art: bool = True


GAME_TABLE = {
    "standard": Game("CoinRun", "coinrun/CoinRun-v0", paints_velocity=True),
    "platform": Game("CoinRun Platforms", "coinrun/Platforms-v0"),
    "maze": Game(
        "CoinRun Maze",
        "coinrun/Maze-v0",
        actions=("wait", "right", "left", "up", "right-up", "left-up", "down"),
        time_limit=501,
        zoom=7.5,
        has_art=False,
    ),
}
