"""A batch of games with no opinion on interfaces. The environments, the trainer and the tools are built on it."""

import ctypes
import dataclasses
import math
import os
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from coinrun.env import saved_state
from coinrun.env.art import renderers
from coinrun.env.art.folders import PACK
from coinrun.env.batch import Batch, bad_action
from coinrun.env.checks import brief, real_number, whole_number, whole_numbers
from coinrun.env.engine import WORLD, Restart, Subject, View, address
from coinrun.env.episodes import Ending, Outcome
from coinrun.env.levels.active_levels import ActiveLevels
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.levels.written import level_ids, written_among
from coinrun.env.observations import OBSERVATIONS
from coinrun.env.options import EnvOptions
from coinrun.env.shared_options import SIZE_LIMITS, ZOOM_LIMITS
from coinrun.errors import ActionError, SettingsError

USUAL_ENVS = 64
MAX_ENVS = 65_536
MAX_THREADS = 256
MAX_FRAME_BYTES = 4 * 2**30  # of one batch of pictures
WORLD_SIDE = 64

PLAYER = np.dtype(
    [(name, "f4") for name in ("x", "y", "vx", "vy", "charge")]
    + [("climbing", "?"), ("facing_left", "?"), ("clock", "i4")]
)

Slots = Collection[int] | None


