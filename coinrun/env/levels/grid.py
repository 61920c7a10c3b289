"""A level's tiles: their codes, and the room that every level of a game stands in."""

import numpy as np

SIDE = 64
INNER = SIDE - 2  # the outermost cells are the room's
EMPTY, EARTH, SURFACE, LEFT_LEDGE, RIGHT_LEDGE, CRATE, LADDER, LAVA, LAVA_TOP, COIN, FENCE, GHOST_COIN = (
    *range(6),
    *range(9, 15),
)
SAW, WALKER, FLYER, LOOSE_CRATE = range(4)  # Procgen's crates are bodies, not tiles
KINDS = ("saw", "walker", "flyer", "crate")


def is_solid(tiles: np.ndarray) -> np.ndarray:
    return (tiles >= EARTH) & (tiles <= RIGHT_LEDGE)


def is_lava(tiles: np.ndarray) -> np.ndarray:
    return (tiles == LAVA) | (tiles == LAVA_TOP)


def usual_ground(tiles: np.ndarray, game: str) -> np.ndarray:
    """For each cell, the earth or surface that it would be: ground shows its surface unless more lies on it."""
    covered = np.ones(tiles.shape, bool)
    covered[:-1] = is_solid(tiles[1:]) | (game == "maze")
    return np.where(covered, np.uint8(EARTH), np.uint8(SURFACE))


def room(game: str, width: int, height: int) -> np.ndarray:
    """Walls round an empty space of this size. Only a maze's ceiling comes down to it."""
    tiles = np.zeros((SIDE, SIDE), np.uint8)
    top = height + 1 if game == "maze" else SIDE - 1
    right = width + 2 if game == "maze" else SIDE
    tiles[: top + 1, [0, width + 1, right - 1]] = tiles[[0, top], :right] = EARTH
    if game == "procgen":
        tiles[:, width + 1 :] = EARTH
    return tiles


def tidy(tiles: np.ndarray, game: str) -> None:
    """Gives the floor and the lava the looks that follow from what lies on them."""
    tiles[0] = np.where(is_solid(tiles[0]), usual_ground(tiles[:2], game)[0], tiles[0])
    lava = is_lava(tiles)
    tiles[lava] = LAVA_TOP
    tiles[:-1][lava[:-1] & lava[1:]] = LAVA


def holes(tiles: np.ndarray, game: str) -> list[int]:
    """The x of each gap in the ceiling, which about one generated platform level in 25,000 has."""
    return (np.flatnonzero(tiles[-1, 1:-1] == EMPTY) + 1).tolist() if game == "platform" else []


def room_size(tiles: np.ndarray, game: str) -> tuple[int, int] | None:
    """The width and height of the smallest room that holds all the tiles, or None if its walls are broken."""
    inner = tiles[1:-1, 1:-1]
    if game == "maze":
        sizes = [(int(np.count_nonzero(tiles[0])) - 2, int(np.count_nonzero(tiles[:, 0])) - 2)]
    else:
        walls = np.flatnonzero((inner == EARTH).all(axis=0))
        last_open = np.flatnonzero((inner != EARTH).any(axis=0))[-1:] + 1
        sizes = [(width, INNER) for width in [*(last_open if game == "procgen" else walls[-1:]).tolist(), INNER]]
    for width, height in sizes:
        if min(width, height) > 0:
            rebuilt = room(game, width, height)
            rebuilt[1 : height + 1, 1 : width + 1] = tiles[1 : height + 1, 1 : width + 1]
            rebuilt[-1, holes(tiles, game)] = EMPTY
            tidy(rebuilt, game)
            if np.array_equal(rebuilt, tiles):
                return width, height
    return None
