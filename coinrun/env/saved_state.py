"""The bytes of `get_state`: the rules, the engine's record of each slot, any written levels, and a CRC-32."""

import struct
import zlib
from typing import Any

import numpy as np

from coinrun.env import engine
from coinrun.env.levels.written import LevelId, level_ids, packed, unpacked, written_among
from coinrun.env.options import GAMES, EnvOptions
from coinrun.errors import SettingsError, StateError

_MAGIC = b"CoinRunS"
_START = struct.Struct("<8sII")  # magic, format and slots
_RULES = {1: struct.Struct("<B??xId"), 2: struct.Struct("<B??xIdd?b?5x")}  # by format, the values of _rules
_RULES[3] = _RULES[4] = _RULES[2]  # the texts of written levels follow the records: always in 3, and in 4 if any
_FORMAT = 4
_LATER_RULES = {
    "random_coin_share": 0.0,
    "distribution_mode": False,
    "random_percent": -1,
    "continue_after_coin": False,
}
_CHECKSUM = struct.Struct("<I")


def _rules(options: EnvOptions) -> dict[str, Any]:
    """What a game in progress depends on. It can go on with other art, looks, camera or level set."""
    return {
        "game": GAMES.index(options.game),
        "high_difficulty": options.high_difficulty,
        "coin_placement": options.coin_placement == "random",
        "time_limit": options.last_step,
        "sticky_actions": options.sticky_actions,
        "random_coin_share": options.random_coin_share,
        "distribution_mode": options.is_easy,
        "random_percent": options.fork_percent,
        "continue_after_coin": options.continue_after_coin,
    }


_NAMES = list(_rules(EnvOptions()))


def encode(records: np.ndarray, options: EnvOptions) -> bytes:
    written = records[records["level_high"] != 0]
    levels = written_among(level_ids("levels", written["level_high"].astype(np.int64) << 32 | written["level_seed"]))
    header = _START.pack(_MAGIC, _FORMAT, len(records)) + _RULES[_FORMAT].pack(*_rules(options).values())
    texts = packed(levels) if levels else b""
    return sealed(header + records.astype(records.dtype.newbyteorder("<")).tobytes() + texts)


def decode(state: Any, options: EnvOptions, slots: int) -> tuple[np.ndarray, list[LevelId]]:
    """The engine checks the records themselves."""
    body = unsealed(state, _MAGIC, least=_START.size + _RULES[1].size, formats=len(_RULES))
    _, version, count = _START.unpack_from(body)
    header_size, record = _START.size + _RULES[version].size, engine.record_of(options)
    ours, its = _rules(options), _rules_in(body)
    if differing := [name for name in ours if ours[name] != its[name]]:
        raise StateError(
            f"the state was saved with another {' and '.join(differing)} than this environment has: make the "
            "environment with the same options"
        )
    end = header_size + count * record.itemsize
    if len(body) < end or (version < 4 and (len(body) > end) != (version == 3)):
        raise _damaged()
    if count != slots:
        raise StateError(f"the state holds {count} games, but {slots} slots are to be restored")
    try:
        levels = unpacked(body[end:]) if len(body) > end else []
    except SettingsError as error:
        raise StateError(f"the state holds a level that cannot be read: {error}") from None
    return np.frombuffer(body, record.newbyteorder("<"), count, header_size).astype(record), levels


def rules_of(state: bytes) -> tuple[tuple[str, Any], ...]:
    return tuple(_rules_in(unsealed(state, _MAGIC, least=_START.size + _RULES[1].size, formats=len(_RULES))).items())


def _rules_in(body: bytes) -> dict[str, Any]:
    rules = _RULES[_START.unpack_from(body)[1]]
    if len(body) < _START.size + rules.size:
        raise _damaged()
    return _LATER_RULES | dict(zip(_NAMES, rules.unpack_from(body, _START.size), strict=False))


def sealed(body: bytes) -> bytes:
    return body + _CHECKSUM.pack(zlib.crc32(body))


def unsealed(state: Any, magic: bytes, least: int, formats: int) -> bytes:
    """The body of a state, at least `least` bytes long, which starts with `magic` and a format from 1 to `formats`."""
    if not isinstance(state, bytes | bytearray | memoryview):
        raise StateError(f"a state is the bytes that get_state returned, not {type(state).__name__}")
    state = bytes(state)
    body = state[: -_CHECKSUM.size]
    if not body.startswith(magic) or len(body) < least:
        raise StateError("these bytes are not a CoinRun state of this kind, or are only the start of one")
    (version,) = struct.unpack_from("<I", body, len(magic))
    if not 1 <= version <= formats:
        raise StateError(f"the state has format {version}, and this release reads only up to format {formats}")
    if sealed(body) != state:
        raise _damaged()
    return body


def _damaged() -> StateError:
    return StateError("the state is damaged or cut short: its checksum or length is wrong")
