"""Owns one of the engine's batches. The arguments here have been checked, except for the values of actions."""

import ctypes
import weakref
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from coinrun.env import engine
from coinrun.env.engine import Restart, Status, address
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.written import LevelId, written_among
from coinrun.env.locks import fork_safe_lock
from coinrun.env.options import EnvOptions
from coinrun.errors import ActionError, ClosedError, SettingsError, StateError

_USUAL_MONSTERS = 64
_SPARE_LEVELS = 4096


class Batch:
    """Slots are int32 arrays. `outcomes` is the engine's live report on each slot."""

    def __init__(self, options: EnvOptions, level_set: LevelSet, size: int, threads: int) -> None:
        self._library = engine.library()
        self._num_actions = options.num_actions
        self._record = engine.record_of(options)
        self.outcomes = np.zeros(size, engine.OUTCOME)
        self._actions = np.zeros(size, np.int64)
        self._actions_address = address(self._actions)
        self._lock = fork_safe_lock()  # the GIL is released in the engine, which serves one caller at a time

        span = level_set.span
        self._seeds = None if span else level_set.seeds
        count = span.stop - span.start if span else np.size(self._seeds)  # type: ignore[arg-type]
        of_set = written_among(level_set.levels)
        listed = address(self._seeds)
        levels = engine.Levels(None if of_set else listed, span.start if span else 0, count, listed if of_set else None)
        handle = ctypes.c_void_p()
        rules = engine.rules_of(options)
        arguments = (ctypes.byref(rules), ctypes.byref(levels), size, threads, address(self.outcomes))
        engine.check(self._library.coinrun_batch_create(*arguments, ctypes.byref(handle)))
        self._handle = handle.value
        self._destroy = weakref.finalize(self, self._library.coinrun_batch_destroy, self._handle)
        self._destroy.atexit = False  # a daemon thread may still be stepping
        self._game = options.game
        self._written: dict[int, LevelId] = {}  # those that the engine holds
        self._of_set = set(of_set)
        self.write_levels(of_set)
        if level_set.levels and of_set:
            self.restart(
                np.arange(size, dtype=np.int32), np.full(size, level_set.levels[0], np.int64), np.zeros(size, np.uint64)
            )

    def write_levels(self, written: Collection[LevelId]) -> None:
        """Has the engine hold these. A curriculum makes ever more, so it drops those that nothing needs."""
        if len(self._written) > len(self._of_set) + 2 * len(self.outcomes) + _SPARE_LEVELS:
            needed = self._of_set.union(
                written, self.outcomes["level_seed"].tolist(), self.outcomes["playing_seed"].tolist()
            )
            for unneeded in self._written.keys() - needed:
                self._call(self._library.coinrun_batch_write_level, self._written.pop(unneeded), None, None)
        for each in written:
            if each not in self._written:
                world, monsters = engine_form(each.level, self._game)
                self._call(self._library.coinrun_batch_write_level, each, address(world), address(monsters))
                self._written[each] = each

    def close(self) -> None:
        with self._lock:
            self._handle = None
            self._destroy()

    def check_open(self) -> None:
        if self._handle is None:
            raise ClosedError("the environment has been closed")

    def _call(self, function: Callable[..., int], *arguments: Any) -> None:
        with self._lock:
            self.check_open()
            status = function(self._handle, *arguments)
        if status == Status.BAD_STATE:
            raise StateError(
                "the state holds a game that cannot occur under this environment's rules: it is damaged, or was saved "
                "with other options"
            )
        engine.check(status)

    def seed(self, slots: np.ndarray, seeds: np.ndarray) -> None:
        self._call(self._library.coinrun_batch_seed, address(slots), len(slots), address(seeds))

    def roll(self, slot: int) -> int:
        number = ctypes.c_uint64()
        self._call(self._library.coinrun_batch_roll, slot, ctypes.byref(number))
        return number.value

    def restart(self, slots: np.ndarray, level_seeds: np.ndarray | None, noise_seeds: np.ndarray | None) -> None:
        seeds = address(level_seeds), address(noise_seeds)
        self._call(self._library.coinrun_batch_restart, address(slots), len(slots), *seeds)

    def step(self, actions: np.ndarray, restart: Restart, view: int | None, frames: int | None) -> None:
        """`view` and `frames` are addresses, as this is the hot path."""
        with self._lock:
            self.check_open()
            self._actions[...] = actions
            status = self._library.coinrun_batch_step(self._handle, self._actions_address, restart, view, frames)
        if status:
            if status == Status.BAD_ACTION:
                raise bad_action(actions, self._num_actions)
            engine.check(status)

    def draw(self, slots: np.ndarray, view: engine.View, frames: np.ndarray) -> np.ndarray:
        self._call(self._library.coinrun_batch_draw, address(slots), len(slots), ctypes.byref(view), address(frames))
        return frames

    def save(self, slots: np.ndarray) -> np.ndarray:
        records = np.empty(len(slots), self._record)
        self._call(self._library.coinrun_batch_save, address(slots), len(slots), address(records))
        return records

    def restore(self, slots: np.ndarray, records: np.ndarray) -> None:
        self._call(self._library.coinrun_batch_restore, address(slots), len(slots), address(records))

    def read(self, slot: int, room: int = _USUAL_MONSTERS) -> tuple[np.ndarray, np.ndarray]:
        """The slot's world and its monsters."""
        world, monsters = np.empty((), engine.WORLD), np.empty(room, engine.MONSTER)
        self._call(self._library.coinrun_batch_read, int(slot), address(world), address(monsters), room)
        count = int(world["monsters"])
        return (world, monsters[:count]) if count <= room else self.read(slot, count)


def engine_form(level: Level, game: str) -> tuple[np.ndarray, np.ndarray]:
    """A sound level's world and monsters."""
    if level.game != game:
        raise SettingsError(f"the level {level.label} is of the {level.game} game, not the {game} game")
    fields = (level.tiles, level.spawn, level.goal or level.coins[0], level.looks, len(level.monsters))
    world = np.array((*fields, level.background_shift, *level.ties, 0), engine.WORLD)
    rows = [
        (x, y, row in level.heading_right, kind, look) for row, (x, y, kind, look) in enumerate(level.monsters.tolist())
    ]
    return world, np.array(rows, engine.MONSTER)


def bad_action(actions: np.ndarray, num_actions: int) -> ActionError:
    slot = int(np.isin(actions, range(num_actions)).argmin())
    return ActionError(
        f"an action must be a whole number from 0 to {num_actions - 1}, not {actions[slot]} (slot {slot})"
    )
