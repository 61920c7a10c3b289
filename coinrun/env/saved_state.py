"""The bytes of `get_state`: a header with the rules, the engine's record of each slot, and a CRC-32 of both."""

import struct
import zlib
from typing import Any

import numpy as np

from coinrun.env.engine import SAVED
from coinrun.env.options import GAMES, EnvOptions
from coinrun.errors import StateError

FORMAT = 1
_MAGIC = b"CoinRunS"
_HEADER = struct.Struct("<8sIIB??xId")  # magic, format, slots, and then the values of _rules
_CHECKSUM = struct.Struct("<I")
_RECORD = SAVED.newbyteorder("<")


def _rules(options: EnvOptions) -> dict[str, Any]:
    """What a game in progress depends on. It can go on with other art, looks, camera or level set."""
    return {
        "game": GAMES.index(options.game),
        "high_difficulty": options.high_difficulty,
        "coin_placement": options.coin_placement == "random",
        "time_limit": options.last_step,
        "sticky_actions": options.sticky_actions,
    }


def encode(records: np.ndarray, options: EnvOptions) -> bytes:
    body = _HEADER.pack(_MAGIC, FORMAT, len(records), *_rules(options).values()) + records.astype(_RECORD).tobytes()
    return body + _CHECKSUM.pack(zlib.crc32(body))


def decode(state: Any, options: EnvOptions, slots: int) -> np.ndarray:
    """The engine checks the records themselves."""
    if not isinstance(state, bytes | bytearray | memoryview):
        raise StateError(f"a state is the bytes that get_state returned, not {type(state).__name__}")
    state = bytes(state)
    if not state.startswith(_MAGIC) or len(state) < _HEADER.size + _CHECKSUM.size:
        raise StateError("these bytes are not a CoinRun state, or are only the start of one")
    _, version, count, *rules = _HEADER.unpack_from(state)
    if version != FORMAT:
        raise StateError(f"the state has format {version}, and this release reads only format {FORMAT}")
    body, checksum = state[: -_CHECKSUM.size], state[-_CHECKSUM.size :]
    if checksum != _CHECKSUM.pack(zlib.crc32(body)) or len(body) != _HEADER.size + count * _RECORD.itemsize:
        raise StateError("the state is damaged or cut short: its checksum or length is wrong")
    if differing := [name for (name, ours), its in zip(_rules(options).items(), rules, strict=True) if ours != its]:
        raise StateError(f"the state was saved with another {' and '.join(differing)} than this environment has")
    if count != slots:
        raise StateError(f"the state holds {count} games, but {slots} slots are to be restored")
    return np.frombuffer(body, _RECORD, offset=_HEADER.size).astype(SAVED)
