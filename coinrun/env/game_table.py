"""What varies from game to game. The rows are in the order of the engine's table, in cpp/levels/games.h."""

import dataclasses

from coinrun.env import blind_policies
from coinrun.env.blind_policies import BlindPolicy


@dataclasses.dataclass(frozen=True)
class Game:
    title: str
    gymnasium_id: str
    actions: tuple[str, ...] = ("wait", "right", "left", "jump", "right-jump", "left-jump", "down")
    blind_policy: BlindPolicy = blind_policies.STANDARD
    moved_coin_policy: BlindPolicy = blind_policies.STANDARD_MOVED_COIN  # in a game that can move its coin
    keys: tuple[tuple[str, str], ...] = (
        ("Left, Right", "run"),
        ("Up", "hold, release: jump"),
        ("Down", "drop through a crate"),
    )
    time_limit: int = 1001
    solved_return: float | None = 10  # if only solving a level is rewarded
    seed_limit: int = 2**32  # evaluations and datasets draw seeds below this
    zoom: float = 5.0
    paints_velocity: bool = False
    is_wide: bool = False  # whether its levels keep to the lower half of the world
    has_difficulties: bool = True  # whether high_difficulty chooses among its levels
    has_art: bool = True
    art_variable: str = "COINRUN_ART"  # names its default art
    is_procgen: bool = False  # the games of 2018 share their images and saved records, and Procgen's has its own
    options: tuple[str, ...] = ("high_difficulty", "looks")  # those of its options that some game lacks


GAME_TABLE = {
    "standard": Game(
        "CoinRun",
        "coinrun/CoinRun-v0",
        paints_velocity=True,
        is_wide=True,
        options=(*Game.options, "coin_placement", "random_coin_share"),
    ),
    "platform": Game(
        "CoinRun Platforms",
        "coinrun/Platforms-v0",
        blind_policy=blind_policies.PLATFORM,
        solved_return=None,
        has_difficulties=False,
    ),
    "maze": Game(
        "CoinRun Maze",
        "coinrun/Maze-v0",
        actions=("wait", "right", "left", "up", "right-up", "left-up", "down"),
        blind_policy=blind_policies.MAZE,
        keys=(("Arrows", "move"),),
        time_limit=501,
        zoom=7.5,
        has_art=False,
    ),
    "procgen": Game(
        "Procgen CoinRun",
        "coinrun/Procgen-v0",
        actions=(
            *("left-down", "left", "left-jump", "down", "wait", "jump", "right-down", "right", "right-jump"),
            *["wait"] * 6,  # Procgen's other games have uses for these
        ),
        blind_policy=blind_policies.PROCGEN,
        moved_coin_policy=blind_policies.PROCGEN_MOVED_COIN,
        keys=(("Left, Right", "run"), ("Up", "jump"), ("Down", "drop through a crate")),
        time_limit=1000,
        seed_limit=2**31 - 4,  # the original's are int32; a multiple of 4 keeps the remainders that tell splits apart
        zoom=64 / 13,
        is_wide=True,
        has_difficulties=False,
        art_variable="COINRUN_PROCGEN_ART",
        is_procgen=True,
        options=(
            *("distribution_mode", "center_agent", "use_backgrounds", "restrict_themes", "use_monochrome_assets"),
            *("coin_placement", "random_percent", "continue_after_coin"),
        ),
    ),
}
