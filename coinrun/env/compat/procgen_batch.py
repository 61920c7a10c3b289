"""Procgen's ways with a batch of games: which level comes next, what an ending does, its infos and its states."""

import dataclasses
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from coinrun.env import saved_state
from coinrun.env.checks import brief
from coinrun.env.engine import Restart
from coinrun.env.frame_pool import FramePool
from coinrun.env.games import Games
from coinrun.errors import ActionError, StateError

MAX_INT32 = 2**31 - 1

_GIVE_UP, _WAIT, _LAST_MOVE = -1, 4, 8
_SEQUENCE_STRIDE = 997
_OWN_KEYS = ("prev_level_seed", "prev_level_complete", "level_seed")
_FORK_SOURCES = {"invisible_coin_collected": "ghost_coin", "randomize_goal": "coin_moved", "total_steps": "length"}
_KEYS = (*_OWN_KEYS, *_FORK_SOURCES, *(f"prev_level/{key}" for key in _FORK_SOURCES))
_MAGIC = b"CoinRunP"
_TWISTER_WORDS = 624
# Magic, format, reward, first, the infos, and the picker's levels, position and words. The game's own state follows.
_STATE = struct.Struct(f"<8sIf?3x{len(_KEYS)}iIII{4 * _TWISTER_WORDS}s")


@dataclasses.dataclass
class _Picker:
    twister: np.random.RandomState
    start_level: int
    num_levels: int

    def next_level(self) -> int:
        (word,) = _outputs(self.twister, 1)
        return (self.start_level + word % self.num_levels) % 2**32 if self.num_levels else word % MAX_INT32


def _outputs(twister: np.random.RandomState, count: int) -> list[int]:
    return twister.randint(2**32, size=count, dtype=np.uint32).tolist()  # over the whole range, they are its own


class ProcgenBatch:
    """The arguments have been checked. `reward` and `first` are of the last step."""

    def __init__(self, games: Games, rand_seed: int, start_level: int, num_levels: int, sequential: bool) -> None:
        self.games, self._sequential = games, sequential
        seeds = _outputs(np.random.RandomState(rand_seed % 2**32), games.num_envs)
        self._pickers = [_Picker(np.random.RandomState(seed), start_level, num_levels) for seed in seeds]
        self._frames = FramePool(games.shape)
        self.reward, self.first = np.zeros(games.num_envs, np.float32), np.ones(games.num_envs, bool)

        always_moved = games.options.coin_placement == "random"
        self._is_fork = always_moved or games.options.fork_percent >= 0
        self._table = np.zeros((len(_KEYS), games.num_envs), np.int32)
        self._rows = dict(zip(_KEYS, self._table, strict=True))
        self._rows["prev_level/randomize_goal"][:] = always_moved
        games.restart(level_seeds=[picker.next_level() for picker in self._pickers])
        self._note_present_levels()
        # Making a dictionary of NumPy scalars costs as much as a step, so each is kept until its column changes.
        self._infos = [self._info(slot) for slot in range(games.num_envs)]
        self._table_of_infos = self._table.copy()

    def step(self, given: Any) -> None:
        actions, live = self._checked(given), self.games.live
        gives_up = actions == _GIVE_UP
        self.games.advance(np.where(gives_up | (actions > _LAST_MOVE), _WAIT, actions), None, Restart.NEVER)
        self.reward = live["reward"].copy()
        complete = self.reward > 0
        self._rows["prev_level_seed"][:] = live["level_seed"]
        self._rows["prev_level_complete"][:] = complete
        self.first = ended = gives_up | live["terminated"] | live["truncated"]
        if ended.any():
            goes_on = ended & complete & self._sequential
            self.first = ended & ~goes_on
            self._replace(ended, goes_on)
        self._note_present_levels()

    def _checked(self, given: Any) -> np.ndarray:
        try:
            actions = np.asarray(given).astype(np.int32, copy=False)
        except (TypeError, ValueError, OverflowError):
            raise ActionError(f"actions must be numbers, not {brief(given)}") from None
        if actions.shape != self.first.shape:
            raise ActionError(f"actions must have shape {self.first.shape}, not {actions.shape}")
        if actions.min() < _GIVE_UP:
            raise ActionError(f"an action must be from 0 to 14, or -1 to end the episode, not {actions.min()}")
        return actions

    def _replace(self, ended: np.ndarray, goes_on: np.ndarray) -> None:
        live = self.games.live
        for key, source in _FORK_SOURCES.items() if self._is_fork else ():
            self._rows[f"prev_level/{key}"][ended] = live[source][ended]
        levels = (live["level_seed"] + _SEQUENCE_STRIDE) % 2**32
        for slot in np.flatnonzero(ended & ~goes_on):
            levels[slot] = self._pickers[slot].next_level()
        self.games.restart(ended, levels)

    def _note_present_levels(self) -> None:
        self._rows["level_seed"][:] = self.games.live["level_seed"]
        for key, source in _FORK_SOURCES.items() if self._is_fork else ():
            self._rows[key][:] = self.games.live[source]

    def frames(self) -> np.ndarray:
        return self.games.observe(self._frames.take())

    def infos(self) -> list[dict[str, Any]]:
        for slot in np.flatnonzero((self._table != self._table_of_infos).any(axis=0)):
            self._infos[slot] = self._info(slot)
        self._table_of_infos[:] = self._table
        return list(map(dict.copy, self._infos))

    def _info(self, slot: int | np.intp) -> dict[str, Any]:
        info = {key: self._rows[key][slot] for key in (_KEYS if self._is_fork else _OWN_KEYS)}
        return info | {"prev_level_complete": np.uint8(info["prev_level_complete"])}

    def get_states(self) -> list[bytes]:
        return [self._state(slot) for slot in range(self.games.num_envs)]

    def _state(self, slot: int) -> bytes:
        picker = self._pickers[slot]
        twister = picker.twister.get_state(legacy=False)["state"]
        last_step = (self.reward[slot], self.first[slot], *self._table[:, slot])
        picking = (picker.start_level, picker.num_levels, twister["pos"], twister["key"].astype("<u4").tobytes())
        return saved_state.sealed(_STATE.pack(_MAGIC, 1, *last_step, *picking) + self.games.get_state([slot]))

    def set_states(self, states: Sequence[bytes]) -> None:
        """Changes nothing if any is refused."""
        options, count = self.games.options, self.games.num_envs
        if not isinstance(states, list | tuple | np.ndarray) or len(states) != count:
            raise StateError(f"set_state takes a list of {count} states from get_state, not {brief(states)}")
        bodies = [saved_state.unsealed(state, _MAGIC, least=_STATE.size, formats=1) for state in states]
        _, _, reward, first, *table, starts, sizes, positions, words = zip(
            *map(_STATE.unpack_from, bodies), strict=True
        )
        pickers = list(map(_Picker, map(_twister, positions, words), starts, sizes))
        records = np.concatenate([saved_state.decode(body[_STATE.size :], options, 1)[0] for body in bodies])
        self.games.set_state(saved_state.encode(records, options))
        self.reward, self.first, self._pickers = np.array(reward, np.float32), np.array(first), pickers
        self._table[:] = table

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._rows = dict(zip(_KEYS, self._table, strict=True))  # views do not survive copying


def _twister(position: int, words: bytes) -> np.random.RandomState:
    if position > _TWISTER_WORDS:
        raise StateError("the state holds a generator of levels that cannot occur")
    twister = np.random.RandomState(0)
    twister.set_state(("MT19937", np.frombuffer(words, "<u4"), position, 0, 0.0))
    return twister