class Games:
    """Every slot starts in the first level of the set, unseeded: call `seed` and then `restart`."""

    def __init__(
        self, options: EnvOptions, num_envs: int, threads: int | None = None, sampler: LevelSampler | None = None
    ) -> None:
        self.options = options
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.shape = _frames_shape(self.num_envs, options.observation_shape)
        self._threads_asked = threads if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        self.threads = self._threads_asked or useful_threads(self.num_envs, options)
        if sampler is not None and not isinstance(sampler, LevelSampler):
            raise SettingsError(f"sampler must be a coinrun.LevelSampler, not {brief(sampler)}")
        self.sampler = sampler
        self._active = None if sampler is None else ActiveLevels(sampler)
        self.art = renderers.art_of(options)

        self._view = renderers.observation_view(options, self.art)
        self._view_address = ctypes.addressof(self._view)
        self._batch = Batch(options, options.level_set, self.num_envs, self.threads)
        self._all = np.arange(self.num_envs, dtype=np.int32)
        self._begun = np.zeros(self.num_envs, bool)  # whether a slot has left the level that it was made with
        outcomes = self._batch.outcomes
        self.live = {name: outcomes[name] for name in outcomes.dtype.names or ()}  # views that every call overwrites
        self.seed(np.random.SeedSequence())

    def seed(self, seed: int | np.random.SeedSequence) -> None:
        """Seeds the choice of every later level and noise seed. Different seeds give unrelated slots."""
        if not isinstance(seed, np.random.SeedSequence):
            seed = np.random.SeedSequence(whole_number("seed", seed, 0, 2**128))
        self._batch.seed(self._all, seed.generate_state(self.num_envs, np.uint64))

    def seed_slots(self, slots: Slots, seeds: Sequence[int]) -> None:
        """Gives each of these slots a 64-bit seed of its own."""
        chosen = self._slots(slots)
        self._batch.seed(chosen, self._one_each("seeds", seeds, chosen, np.uint64))

    def restart(self, mask: Any = None, level_seeds: Any = None, noise_seeds: Any = None) -> None:
        """Starts a level in the slots of `mask`, or in all. Levels are listed for every slot, or for just those.

        A level seed, a noise seed and the actions fix an episode and its frames.
        """
        slots = self.masked(mask)
        ids = None if level_seeds is None else level_ids("level_seeds", level_seeds)
        levels = None if ids is None else self._for_slots("level_seeds", np.array(ids, np.int64), slots)
        self._batch.write_levels(written_among(ids))
        noise = None if noise_seeds is None else self._one_each("noise_seeds", noise_seeds, slots, np.uint64)
        if self._active:
            self._batch.check_open()
            self._active.abandon(slots)
            if levels is None:
                rngs = (np.random.default_rng(self._batch.roll(int(slot))) for slot in slots)
                levels = self._active.sample(slots, rngs, self._batch.write_levels)
            else:
                self._active.adopt(slots, levels)
        self._batch.restart(slots, levels, noise)
        self._begun[slots] = True

    def replace(self, mask: np.ndarray, frames: np.ndarray | None) -> None:
        """The one way in which Python resets games after a step: restarts those of `mask`, and redraws their frames."""
        self.restart(mask)
        if frames is not None:
            frames[mask] = self.observe(slots=self._all[mask])

    def step(self, actions: Any, out: np.ndarray | None = None, restart: bool = False) -> Outcome:
        """Plays an action in every slot, and draws into `out` if it is given.

        With `restart`, a game that ends gives way to the next level, whose first frame is drawn. Without it the game
        can be played on: it still pays for coins, and keeps reporting its first ending.
        """
        self.advance(actions, None if out is None else self._checked_out(out), Restart(bool(restart)))
        return Outcome._make([self.live[name].copy() for name in Outcome._fields])

    def advance(self, actions: Any, out: np.ndarray | None, restart: Restart) -> None:
        """As `step`, for a caller that vouches for `out` and reads `live`."""
        if type(actions) is not np.ndarray or actions.dtype.kind not in "iu" or actions.shape != self._all.shape:
            actions = self._checked_actions(actions)
        if self._active:
            self._advance_with_sampler(self._active, actions, out, restart)
        else:
            self._batch.step(actions, restart, self._view_address, address(out))

    def _advance_with_sampler(
        self, active: ActiveLevels, actions: np.ndarray, out: np.ndarray | None, restart: Restart
    ) -> None:
        """The engine cannot ask a sampler for levels, so it leaves the restarts to us."""
        outcomes = self._batch.outcomes
        had_ended = outcomes["ending"] != Ending.NONE
        if restart == Restart.NEXT_STEP and had_ended.any():
            had_ended[active.slots] = False  # these were replaced in the last step
        self._batch.step(actions, Restart.NEVER, self._view_address, address(out))
        active.observe(outcomes)
        if restart == Restart.NEXT_STEP and had_ended.any():
            self.replace(had_ended, out)
        elif restart == Restart.SAME_STEP and outcomes["ending"].any():
            stepped = outcomes.copy()
            self.replace(stepped["ending"] != Ending.NONE, out)
            stepped["playing_seed"] = outcomes["playing_seed"]
            outcomes[:] = stepped

    def replay(self, level_seed: int, noise_seed: int, actions: Any, out: np.ndarray | None = None) -> Iterator[int]:
        """Plays a batch of one through a list of actions. Yields their number so far, at the start and after each.

        `out` has a row for each of those moments' frames.
        """
        self.restart(level_seeds=[level_seed], noise_seeds=[noise_seed])
        if out is not None:
            self.observe(out[0])
        yield 0
        for step, action in enumerate(np.asarray(actions, np.uint8)[:, None], start=1):
            self.advance(action, None if out is None else out[step], Restart.NEVER)
            yield step

    def observe(self, out: np.ndarray | None = None, slots: Slots = None) -> np.ndarray:
        chosen = self._slots(slots)
        shape = (len(chosen), *self.shape[1:])
        frames = np.empty(shape, np.uint8) if out is None else self._checked_out(out, shape)
        return self._batch.draw(chosen, self._view, frames)

    def symbols(self) -> np.ndarray:
        """The centred observations, whatever kind the games show."""
        frames = np.empty((self.num_envs, *OBSERVATIONS["centred"].shape), np.uint8)
        return self._batch.draw(self._all, View(subject=Subject.CENTRED), frames)

    def render(self, size: int, zoom: float | None = None, slots: Slots = None) -> np.ndarray:
        """Pictures of any size, through the general path and without cutout."""
        zoom = self.options.camera_zoom if zoom is None else real_number("zoom", zoom, *ZOOM_LIMITS)
        return self._pictures(Subject.CAMERA, size, zoom, slots)

    def render_maps(self, cell_size: int, slots: Slots = None) -> np.ndarray:
        """Pictures of the whole 64 x 64 world."""
        size = WORLD_SIDE * whole_number("cell_size", cell_size, 1, SIZE_LIMITS[1] // WORLD_SIDE)
        return self._pictures(Subject.MAP, size, 1, slots)

    def _pictures(self, subject: Subject, size: int, zoom: float, slots: Slots) -> np.ndarray:
        chosen, size = self._slots(slots), whole_number("size", size, *SIZE_LIMITS)
        frames = np.empty(_frames_shape(len(chosen), (size, size, 3)), np.uint8)
        backgrounds = self.worlds(chosen)["looks"][:, 2].tolist()
        view = renderers.picture_view(self.options, self.art, size, zoom, backgrounds, subject)
        return self._batch.draw(chosen, view, frames)

    @property
    def level_seeds(self) -> np.ndarray:
        """Of the levels now being played."""
        return self.live["playing_seed"].copy()

    @property
    def noise_seeds(self) -> np.ndarray:
        return self._batch.save(self._all)["noise_seed"].copy()

    @property
    def reached_goal(self) -> np.ndarray:
        """Goes with the last `Outcome`: with a random coin, whether the usual goal was touched; otherwise, solved."""
        return self.live["reached_goal"].copy()

    def players(self) -> np.ndarray:
        """What a game's player lacks, such as a charge in Procgen's, is zero."""
        records, players = self._batch.save(self._all), np.zeros(self.num_envs, PLAYER)
        for name in set(PLAYER.names or ()) & set(records.dtype.names or ()):
            players[name] = records[name]
        return players

    def monsters(self) -> list[np.ndarray]:
        """For each slot, a structured array of x, y, vx, kind and look."""
        return [self._batch.read(slot)[1] for slot in range(self.num_envs)]

    def tiles(self) -> np.ndarray:
        """Tile codes by [slot, y, x], less the coins that were taken."""
        return self.worlds()["tiles"].copy()

    def worlds(self, slots: Slots = None) -> np.ndarray:
        """A structured array of tiles, spawn, looks and the rest of `engine.WORLD`."""
        return np.array([self._batch.read(slot)[0] for slot in self._slots(slots)], WORLD)

    def get_state(self, slots: Slots = None) -> bytes:
        """The games in progress and the generators that pick their next levels, but not the sampler's own state."""
        return saved_state.encode(self._batch.save(self._slots(slots)), self.options)

    def set_state(self, state: bytes, slots: Slots = None) -> None:
        """Puts the saved games into `slots`, in order, or changes nothing if the state is refused."""
        chosen = self._slots(slots)
        if len(np.unique(chosen)) < len(chosen):
            raise SettingsError(f"slots must all differ, but {brief(slots)} repeats an index")
        records, written = saved_state.decode(state, self.options, len(chosen))
        self._batch.write_levels(written)
        self._batch.restore(chosen, records)
        self._begun[chosen] = True
        if self._active:
            self._active.abandon(chosen)
            playing = chosen[self.live["ending"][chosen] == Ending.NONE]
            self._active.adopt(playing, self.live["playing_seed"][playing])

    def close(self) -> None:
        self._batch.close()
        if self._active:
            self._active.abandon(self._all)

    def check_open(self) -> None:
        self._batch.check_open()

    @property
    def begun(self) -> bool:
        """Whether every slot has been restarted or restored."""
        return bool(self._begun.all())

    def __getstate__(self) -> dict[str, Any]:
        options = self.options
        if self.art and self.art.path != PACK:  # COINRUN_ART and the working folder may differ where it is loaded
            options = dataclasses.replace(options, art=str(self.art.path))
        arguments = (options, self.num_envs, self._threads_asked, self.sampler)
        return {"arguments": arguments, "state": self.get_state(), "begun": self._begun.tolist()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Games.__init__(self, *saved["arguments"])
        self.set_state(saved["state"])
        self._begun[:] = saved["begun"]
        if self._active:
            self._active.abandon(self._all[~self._begun])

    def masked(self, mask: Any) -> np.ndarray:
        """The slots that a boolean mask selects; None selects all."""
        if mask is None:
            return self._all
        flags = np.asarray(mask)
        if flags.dtype != bool or flags.shape != self._all.shape:
            raise SettingsError(f"a mask must be {self.num_envs} booleans, not {flags.dtype} of shape {flags.shape}")
        return self._all[flags]

    def _slots(self, slots: Slots) -> np.ndarray:
        return self._all if slots is None else whole_numbers("slots", slots, self.num_envs - 1, np.int32)

    def _one_each(self, name: str, seeds: Any, slots: np.ndarray, dtype: type[np.unsignedinteger]) -> np.ndarray:
        return self._for_slots(name, whole_numbers(name, seeds, int(np.iinfo(dtype).max), dtype), slots)

    def _for_slots(self, name: str, numbers: np.ndarray, slots: np.ndarray) -> np.ndarray:
        if len(numbers) not in (len(slots), self.num_envs):
            raise SettingsError(f"{name} must have one seed for each of {self.num_envs} slots, not {len(numbers)}")
        return numbers if len(numbers) == len(slots) else numbers[slots]

    def _checked_actions(self, given: Any) -> np.ndarray:
        count = self.options.num_actions
        try:
            actions = np.asarray(given)
        except ValueError:  # a ragged list
            actions = np.asarray(None)
        if actions.dtype.kind not in "iuf":
            raise ActionError(f"actions must be whole numbers from 0 to {count - 1}, not {brief(given)}")
        if actions.shape != self._all.shape:
            raise ActionError(f"actions must have shape {self._all.shape}, not {actions.shape}")
        if actions.dtype.kind == "f" and not np.isin(actions, range(count)).all():
            raise bad_action(actions, count)
        return actions

    def _checked_out(self, out: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
        shape = shape or self.shape
        if not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.uint8 and out.flags.carray):
            raise SettingsError(f"out must be a writable, C-contiguous uint8 array of shape {shape}")
        return out


def _frames_shape(count: int, frame: tuple[int, ...]) -> tuple[int, ...]:
    if count * math.prod(frame) > MAX_FRAME_BYTES:
        raise SettingsError(
            f"{count:,} images of {frame[0]} pixels a side are over the limit of {MAX_FRAME_BYTES >> 30} GB: use fewer "
            "environments or a smaller size"
        )
    return (count, *frame)


def useful_threads(num_envs: int, options: EnvOptions) -> int:
    """Waking a thread costs about as much as 64 stamped frames, or one drawn through the general path."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, 8, num_envs // 64 if options.has_usual_view else num_envs))
