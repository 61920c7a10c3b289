"""The constants that change over a run, as functions of the share of it that is left."""

from collections.abc import Callable
from typing import NamedTuple

from coinrun.settings.settings import Settings

Schedule = Callable[[float], float]


class Schedules(NamedTuple):
    learning_rate: Schedule
    clip_range: Schedule
    entropy_coeff: Schedule

    @classmethod
    def of(cls, settings: Settings) -> "Schedules":
        rate, clip, entropy = settings.learning_rate, settings.clip_range, settings.entropy_coeff
        return cls(
            _line(rate, 0 if settings.lr_schedule == "linear" else rate),
            _line(clip, 0 if settings.clip_schedule == "linear" else clip),
            _line(entropy, entropy if settings.final_entropy_coeff is None else settings.final_entropy_coeff),
        )


def _line(first: float, last: float) -> Schedule:
    return lambda left: last + left * (first - last)
