"""A level as a value: what it holds, and the edits that make another of it."""

import dataclasses
import functools
import hashlib
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from coinrun.env.checks import brief, one_of, real_number, whole_number
from coinrun.env.game_table import GAME_TABLE
from coinrun.env.levels import grid, level_text, soundness
from coinrun.env.levels.grid import COIN, EMPTY, INNER, KINDS, WALKER
from coinrun.env.levels.soundness import LevelError

FIRST_ID = 2**52  # ids stay below 2^53, so that JSON's readers keep them whole


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Level:
    """A level as it is at the start of an episode.

    Make one with `Level.from_text` or `generate_level`. Levels are immutable, so each editing method returns a new one.
    You can use a `Level` wherever a level seed is accepted. In coordinates, x grows to the right and y upwards, and the
    lower left cell inside the walls is (1, 1). docs/levels.md describes the text format.

    Attributes:
        tiles: A 64 x 64 array of tile codes, indexed by `[y, x]`. docs/games.md lists the codes.
        spawn: The `(x, y)` at which the player starts.
        looks: The numbers of the player's sprite, the ground texture and the background.
        monsters: An array with a row `(x, y, kind, look)` for each monster. The kinds are 0 for a saw, 1 for a walker,
            2 for a flyer and, in Procgen's game, 3 for a crate.
        game: The game that the level belongs to.
        name: The name under which results report it.
        goal: The coin's usual place if the coin has been moved from there, and otherwise None.
        heading_right: In Procgen's game, the rows of `monsters` whose walker sets off to the right.
        background_shift: In Procgen's game, the horizontal offset of the background, from 0 to 1.
        ties: In Procgen's game, the seed and the number of earlier draws of the random generator that breaks ties in
            the physics.

    Example:
        import coinrun

        level = coinrun.Level.from_text("P.......$").with_monster("saw", 5, 1)
        print(level.to_text())
        env = coinrun.Env()
        observation, info = env.reset(options={"level": level})
    """

    tiles: np.ndarray  # (64, 64) uint8 by [y, x], with row 0 at the bottom
    spawn: tuple[int, int]  # x, y
    looks: tuple[int, int, int]  # player, ground, background
    monsters: np.ndarray  # (n, 4) int32: x, y, kind, look
    game: str = "standard"
    name: str = ""
    goal: tuple[int, int] | None = None  # the coin's usual place, if the coin has been moved from there
    # Only Procgen's game has these.
    heading_right: tuple[int, ...] = ()  # the rows of `monsters` whose walker sets off to the right
    background_shift: float = 0.0
    ties: tuple[int, int] = (0, 0)  # its physics breaks ties by this seed's generator, after so many draws

    _contents: ClassVar[bytes]  # only a level that `_sound` made has its own

    @classmethod
    def from_text(cls, text: str, name: str = "") -> "Level":
        """Reads a level from text.

        Args:
            text: A level in the format of a `.level` file.
            name: The name to give the level if the text has none.

        Returns:
            The level.
        """
        return level_text.parse(text, name, lambda fields: cls(**fields)._sound())

    def to_text(self) -> str:
        """Returns the level in the format of a `.level` file."""
        return self._sound()._text

    @property
    def digest(self) -> str:
        """A short hash of everything in the level except its name."""
        return hashlib.sha256(self._sound()._contents).hexdigest()[:8]

    @property
    def id(self) -> int:
        """The number that stands for this level wherever a seed is reported, as in `info["level_seed"]`."""
        level = self._sound()
        digest = hashlib.sha256(level._contents + level.name.encode()).digest()
        return FIRST_ID + int.from_bytes(digest[:8], "little") % FIRST_ID

    @property
    def label(self) -> str:
        """The level's name followed by its digest, as results show it."""
        return f"{self.name or 'unnamed'} ({self.digest})"

    @property
    def coins(self) -> list[tuple[int, int]]:
        """The `(x, y)` of each coin."""
        return [(x, y) for y, x in np.argwhere(np.asarray(self.tiles) == COIN).tolist()]

    def with_tiles(self, tile: str, x: int, y: int, width: int = 1, height: int = 1) -> "Level":
        """Fills a rectangle with one kind of tile. Monsters that end up inside a wall are removed.

        Args:
            tile: The tile's character in the text format, such as `"#"` for ground or `"."` for an empty cell.
            x: The rectangle's left column.
            y: The rectangle's bottom row.
            width: The rectangle's width, in cells.
            height: The rectangle's height, in cells.

        Returns:
            The edited level.
        """
        level = self._sound()
        x, y = _cell(x, y)
        width, height = whole_number("width", width, 1, INNER + 1 - x), whole_number("height", height, 1, INNER + 1 - y)
        tiles, block = level.tiles.copy(), np.s_[y : y + height, x : x + width]
        if tile in level_text.CRATES and self.game == "procgen":
            raise LevelError("a crate in Procgen's game is not a tile: use with_monster('crate', x, y)")
        tiles[block] = level_text.TILES[one_of("tile", tile, level_text.TILES)]
        usual = grid.usual_ground(tiles, self.game)
        follows = level.tiles == grid.usual_ground(level.tiles, self.game)
        follows[block] = tile == "#"
        tiles[follows] = usual[follows]
        x_of, y_of = level.monsters[:, :2].T
        return level._without(grid.is_solid(tiles[y_of, x_of]), tiles=tiles)

    def with_coin(self, x: int, y: int) -> "Level":
        """Returns a copy whose only coin is at `(x, y)`, which must be an empty cell.

        In the standard game and Procgen's, `goal` remembers the coin's original place.
        """
        level, (x, y) = self._sound(), _cell(x, y)
        tiles = np.where(level.tiles == COIN, np.uint8(EMPTY), level.tiles)
        if tiles[y, x] not in (EMPTY, grid.FENCE, grid.GHOST_COIN):
            raise LevelError("the coin needs an empty cell", (x, y))
        goal = level.goal or level.coins[0] if self.game in ("standard", "procgen") else None
        if goal and self.game == "procgen" and tiles[goal[::-1]] == EMPTY:
            tiles[goal[::-1]] = grid.GHOST_COIN
        tiles[y, x] = COIN
        return level._with(tiles=tiles, goal=goal)

    def with_start(self, x: int, y: int) -> "Level":
        """Returns a copy in which the player starts at `(x, y)`."""
        return self._with(spawn=_cell(x, y))

    def with_monster(self, kind: str, x: int, y: int, look: int = 0) -> "Level":
        """Adds a monster.

        Args:
            kind: `"saw"`, `"walker"`, `"flyer"` or, in Procgen's game, `"crate"`.
            x: The monster's column.
            y: The monster's row.
            look: The number of its sprite. A walker has 9 sprites and a crate has 4.

        Returns:
            The edited level.
        """
        row = (*_cell(x, y), KINDS.index(one_of("kind", kind, KINDS)), whole_number("look", look, 0, 255))
        return self._with(monsters=np.vstack([self._sound().monsters, row]))

    def without_monster(self, x: int, y: int) -> "Level":
        """Returns a copy without the monsters in the cell `(x, y)`, which must have at least one."""
        level = self._sound()
        there = (level.monsters[:, :2] == _cell(x, y)).all(axis=1)
        if not there.any():
            raise LevelError("there is no monster", (x, y))
        return level._without(there)

    def with_looks(
        self, player: int | None = None, ground: int | None = None, background: int | None = None
    ) -> "Level":
        """Returns a copy with another player sprite, ground texture or background. None keeps the present one."""
        given = (player, ground, background)
        return self._with(looks=tuple(old if new is None else new for old, new in zip(self.looks, given, strict=True)))

    def with_name(self, name: str) -> "Level":
        """Returns a copy with another name."""
        return self._with(name=name)

    def mutate(self, rng: np.random.Generator, edits: int = 1) -> "Level":
        """Makes small random edits, as an evolutionary curriculum does.

        Args:
            rng: The NumPy generator that chooses the edits.
            edits: The number of edits.

        Returns:
            The edited level. It is always valid, but it may be impossible to win.
        """
        from coinrun.env.levels.mutation import mutated  # which imports this module

        level = self._sound()
        for _ in range(whole_number("edits", edits, 1, 10_000)):
            level = mutated(level, rng)
        return level

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Level) and self._sound()._contents == other._sound()._contents

    def __hash__(self) -> int:
        return hash(self._sound()._contents)

    def __repr__(self) -> str:
        return f"<Level {self.name or 'unnamed'} of the {self.game} game, with {len(self.monsters)} monsters>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # a copy may be writable

    @functools.cached_property
    def _text(self) -> str:
        return level_text.write(self)

    def _with(self, **changes: Any) -> "Level":
        return dataclasses.replace(self, **changes)._sound()

    def _without(self, monsters: np.ndarray, **changes: Any) -> "Level":
        rows = np.flatnonzero(~monsters).tolist()
        heading_right = tuple(new for new, old in enumerate(rows) if old in self.heading_right)
        return self._with(monsters=self.monsters[rows], heading_right=heading_right, **changes)

    def _sound(self) -> "Level":
        """A checked copy that cannot be changed, in the one form that its text gives. A user's arrays may change."""
        if "_contents" in vars(self):
            return self
        game = one_of("a level's game", self.game, GAME_TABLE)
        tiles = _array("tiles", self.tiles, (grid.SIDE, grid.SIDE), 255).astype(np.uint8)
        monsters = _array("monsters", self.monsters if len(self.monsters) else np.zeros((0, 4), int), (-1, 4), 255)
        grid.tidy(tiles, game)
        if game != "procgen":  # there, their order decides which crate catches a body first
            monsters = monsters[np.lexsort(monsters.T[[3, 2, 0, 1]])]
        walkers = np.flatnonzero(monsters[:, 2] == WALKER).tolist() if game == "procgen" else []
        if not set(self.heading_right) <= set(walkers) or not isinstance(self.name, str):
            raise LevelError(
                "a level's name must be a string, and heading_right may list only walkers of Procgen's game"
            )
        goal = None if self.goal is None else _numbers("goal", self.goal, 2)
        level = Level(
            tiles,
            _numbers("spawn", self.spawn, 2),
            _numbers("looks", self.looks, 3),
            monsters.astype(np.int32),
            game,
            self.name,
            None if self.coins == [goal] else goal,
            tuple(row for row in walkers if row in self.heading_right),
            float(np.float32(real_number("background_shift", self.background_shift, -1e9, 1e9))) or 0.0,
            _numbers("ties", self.ties, 2),
        )
        soundness.check(level)
        level.tiles.flags.writeable = level.monsters.flags.writeable = False
        rest = (game, level.spawn, level.looks, level.goal, level.heading_right, level.background_shift, level.ties)
        vars(level)["_contents"] = tiles.tobytes() + level.monsters.astype("<i4").tobytes() + repr(rest).encode()
        return level


def _cell(x: int, y: int) -> tuple[int, int]:
    return whole_number("x", x, 1, INNER), whole_number("y", y, 1, INNER)


def _numbers(name: str, values: Iterable[int], count: int) -> Any:
    return tuple(_array(name, values, (count,), 2**32 - 1).tolist())


def _array(name: str, values: Any, shape: tuple[int, ...], most: int) -> np.ndarray:
    array = np.array(values)
    fits = array.ndim == len(shape) and all(
        wanted in (-1, size) for wanted, size in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype.kind not in "iu" or (array.size and not 0 <= array.min() <= array.max() <= most):
        raise LevelError(
            f"a level's {name} must be whole numbers from 0 to {most:,} of shape {shape}, not {brief(values)}", key=name
        )
    return array
