"""Procgen's ways with a batch of games: which level comes next, what an ending does, its infos and its states."""

import dataclasses
import functools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from coinrun.env import saved_state
from coinrun.env.checks import brief
from coinrun.env.engine import Restart
from coinrun.env.frame_pool import FramePool
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.errors import ActionError, SettingsError, StateError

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
# From format 2, these come between: the picture's options, use_sequential_levels and `reports_the_level_played`.
_PICTURE_OPTIONS = ("center_agent", "use_backgrounds", "restrict_themes", "use_monochrome_assets", "paint_velocity")
_OPTIONS = struct.Struct(f"<{len(_PICTURE_OPTIONS)}???x")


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
        self.reports_the_level_played = False  # as level-replay's fork does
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
        actions, live = _checked_actions(given, len(self.first)), self.games.live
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
        if self.reports_the_level_played:
            self._rows["level_seed"][:] = self._rows["prev_level_seed"]

    def seed(self, level: int, slots: Sequence[int]) -> None:
        """Restarts those games on the level, and keeps them there."""
        for slot in slots:
            self._pickers[slot].start_level, self._pickers[slot].num_levels = level, 1
        self.games.restart(np.isin(range(self.games.num_envs), slots), [level] * len(slots))
        self._note_present_levels()
        self.reports_the_level_played = True

    @property
    def all_games(self) -> list[Games]:
        return [self.games]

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
        shown = [bool(getattr(self.games.options, name)) for name in _PICTURE_OPTIONS]
        options = _OPTIONS.pack(*shown, self._sequential, self.reports_the_level_played)
        return saved_state.sealed(_STATE.pack(_MAGIC, 2, *last_step, *picking) + options + self.games.get_state([slot]))

    def with_states(self, states: Sequence[bytes]) -> "ProcgenBatch | MixedBatch":
        """This batch or, where the states bring other options, another. Nothing changes if any is refused."""
        if not isinstance(states, list | tuple | np.ndarray) or len(states) != self.games.num_envs:
            raise StateError(
                f"set_state takes a list of {self.games.num_envs} states from get_state, not {brief(states)}"
            )
        kinds, bodies = zip(*map(self._opened, states), strict=True)
        if len(set(kinds)) > 1:
            return MixedBatch(
                [self._of_kind(kind, 1)._restored([body]) for kind, body in zip(kinds, bodies, strict=True)]
            )
        return self._of_kind(kinds[0], len(states))._restored(bodies)

    def _opened(self, state: bytes) -> tuple[tuple[Any, ...], bytes]:
        """Its options, and the rest of it."""
        body = saved_state.unsealed(state, _MAGIC, least=_STATE.size + _OPTIONS.size, formats=2)
        shown, ways = {}, [self._sequential, self.reports_the_level_played]
        if _STATE.unpack_from(body)[1] == 2:
            values = _OPTIONS.unpack_from(body, _STATE.size)
            shown, ways = dict(zip(_PICTURE_OPTIONS, values, strict=False)), list(values[-2:])
            body = body[: _STATE.size] + body[_STATE.size + _OPTIONS.size :]
        return (_options_for(self.games.options, saved_state.rules_of(body[_STATE.size :]), **shown), *ways), body

    def _of_kind(self, kind: tuple[Any, ...], count: int) -> "ProcgenBatch":
        options, sequential, reports_the_level_played = kind
        if (
            kind == (self.games.options, self._sequential, self.reports_the_level_played)
            and count == self.games.num_envs
        ):
            return self
        batch = ProcgenBatch(Games(options, count, min(self.games.threads, count)), 0, 0, 0, sequential)
        batch.reports_the_level_played = reports_the_level_played
        return batch

    def _restored(self, bodies: Sequence[bytes]) -> "ProcgenBatch":
        options = self.games.options
        _, _, reward, first, *table, starts, sizes, positions, words = zip(
            *map(_STATE.unpack_from, bodies), strict=True
        )
        pickers = list(map(_Picker, map(_twister, positions, words), starts, sizes))
        records = np.concatenate([saved_state.decode(body[_STATE.size :], options, 1)[0] for body in bodies])
        self.games.set_state(saved_state.encode(records, options))
        self.reward, self.first, self._pickers = np.array(reward, np.float32), np.array(first), pickers
        self._table[:] = table
        return self

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update({"reports_the_level_played": False} | attributes)
        self._rows = dict(zip(_KEYS, self._table, strict=True))  # views do not survive copying


class MixedBatch:
    """Games that states have given different options: a batch for each, behind the same methods."""

    def __init__(self, parts: list[ProcgenBatch]) -> None:
        self._parts = parts
        self.all_games = [part.games for part in parts]

    @property
    def reward(self) -> np.ndarray:
        return np.concatenate([part.reward for part in self._parts])

    @property
    def first(self) -> np.ndarray:
        return np.concatenate([part.first for part in self._parts])

    def step(self, given: Any) -> None:
        for part, action in zip(self._parts, _checked_actions(given, len(self._parts))[:, None], strict=True):
            part.step(action)

    def seed(self, level: int, slots: Sequence[int]) -> None:
        for slot, part in enumerate(self._parts):
            part.seed(level, [0] * (slot in slots))

    def frames(self) -> np.ndarray:
        return np.concatenate([part.frames() for part in self._parts])

    def infos(self) -> list[dict[str, Any]]:
        return [part.infos()[0] for part in self._parts]

    def get_states(self) -> list[bytes]:
        return [part.get_states()[0] for part in self._parts]

    def with_states(self, states: Sequence[bytes]) -> "ProcgenBatch | MixedBatch":
        first = self._parts[0]
        return ProcgenBatch(Games(first.games.options, len(self._parts)), 0, 0, 0, first._sequential).with_states(
            states
        )


@functools.lru_cache(maxsize=64)
def _options_for(own: EnvOptions, rules: tuple[tuple[str, Any], ...], **shown: bool) -> EnvOptions:
    """`own`, with a state's mode, fork and picture."""
    its = dict(rules)
    fork = {
        "coin_placement": "random" if its["coin_placement"] else "goal",
        "continue_after_coin": its["continue_after_coin"],
    }
    fork["random_percent"] = None if its["random_percent"] < 0 else its["random_percent"]
    mode = own.distribution_mode if own.is_easy == its["distribution_mode"] else "hard" if own.is_easy else "easy"
    try:
        return dataclasses.replace(own, distribution_mode=mode, **fork, **shown)  # type: ignore[arg-type]
    except SettingsError as error:
        raise StateError(f"the state holds invalid options: {error}") from None


def _checked_actions(given: Any, count: int) -> np.ndarray:
    try:
        actions = np.asarray(given).astype(np.int32, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise ActionError(f"actions must be numbers, not {brief(given)}") from None
    if actions.shape != (count,):
        raise ActionError(f"actions must have shape {(count,)}, not {actions.shape}")
    if actions.min() < _GIVE_UP:
        raise ActionError(f"an action must be from 0 to 14, or -1 to end the episode, not {actions.min()}")
    return actions


def _twister(position: int, words: bytes) -> np.random.RandomState:
    if position > _TWISTER_WORDS:
        raise StateError("the state is damaged: its generator of levels is invalid")
    twister = np.random.RandomState(0)
    twister.set_state(("MT19937", np.frombuffer(words, "<u4"), position, 0, 0.0))
    return twister
