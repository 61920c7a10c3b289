"""Families of small levels that each ask for one thing. A change to any level needs a new version."""

import functools
import itertools
from typing import Any

from coinrun.env.art.looks import COUNTS
from coinrun.env.levels.level import Level

VERSION = 1

# A course is a list of columns from the left, each typed from the bottom up.
Course = list[str]


def _flat(width: int, height: int = 0, on: str = "") -> Course:
    return ["#" * height + on] * width


def _climb_a_step(run: int, rise: int, top: int) -> Course:
    return ["P", *_flat(run), *_flat(top, rise), *_flat(1, rise, "$")]


def _jump_a_saw(run: int, after: int, saws: int) -> Course:
    return ["P", *_flat(run), *_flat(saws, 0, "S"), *_flat(after), "$"]


def _land_between_saws(run: int, saws: int, gap: int) -> Course:
    return ["P", *_flat(run), *_flat(saws, 0, "S"), *_flat(gap), *_flat(saws, 0, "S"), *_flat(4), "$"]


def _cross_lava(run: int, width: int, drop: int) -> Course:
    return ["####P", *_flat(run, 4), *_flat(width, 0, "~"), *_flat(3, 4 - drop), *_flat(1, 4 - drop, "$")]


def _use_a_stepping_stone(run: int, gap: int, stone: int) -> Course:
    lava = _flat(gap, 0, "~")
    return ["####P", *_flat(run, 4), *lava, *_flat(stone, 0, "~..#"), *lava, *_flat(2, 4), "####$"]


def _wait_for_a_walker(run: int, width: int, place: int) -> Course:
    """It paces the only island, which is too narrow to share."""
    island = ["###W" if x == place % width else "###" for x in range(width)]
    lava = _flat(5 + place // 2, 0, "~")
    return ["####P", *_flat(run, 4), *lava, *island, *lava, *_flat(2, 4), "####$"]


def _drop_through_a_crate(run: int, depth: int, width: int) -> Course:
    return [
        *_flat(1, depth + 1, "P"),
        *_flat(run, depth + 1),
        "$".ljust(depth, ".") + "o",
        *["." * depth + "o"] * (width - 1),
    ]


def _climb_crates(run: int, pile: int, gap: int) -> Course:
    """The wall is higher than a jump."""
    return ["P", *_flat(run), "o" * pile, *_flat(gap), *_flat(3, pile + 4), *_flat(1, pile + 4, "$")]


def _reach_a_high_coin(run: int, height: int, after: int) -> Course:
    return ["P", *_flat(run), "." * height + "$", *_flat(after)]


def _go_left(left: int, right: int, rise: int) -> Course:
    return [*_flat(1, rise, "$"), *_flat(left), "P", *_flat(right)]


_FAMILIES: dict[str, tuple[Any, ...]] = {
    "climb a step": (_climb_a_step, range(2, 7), range(2, 6), (2, 4)),
    "jump a saw": (_jump_a_saw, range(3, 8), range(3, 7), (1, 2)),
    "land between saws": (_land_between_saws, range(3, 8), (4, 5), range(3, 7)),
    "cross lava": (_cross_lava, range(2, 7), range(2, 6), (0, 2)),
    "use a stepping stone": (_use_a_stepping_stone, range(2, 7), range(4, 8), (1, 2)),
    "wait for a walker": (_wait_for_a_walker, range(2, 7), (4, 5), range(4)),
    "drop through a crate": (_drop_through_a_crate, range(2, 7), range(2, 6), (2, 3)),
    "climb crates": (_climb_crates, range(2, 7), (3, 4), range(4)),
    "reach a high coin": (_reach_a_high_coin, range(2, 7), range(3, 5), range(8, 12)),
    "go left": (_go_left, range(2, 6), range(6, 11), (0, 2)),
}


@functools.cache
def _levels(skill: str) -> tuple[Level, ...]:
    build, *ranges = _FAMILIES[skill]
    levels = []
    for number, sizes in enumerate(itertools.product(*ranges)):
        rows = ["".join(row) for row in itertools.zip_longest(*build(*sizes), fillvalue=".")]
        looks = (number % COUNTS[kind] for kind in ("players", "grounds", "backgrounds"))
        levels.append(Level.from_text("\n".join(reversed(rows)), f"{skill} {number}").with_looks(*looks))
    return tuple(levels)


def skills() -> dict[str, list[Level]]:
    """Returns the levels of `coinrun enjoy --skills`: families of small levels that each test one skill.

    Returns:
        A dict from the name of a skill, such as `"jump a saw"`, to a list of `Level`s of the standard game.

    Example:
        import coinrun

        families = coinrun.skills()
        print(list(families))
        print(families["jump a saw"][0].to_text())
    """
    return {skill: list(_levels(skill)) for skill in _FAMILIES}
