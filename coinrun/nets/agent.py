"""A trained agent, for use from Python."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

from coinrun.cluster.communicator import Communicator
from coinrun.errors import CheckpointError, SettingsError
from coinrun.nets.policy import MakeTrunk, Policy, open_policy
from coinrun.settings.settings import DEFAULT_SAVE_DIR, Settings, save_folder
from coinrun.storage.checkpoint import Checkpoint, write_checkpoint
from coinrun.storage.folder import find_checkpoint
from coinrun.storage.restoring import trained_art_folder, trained_settings

if TYPE_CHECKING:
    import keras

    from coinrun.nets.network import LinkedModel

PRETRAINED = Path(__file__).with_name("pretrained") / "sav_standard_0"
_EDITED = "its weights were changed outside the trainer"


class Agent:
    """A network with its weights. `coinrun.load_agent` and `coinrun.train` make these.

    `settings` are those that it was trained with, and `observation_shape` includes their frame stack.
    """

    def __init__(self, _policy: Policy, _settings: Settings, _checkpoint: Checkpoint) -> None:
        self._policy, self._checkpoint = _policy, _checkpoint
        self._linked: LinkedModel | None = None
        self.settings = _settings
        self.observation_shape = _policy.network.observation_shape
        self.recurrent = bool(_policy.network.state_size)

    @property
    def model(self) -> "keras.Model":
        """The agent as a Keras model, from uint8 observations to (logits, values). Changing it changes the agent.

        A recurrent one maps (observations, state, starts) to (logits, values, next state).
        """
        if self._policy.uses_batch_statistics:
            raise CheckpointError(
                f"{self._checkpoint.source} is from 2018 and has no running averages for its batch norm, so no model "
                "gives its logits at every batch size; a short run from it with --restore-id gathers them"
            )
        if self._linked is None:
            self._linked = self._policy.network.new_model()
            self._linked.assign(np.asarray(self._policy.weights), np.asarray(self._policy.statistics))
            self._lent = self._linked.vectors()
        return self._linked.model

    def save(self, path: str | os.PathLike[str], teaching: str | None = None) -> None:
        """Writes a checkpoint. `teaching` says what the agent had beside the game's reward, for its scores to state."""
        _, checkpoint = self._current()
        if teaching:
            provenance = (checkpoint.provenance or {}) | {"teaching": teaching}
            checkpoint = dataclasses.replace(checkpoint, provenance=provenance)
        write_checkpoint(os.fspath(path), dataclasses.replace(checkpoint, progress=None))

    def predict(
        self, obs: npt.ArrayLike, state: npt.ArrayLike | None = None, starts: npt.ArrayLike | None = None
    ) -> tuple[np.ndarray, ...]:
        """Logits (n, actions) and values (n,) for n uint8 observations.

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
        starts = _array_or_zeros("starts", starts, (len(obs),))
        prediction = self._current()[0].predict(obs, state, starts)
        return tuple(prediction if self.recurrent else prediction[:2])

    def _current(self) -> tuple[Policy, Checkpoint]:
        """The policy and its checkpoint, with whatever has been done to `model`."""
        if self._linked is None or all(map(np.array_equal, vectors := self._linked.vectors(), self._lent)):
            return self._policy, self._checkpoint
        network = self._policy.network
        checkpoint = dataclasses.replace(
            self._checkpoint,
            weights=network.weights.split(vectors[0]),
            statistics=network.statistics.split(vectors[1]),
            provenance={"teaching": _EDITED} | (self._checkpoint.provenance or {}),
        )
        return self._policy.with_weights(*map(self._policy.backend.place, vectors)), checkpoint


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
    checkpoint = find_checkpoint(os.fspath(path), DEFAULT_SAVE_DIR)
    return agent_of(checkpoint, network, backend, device)


def agent_of(checkpoint: Checkpoint, network: MakeTrunk | str | None, backend: str | None, device: str) -> Agent:
    name, make_trunk = (network, None) if isinstance(network, str) else (None, network)
    art = trained_art_folder(checkpoint)
    settings = trained_settings(checkpoint).replace(network=name, backend=backend, device=device, art=art)
    policy = open_policy(settings.replace(precision="float32"), checkpoint, Communicator(), make_trunk)
    return Agent(policy, settings, checkpoint)


def named_checkpoint(settings: Settings, pretrained: bool) -> Checkpoint:
    """That of a command's --restore-id or --pretrained."""
    if bool(settings.restore_id) == pretrained:
        raise SettingsError("name one agent: --restore-id RUN, or --pretrained")
    return find_checkpoint(settings.restore_id or str(PRETRAINED), save_folder(settings))


def _array_or_zeros(name: str, value: npt.ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray:
    array = np.zeros(shape, np.float32) if value is None else np.asarray(value, np.float32)
    if array.shape != shape:
        raise SettingsError(f"expected {name} of shape {shape}, got {array.shape}")
    return array
