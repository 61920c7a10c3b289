"""A trained agent, for use from Python."""

import dataclasses
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from coinrun.errors import CheckpointError, SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.settings.settings import Settings
from coinrun.storage.checkpoint import Checkpoint, write_checkpoint

if TYPE_CHECKING:
    import keras

    from coinrun.nets.network import Network

_EDITED = "its weights were changed outside the trainer"


class Agent:
    """A network with its weights. `coinrun.load_agent` and `coinrun.train` make these.

    `settings` are those that it was trained with, and `observation_shape` includes their frame stack.
    """

    def __init__(
        self,
        _network: "Network",
        _settings: Settings,
        _checkpoint: Checkpoint | Callable[[], Checkpoint],
        _play: Any = None,
    ) -> None:
        self._network, self._source = _network, _checkpoint
        self._play = _play  # from an agent to its method's `play`, if that has one
        self._edit_was_used = False
        self.settings = _settings
        self.observation_shape = _network.observation_shape
        self.recurrent = bool(_network.recurrent)

    def __repr__(self) -> str:
        settings, step = self.settings, self._checkpoint.step
        return f"<Agent {settings.network or settings.architecture} of the {settings.game_type} game, at step {step:,}>"

    @property
    def model(self) -> "keras.Model":
        """The agent as a Keras model, from uint8 observations to (logits, values). Changing it changes the agent.

        A recurrent one maps (observations, state, starts) to (logits, values, next state). Gated memory
        takes int32 `last_actions` as a fourth input.
        """
        with self._network.backend.eagerly():
            return self._twin.model

    @functools.cached_property
    def float_model(self) -> "keras.Model":
        """`model` with the same variables, on floats from 0 to 255, so that it has a gradient in its pixels."""
        from coinrun.nets.models import on_floats

        with self._network.backend.eagerly():
            return on_floats(self.model)

    def save(self, path: str | os.PathLike[str], teaching: str | None = None) -> None:
        """Writes a checkpoint. `teaching` says what the agent had beside the game's reward, for its scores to state."""
        checkpoint = self._current()._checkpoint
        if teaching:
            provenance = (checkpoint.provenance or {}) | {"teaching": teaching}
            checkpoint = dataclasses.replace(checkpoint, provenance=provenance)
        write_checkpoint(os.fspath(path), dataclasses.replace(checkpoint, progress=None))

    def predict(
        self,
        obs: npt.ArrayLike,
        state: npt.ArrayLike | None = None,
        starts: npt.ArrayLike | None = None,
        last_actions: npt.ArrayLike | None = None,
    ) -> tuple[np.ndarray, ...]:
        """Logits (n, actions) and values (n,), in the scaled reward that it learnt from, for n uint8 observations.

        A recurrent agent also takes its `state` (None at first) and `starts`, which is true for an observation that
        begins an episode, and returns its next state as a third result. With a state, gated memory needs the
        `last_actions` too, which led to these observations.
        """
        obs = np.asarray(obs)
        if obs.dtype != np.uint8 or obs.shape[1:] != self.observation_shape or not len(obs):
            expected = ", ".join(map(str, self.observation_shape))
            raise SettingsError(f"expected uint8 observations of shape (n, {expected}), got {obs.dtype} {obs.shape}")
        memory = self._memory_inputs(len(obs), state, starts, last_actions)
        return self._network.predict(*self._current()._vectors, obs, memory)

    def _memory_inputs(self, count: int, state: Any, starts: Any, last_actions: Any) -> MemoryInputs | None:
        recurrent, choices = self._network.recurrent, self._network.num_actions
        starts = _shaped("starts", np.zeros(count) if starts is None else starts, (count,))
        if not recurrent:
            if state is not None:
                raise SettingsError("this agent is not recurrent, so it takes no state: leave that argument out")
            return None
        if state is None:
            return MemoryInputs.at_the_start(count, recurrent.state_size)
        if last_actions is None and recurrent.reads_last_actions:
            raise SettingsError(
                "this agent's gated memory reads the last action, so give last_actions whenever you give a state"
            )
        actions = _shaped("last_actions", np.zeros(count) if last_actions is None else last_actions, (count,))
        if not np.isin(actions[starts == 0], range(choices)).all():
            raise SettingsError(f"last_actions must be whole numbers from 0 to {choices - 1}")
        return MemoryInputs(_shaped("state", state, (count, recurrent.state_size)), starts, actions.astype(np.int32))

    @functools.cached_property
    def _checkpoint(self) -> Checkpoint:
        """During training it is made when first needed, since that brings the weights to the host."""
        return self._source() if callable(self._source) else self._source

    @functools.cached_property
    def _vectors(self) -> tuple[Tensor, Tensor | None]:
        """The weights and running statistics, on the device."""
        weights, statistics = self._network.read(self._checkpoint)
        place = self._network.backend.place
        return place(weights), None if statistics is None else place(statistics)

    @functools.cached_property
    def _twin(self) -> "Network":
        """Many agents may share a network, so a model that can be edited belongs to another."""
        if self._vectors[1] is None:
            raise CheckpointError(
                f"{self._checkpoint.source} is from 2018 and has no running averages for its batch norm, so it cannot "
                "become a Keras model; to gather them, train from it briefly with --restore-id"
            )
        twin = self._network.twin()
        twin.assign(*self._vectors)
        return twin

    def _is_edited(self) -> bool:
        return "_twin" in vars(self) and not all(map(np.array_equal, self._twin.vectors(), self._vectors))  # type: ignore[arg-type]

    def _current(self) -> "Agent":
        """The agent with whatever has been done to `model`."""
        if not self._is_edited():
            return self
        self._edit_was_used = True
        provenance = {"teaching": _EDITED} | (self._checkpoint.provenance or {})
        arrays: dict[str, Any] = self._network.stored(*self._twin.vectors())
        return Agent(
            self._network,
            self.settings,
            dataclasses.replace(self._checkpoint, provenance=provenance, **arrays),
            self._play,
        )


def _shaped(name: str, value: npt.ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(value, np.float32)
    if array.shape != shape:
        raise SettingsError(f"expected {name} of shape {shape}, got {array.shape}")
    return array
