"""The 2018 way to choose a network."""

import dataclasses

from coinrun.config import Config


@dataclasses.dataclass(frozen=True)
class _Choice:
    use_lstm: int


def get_policy() -> _Choice:
    """What `ppo2.learn` takes as `policy`: the network of `Config`, with or without its LSTM."""
    return _Choice(Config._settings().use_lstm)
