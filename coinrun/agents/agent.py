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
    """A policy and value network with its weights. `train`, `load_agent` and `pretrained` return one.

    Attributes:
        settings: The `Settings` that it was trained with.
        observation_shape: The shape of one observation, including any frame stack.
        recurrent: Whether the network has an LSTM or gated memory.

    Example:
        import coinrun

        agent = coinrun.pretrained("standard-symbolic")
        envs = coinrun.VectorEnv(num_envs=4, observation=agent.settings.observation)
        observations, info = envs.reset(seed=0)
        logits, values = agent.predict(observations)
        observations, *_ = envs.step(logits.argmax(axis=1))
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
        """The agent as a Keras model from uint8 observations to `(logits, values)`.

        Changing the model's weights changes the agent. A recurrent model maps `(observations, state, starts)` to
        `(logits, values, next_state)`. With gated memory, it takes int32 `last_actions` as a fourth input.
        """
        with self._network.backend.eagerly():
            return self._twin.model

    @functools.cached_property
    def float_model(self) -> "keras.Model":
        """The same model for float observations from 0 to 255, so that you can take gradients with respect to them.

        It shares its variables with `model`.
        """
        from coinrun.nets.models import on_floats

        with self._network.backend.eagerly():
            return on_floats(self.model)

    def save(self, path: str | os.PathLike[str], teaching: str | None = None) -> None:
        """Writes the agent to a checkpoint, which `load_agent` and `--restore-id` can read.

        Args:
            path: The path or URL of the file.
            teaching: A note of any help that the agent had besides the game's reward, such as imitating another agent.
                Evaluations show it beside the agent's score.
        """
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
        """Runs the network on a batch of observations.

        Args:
            obs: A uint8 array of shape `(n, *observation_shape)`.
            state: For a recurrent agent, the state that the previous call returned, or None on the first call.
            starts: For a recurrent agent, n booleans that are true where an observation is the first of its episode.
            last_actions: The n actions that led to these observations. An agent with gated memory needs them whenever
                you give a `state`.

        Returns:
            The logits, of shape `(n, number of actions)`, and the values, of shape `(n,)`. The values are in the units
            of the scaled reward that the agent was trained on. A recurrent agent returns its next state as a third
            result.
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
