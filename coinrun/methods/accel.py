"""ACCEL: Parker-Holder et al. 2022, Evolving Curricula with Regret-Based Environment Design."""

import collections
import dataclasses
import warnings
from typing import Any

import numpy as np

import coinrun


@dataclasses.dataclass
class ACCEL(coinrun.Curriculum):
    """The evolutionary curriculum ACCEL (Parker-Holder et al. 2022), or `--level-sampler accel`.

    It trains only on a buffer of levels with high regret, which it estimates as a level's best return minus the agent's
    value. It regularly renews the buffer with random levels, and with mutations of levels that were just replayed. It
    does not work with `normalize_reward`.

    Args:
        size: The capacity of the buffer. After the first update, half as many random levels are played to fill it.
        interval: The number of updates between renewals.
        children: The number of mutated levels that each renewal tries.
        newcomers: The number of random levels that each renewal tries.
        edits: The number of edits in each mutation.
        steps: The number of steps for which each new level is played to score it.
        temperature: Levels are replayed in proportion to `rank ** (-1 / temperature)`, where rank 1 has the highest
            regret. A lower temperature favours the top levels more.
        staleness: The share of the replay probability that goes instead by the time since a level was last played.

    Example:
        from coinrun.methods.accel import ACCEL

        sampler = ACCEL(size=1000)  # for coinrun.train(settings, sampler=sampler)
    """

    size: int = 4000
    interval: int = 4
    children: int = 96
    newcomers: int = 32
    edits: int = 5
    steps: int = 160
    temperature: float = 1.0
    staleness: float = 0.3

    def start(self, settings: coinrun.Settings) -> None:
        if settings.normalize_reward:
            raise coinrun.SettingsError(
                "accel compares values with raw returns, so it cannot go with --normalize-reward"
            )
        counts = (self.size - 1, self.interval, self.children + self.newcomers, self.edits, self.steps)
        if min(self.children, self.newcomers) < 0 or not all(isinstance(n, int) and 1 <= n < 65_536 for n in counts):
            raise coinrun.SettingsError(
                "accel needs whole numbers from 1 to 65,535 for interval, edits, steps and children + newcomers, and "
                "a size of 2 to 65,536"
            )
        if self.temperature < 0.01 or not 0 <= self.staleness <= 1:
            raise coinrun.SettingsError("accel needs a temperature of 0.01 or more, and a staleness from 0 to 1")
        if settings.total_timesteps <= (filling := self.size // 2 * self.steps):
            message = f"accel takes {filling:,} steps to fill its buffer, so this short run only samples uniformly"
            warnings.warn(message, coinrun.CoinRunWarning, stacklevel=1)
        self.levels: list[coinrun.Level] = []
        self.places: dict[int, int] = {}  # by id
        self.table = np.zeros((0, 3))  # each level's score, best return, and the update that last played it

    def sample(self, rng: np.random.Generator) -> int | coinrun.Level:
        if not self.levels:
            return self.fresh(rng)
        return self.levels[np.searchsorted(self.cumulative[:-1], rng.random() * self.cumulative[-1], side="right")]

    def revise(self, coach: coinrun.Coach) -> None:
        replayed = collections.defaultdict(list)
        for attempt in coach.attempts:
            if attempt.level_seed in self.places:
                replayed[self.places[attempt.level_seed]].append(attempt)
        for place, attempts in replayed.items():
            self.table[place] = (*regret(attempts, self.table[place, 1]), coach.update)
        if not self.levels or coach.update % self.interval == 0:
            parents = coach.rng.choice(list(replayed), self.children) if replayed else []
            levels = [self.levels[parent].mutate(coach.rng, self.edits) for parent in parents]
            count = self.newcomers if self.levels else self.size // 2
            levels += [
                coach.level(self.fresh(coach.rng))
                for _ in range(count + (self.children - len(levels)) * bool(self.levels))
            ]
            for level, attempts in zip(levels, coach.play(levels, self.steps), strict=True):
                if attempts and level.id not in self.places:
                    self.admit(level, (*regret(attempts, 0), coach.update))
        self.cumulative = np.cumsum(self.chances())

    def admit(self, level: coinrun.Level, row: tuple[float, ...]) -> None:
        """It takes a free place, or that of the least likely level if it scores higher."""
        if len(self.levels) < self.size:
            self.places[level.id], self.table = len(self.levels), np.vstack([self.table, row])
            self.levels.append(level)
        elif row[0] > self.table[place := int(self.chances().argmin()), 0]:
            del self.places[self.levels[place].id]
            self.places[level.id], self.levels[place], self.table[place] = place, level, row

    def chances(self) -> np.ndarray:
        """(1 - s) times its share of rank^(-1 / temperature), plus s times its share of staleness."""
        by_rank = (np.argsort(np.argsort(-self.table[:, 0], kind="stable")) + 1.0) ** (-1 / self.temperature)
        ages = self.table[:, 2].max(initial=0) + 1 - self.table[:, 2]
        return (1 - self.staleness) * by_rank / by_rank.sum() + self.staleness * ages / ages.sum()

    def get_state(self) -> dict[str, Any]:
        return {"levels": "\0".join(level.to_text() for level in self.levels), "table": self.table}

    def set_state(self, state: Any) -> None:
        self.levels = [coinrun.Level.from_text(text) for text in state["levels"].split("\0") if text]
        self.places, self.table = {level.id: place for place, level in enumerate(self.levels)}, np.array(state["table"])
        self.cumulative = np.cumsum(self.chances())


def regret(attempts: list[Any], best_before: float) -> tuple[float, float]:
    """The mean over episodes of the level's best return so far less the value, and that best return."""
    best = max(best_before, *(attempt.episode_return for attempt in attempts))
    return best - float(np.mean([attempt.mean_value for attempt in attempts])), best
