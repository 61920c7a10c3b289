"""A recorded episode, and how one follows from its seeds and actions."""

import contextlib
import types
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from coinrun.env.checks import whole_number
from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.generation import MAX_BUDGET
from coinrun.env.levels.grid import COIN
from coinrun.env.levels.rescue import RESCUE_BUDGET, last_chance
from coinrun.env.levels.written import level_id
from coinrun.env.options import EnvOptions
from coinrun.env.true_state import player_rows
from coinrun.errors import SettingsError, warn


class _Fields(NamedTuple):
    level_seed: int
    noise_seed: int  # of sticky actions
    frames: np.ndarray  # (steps + 1, size, size, 3) uint8
    actions: np.ndarray  # (steps,) uint8
    rewards: np.ndarray  # (steps,) float32
    ending: Ending


class RecordedEpisode(_Fields):
    """One whole episode, from `Dataset.episodes` or `Evaluation.replay`.

    `actions[t]` was chosen on seeing `frames[t]`. It earned `rewards[t]` and led to `frames[t + 1]`.

    Attributes:
        level_seed: The seed of the level, or the `id` of a written level.
        noise_seed: The seed that decided which actions were sticky.
        frames: The uint8 observations. There is one more of them than there are actions.
        actions: The actions, as uint8.
        rewards: The rewards, as float32.
        ending: Why the episode ended, as an `Ending`.
        extras: A dict of the further arrays that `--states` and `--branches` record.
    """

    extras: Mapping[str, np.ndarray] = types.MappingProxyType({})  # no field, as programs unpack the six
    _played_in: tuple[EnvOptions, int] | None = None  # the rules and the level

    @property
    def solved(self) -> bool:
        """Whether the player collected the last coin."""
        return self.ending == Ending.COIN

    def rescue(self, budget: int = RESCUE_BUDGET) -> tuple[int, list[int]] | None:
        """Finds the last step from which a player who died could still have won.

        It works only on an episode from `Evaluation.replay`.

        Args:
            budget: The most game states that a search may examine. If a search gives up, there is a warning.

        Returns:
            The pair `(step, winning_actions)`: playing `actions[:step]` and then `winning_actions` wins the level. It
            is None if the player did not die, or never had a chance to win.
        """
        if not self._played_in:
            raise SettingsError(
                "rescue works only on an episode from an evaluation's replay, not on one from a dataset"
            )
        budget = whole_number("budget", budget, 1, MAX_BUDGET)
        if self.ending not in (Ending.MONSTER, Ending.LAVA):
            return None
        found = last_chance(*self._played_in, self.actions.tolist(), budget)
        if found.gave_up:
            where = "without a win" if found.step is None else f"on the steps after {found.step}"
            warn(f"the search gave up {where}, so a larger budget may find more")
        return None if found.step is None else (found.step, found.actions)

    def _with(self, extras: Mapping[str, np.ndarray]) -> "RecordedEpisode":
        if extras:
            self.extras = extras
        return self


def record(game: Games, level_seed: int, noise_seed: int, actions: Sequence[int] | np.ndarray) -> RecordedEpisode:
    """Plays a batch of one game to its end. Actions that are left over are dropped."""
    moves = np.array(actions, np.uint8)
    frames, rewards = np.empty((len(moves) + 1, *game.shape), np.uint8), np.empty(len(moves) + 1, np.float32)
    reward, ending = game.live["reward"], game.live["ending"]
    for steps in game.replay(level_seed, noise_seed, moves, frames):
        rewards[steps] = reward[0]
        if ending[0]:
            played = frames[: steps + 1, 0], moves[:steps], rewards[1 : steps + 1]
            episode = RecordedEpisode(level_seed, noise_seed, *played, Ending(ending[0]))
            episode._played_in = game.options, level_id("level_seed", level_seed)
            return episode
    raise AssertionError(f"the actions do not finish level {level_seed}")


def true_states(game: Games, episode: RecordedEpisode) -> dict[str, np.ndarray]:
    """Of the player, the monsters and the coins, at each frame."""
    rows: list[Any] = []
    for step in game.replay(episode.level_seed, episode.noise_seed, episode.actions):
        if not step:
            y, x = np.nonzero(game.tiles()[0] == COIN)
        rows.append((game.players()[0], game.monsters()[0], np.stack([x, y, game.tiles()[0, y, x] == COIN], axis=1)))
    players, monsters, coins = map(np.array, zip(*rows, strict=True))
    return {
        "player": player_rows(players),
        "monsters": np.stack([monsters[name] for name in monsters.dtype.names or ()], axis=-1, dtype=np.float32),
        "coins": coins.astype(np.uint8),
    }


def branch_actions(options: EnvOptions) -> list[int]:
    """One of each kind: six of Procgen's do nothing."""
    return [options.action_names.index(name) for name in dict.fromkeys(options.action_names)]


def branches(game: Games, episode: RecordedEpisode, moments: int, steps: int) -> dict[str, np.ndarray]:
    """What holding each action for `steps` leads to, from some moments of the episode."""
    actions, length = np.array(branch_actions(game.options), np.uint8), len(episode.actions)
    starts = np.sort(np.random.default_rng([episode.noise_seed, 1]).choice(length, min(moments, length), replace=False))
    frames = np.empty((len(starts), len(actions), steps, *game.shape[1:]), np.uint8)
    rewards, endings = np.empty(frames.shape[:3], np.float32), np.empty(frames.shape[:3], np.uint8)
    wanted = set(starts.tolist())
    replay = game.replay(episode.level_seed, episode.noise_seed, episode.actions[: starts[-1]])
    with contextlib.closing(Games(game.options, len(actions), threads=1)) as twins:
        for moment, state in enumerate(game.get_state() for step in replay if step in wanted):
            for slot in range(len(actions)):
                twins.set_state(state, [slot])
            for step in range(steps):
                rewards[moment, :, step], endings[moment, :, step], *_ = twins.step(actions)
                frames[moment, :, step] = twins.observe()
    return {
        "branch_starts": starts.astype(np.int32),
        "branch_actions": actions,
        "branch_frames": frames,
        "branch_rewards": rewards,
        "branch_endings": endings,
    }
