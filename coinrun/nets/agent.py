"""A trained agent, for use from Python."""

import dataclasses
import os
import warnings

import numpy as np
import numpy.typing as npt

from coinrun.cluster.team import Team
from coinrun.env.art import load_art
from coinrun.errors import SettingsError
from coinrun.nets.policy import Policy, open_policy
from coinrun.ppo.hooks import MakeTrunk
from coinrun.runs.folder import find_checkpoint
from coinrun.runs.restoring import CLASSIC_ART_ADVICE, trained_settings
from coinrun.runs.settings import DEFAULT_SAVE_DIR, Settings


class Agent:
    """A network with its weights. `coinrun.load_agent` and `coinrun.train` make these.

    `settings` are those that it was trained with, and `observation_shape` includes their frame stack.
    """

    def __init__(self, _policy: Policy, _settings: Settings) -> None:
        self._policy = _policy
        self.settings = _settings
        self.observation_shape = _policy.network.observation_shape
        self.recurrent = bool(_policy.network.state_size)

    def predict(
        self, obs: npt.ArrayLike, state: npt.ArrayLike | None = None, starts: npt.ArrayLike | None = None
    ) -> tuple[np.ndarray, ...]:
        """Logits (n, 7) and values (n,) for n uint8 observations.

        A recurrent agent also takes its `state` (None at first) and `starts`, which is true for an observation that
        begins an episode, and returns its next state as a third result.
        """
        obs = np.asarray(obs)
        if obs.dtype != np.uint8 or obs.shape[1:] != self.observation_shape or not len(obs):
            expected = ", ".join(map(str, self.observation_shape))
            raise SettingsError(f"expected uint8 observations of shape (n, {expected}), got {obs.dtype} {obs.shape}")
        if state is not None and not self.recurrent:
            raise SettingsError("this agent has no LSTM, so it takes no state")
        state = _array_or_zeros("state", state, (len(obs), self._policy.network.state_size))
        prediction = self._policy.predict(obs, state, _array_or_zeros("starts", starts, (len(obs),)))
        return tuple(prediction if self.recurrent else prediction[:2])


def load_agent(
    path: str | os.PathLike[str],
    *,
    network: MakeTrunk | str | None = None,
    backend: str | None = None,
    device: str = "auto",
) -> Agent:
    """The agent in a checkpoint file or URL, ours or from 2018. Loading one cannot run code.

    A run with a custom trunk needs it again as `network`: the function, or its name as "module:function".
    """
    checkpoint = find_checkpoint(os.fspath(path), DEFAULT_SAVE_DIR, warnings.warn)
    name, make_trunk = (network, None) if isinstance(network, str) else (None, network)
    settings = dataclasses.replace(trained_settings(checkpoint), network=name, backend=backend, device=device)
    if checkpoint.art is None and settings.game_type != "maze" and not load_art(None).is_classic:
        warnings.warn(f"{checkpoint.source} was trained on the classic art: {CLASSIC_ART_ADVICE}", stacklevel=2)
    policy = open_policy(dataclasses.replace(settings, precision="float32"), checkpoint, Team(), make_trunk)
    return Agent(policy, settings)


def _array_or_zeros(name: str, value: npt.ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray:
    array = np.zeros(shape, np.float32) if value is None else np.asarray(value, np.float32)
    if array.shape != shape:
        raise SettingsError(f"expected {name} of shape {shape}, got {array.shape}")
    return array
