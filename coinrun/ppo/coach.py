"""What the trainer does for a curriculum: playing levels without training, on all ranks together."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from coinrun.cluster.communicator import Communicator
from coinrun.env.checks import whole_number
from coinrun.env.episodes import Ending
from coinrun.env.games import MAX_ENVS, Games
from coinrun.env.levels.generation import level_under
from coinrun.env.levels.level import Level
from coinrun.env.levels.written import level_ids
from coinrun.errors import SettingsError
from coinrun.nets.agent import Agent
from coinrun.plugins.curriculum import Attempt
from coinrun.ppo.ranks import Abandoned
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.settings import env_options, frame_filter

_AT_ONCE = 512  # levels


class Coach:
    """Given to `Curriculum.revise`. Every rank must make the same calls.

    `update` counts the updates so far, `attempts` holds the training episodes that the last one finished on any rank,
    and `rng` draws the same on every rank.
    """

    def __init__(
        self, _agent: Agent, _update: int, _attempts: list[Attempt], _comm: Communicator, _abandon: Callable[[], bool]
    ) -> None:
        self._agent, self._comm, self._abandon = _agent, _comm, _abandon
        self._options, seed = env_options(_agent.settings), _agent.settings.seed or 0
        self.update, self.attempts = _update, _attempts
        self.rng = generator(seed, Purpose.CURRICULUM, _update)
        self._own_rng = generator(seed, Purpose.CURRICULUM, _update, _comm.rank + 1)
        self._steps = 0

    def level(self, seed: int) -> Level:
        """That seed's, under the run's settings."""
        return level_under(self._options, seed)._sound()

    def play(self, levels: Sequence[int | Level], steps: int) -> list[list[Attempt]]:
        """Plays each level again and again for so many steps, which count towards the run's. Returns its episodes."""
        ids, comm = level_ids("levels", levels), self._comm
        if len(ids) > MAX_ENVS:
            raise SettingsError(f"a curriculum can play at most {MAX_ENVS:,} levels at once, not {len(ids):,}")
        self._steps += len(ids) * whole_number("steps", steps, 1, 10**6)
        own = ids[comm.rank :: comm.size]
        played = [
            each for first in range(0, len(own), _AT_ONCE) for each in self._play(own[first : first + _AT_ONCE], steps)
        ]
        shares = comm.allgather(None if self._abandon() else played)
        attempts: list[list[Attempt]] = [[] for _ in ids]
        for rank, share in enumerate(shares):
            if share is None:
                raise Abandoned
            attempts[rank :: comm.size] = share
        return attempts

    def _play(self, ids: list[int], steps: int) -> list[list[Attempt]]:
        agent, rng, count = self._agent, self._own_rng, len(ids)
        attempts: list[list[Attempt]] = [[] for _ in ids]
        stack, levels = frame_filter(agent.settings, count), np.array(ids, object)
        starts, values = np.ones(count, bool), np.zeros(count)
        state = None
        with contextlib.closing(Games(self._options, count, threads=1)) as games:
            games.seed(int(rng.integers(2**63)))
            for _ in range(steps):
                if self._abandon():
                    break
                games.restart(starts, levels[starts])
                frames = stack.push(games.observe(), starts) if stack else games.observe()
                logits, value, *next_state = agent.predict(frames, state, starts)
                state = next_state[0] if next_state else None
                outcome = games.step((logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
                values = np.where(starts, 0, values) + value / agent.settings.reward_scale
                starts = outcome.ending != 0
                for slot in np.flatnonzero(starts).tolist():
                    solved, total = bool(outcome.ending[slot] == Ending.COIN), float(outcome.episode_return[slot])
                    attempts[slot].append(
                        Attempt(int(ids[slot]), solved, total, float(values[slot] / outcome.length[slot]))
                    )
        return attempts
