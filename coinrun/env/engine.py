"""The ctypes mirror of cpp/include/coinrun.h, which documents it. ctypes releases the GIL during every call."""

import ctypes
import enum
import functools
import os
from ctypes import c_double, c_int32, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from coinrun.env.options import GAMES, EnvOptions
from coinrun.errors import CoinRunError, SettingsError

LIBRARY = Path(__file__).with_name("libcoinrun.dll" if os.name == "nt" else "libcoinrun.so")
_INTERFACE = 6
_HOW_TO_BUILD = "run `python setup.py build_ext --inplace` in the checkout, or install coinrun again"

Status = enum.IntEnum("Status", "OK BAD_ARGUMENT BAD_ACTION BAD_STATE NO_RESOURCES", start=0)
Technique = enum.IntEnum("Technique", "GENERAL STAMPS PORTABLE_STAMPS", start=0)
Subject = enum.IntEnum("Subject", "CAMERA MAP SYMBOLS CENTRED", start=0)
Restart = enum.IntEnum("Restart", "NEVER SAME_STEP NEXT_STEP", start=0)
Verdict = enum.IntEnum("Verdict", "GAVE_UP WON NO_WAY", start=0)


class Rules(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("players", "grounds", "backgrounds", "walkers")),
        *((name, c_double) for name in ("sticky_actions", "random_coin_share")),
        *((name, c_int32) for name in ("game", "high_difficulty", "time_limit")),
        *((name, c_int32) for name in ("easy", "random_percent", "continue_after_coin")),
    )


class View(ctypes.Structure):
    _fields_ = (
        ("art", c_void_p),
        ("zoom", c_double),
        *((name, c_int32) for name in ("subject", "size", "paint_velocity", "cutout")),
        *((name, c_int32) for name in ("smooth", "no_background", "restrict_themes", "monochrome")),
    )


class Levels(ctypes.Structure):
    _fields_ = (("seeds", c_void_p), ("first", c_uint64), ("count", c_uint64), ("ids", c_void_p))


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# fmt: off
OUTCOME = _record(level_seed="i8", playing_seed="i8", reward="f4", episode_return="f4", length="i4",
                  ending="u1", solved="?", reached_goal="?", terminated="?", truncated="?", coin_moved="?",
                  ghost_coin="?")
SAVED = _record(picker="u8", noise_seed="u8", level_seed="u4", clock="i4", x="f4", y="f4", vx="f4", vy="f4",
                charge="f4", climbing="u1", facing_left="u1", last_action="u1", ending="u1", reached_goal="u1",
                padding="3u1", level_high="u4", coins_taken="64u8")
PROCGEN_SAVED = _record(picker="u8", noise_seed="u8", level_seed="u4", clock="i4", x="f4", y="f4", vx="f4", vy="f4",
                        coins_paid="i4", facing_left="u1", on_crate="u1", supported="u1", pushing="u1",
                        last_action="u1", ending="u1", reached_goal="u1", ghost_coin="u1", level_high="u4",
                        walkers="(35,10)f4")
# fmt: on
WORLD = _record(
    tiles="(64,64)u1",
    spawn="2i4",
    goal="2i4",
    looks="3i4",
    monsters="i4",
    background_shift="f4",
    tie_seed="u4",
    tie_draws="i4",
    difficulty="i4",
)
MONSTER = _record(x="f4", y="f4", vx="f4", kind="i4", look="i4")

_SOME_SLOTS = (c_void_p, c_void_p, c_int32)
_ARGUMENTS = {
    "coinrun_solve": (c_void_p, c_uint32, c_void_p, c_void_p, c_int32, c_void_p, c_int32, c_void_p, c_int32, c_void_p),
    "coinrun_art_create": (c_int32, c_int32, c_void_p),
    "coinrun_art_destroy": (c_void_p,),
    "coinrun_art_load": (c_void_p, c_int32, c_void_p, c_int32, c_int32),
    "coinrun_batch_create": (c_void_p, c_void_p, c_int32, c_int32, c_void_p, c_void_p),
    "coinrun_batch_destroy": (c_void_p,),
    "coinrun_batch_write_level": (c_void_p, c_uint64, c_void_p, c_void_p),
    "coinrun_batch_seed": (*_SOME_SLOTS, c_void_p),
    "coinrun_batch_roll": (c_void_p, c_int32, c_void_p),
    "coinrun_batch_restart": (*_SOME_SLOTS, c_void_p, c_void_p),
    "coinrun_batch_step": (c_void_p, c_void_p, c_int32, c_void_p, c_void_p),
    "coinrun_batch_draw": (*_SOME_SLOTS, c_void_p, c_void_p),
    "coinrun_batch_save": (*_SOME_SLOTS, c_void_p),
    "coinrun_batch_restore": (*_SOME_SLOTS, c_void_p),
    "coinrun_batch_read": (c_void_p, c_int32, c_void_p, c_void_p, c_int32),
}


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(LIBRARY))
    except OSError as error:
        raise CoinRunError(f"the engine cannot be loaded ({error}): {_HOW_TO_BUILD}") from None
    if loaded.coinrun_interface() != _INTERFACE:
        raise CoinRunError(f"the engine at {LIBRARY} was built from another version: {_HOW_TO_BUILD}")
    for name, arguments in _ARGUMENTS.items():
        function = getattr(loaded, name)
        function.argtypes = arguments
        function.restype = None if name.endswith("destroy") else c_int32
    return loaded


def check(status: int) -> None:
    """Raises for a failure that the caller has no better words for."""
    if status == Status.NO_RESOURCES:
        raise SettingsError("the engine ran out of memory or threads: ask for fewer environments or threads")
    if status != Status.OK:
        raise SettingsError(f"the engine refused its arguments ({Status(status).name})")


def address(array: np.ndarray | None) -> int | None:
    """The caller keeps the array alive."""
    return None if array is None else array.ctypes.data


def record_of(options: EnvOptions) -> np.dtype:
    return PROCGEN_SAVED if options.traits.is_procgen else SAVED


def rules_of(options: EnvOptions) -> Rules:
    looks = {name: sum(1 << look for look in allowed) for name, allowed in vars(options.allowed_looks).items()}
    return Rules(
        sticky_actions=options.sticky_actions,
        game=GAMES.index(options.game),
        high_difficulty=options.high_difficulty,
        random_coin_share=1 if options.coin_placement == "random" else options.random_coin_share,
        easy=options.is_easy,
        random_percent=options.fork_percent,
        continue_after_coin=options.continue_after_coin,
        time_limit=options.last_step,
        **looks,
    )
