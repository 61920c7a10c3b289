"""Playing the current policy for a fixed number of steps.

Groups of environments play on a thread each, so one steps while the network serves another, all with the same weights.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, cast

import numpy as np

from coinrun.env.episodes import Outcome
from coinrun.env.overrides import overrides
from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.plugins.method import Method
from coinrun.plugins.rollout import Rollout, checked_actions
from coinrun.ppo.frames import DeviceFrames, HostFrames
from coinrun.ppo.learner import Learner
from coinrun.ppo.losses import Targets
from coinrun.ppo.ranks import Ranks
from coinrun.ppo.returns import generalised_advantages, log_softmax
from coinrun.ppo.rewards import Normaliser
from coinrun.ppo.rollout_envs import GameEnvs, RolloutEnvs
from coinrun.ppo.samples import Column, Samples
from coinrun.ppo.state import TrainingState

_Policy = Callable[[Any, Tensor, MemoryInputs | None], tuple[Tensor, Tensor]]  # `Learner.act`, from its seed on
_STORED_AS = ("lstm", "starts", "last_actions")  # a checkpoint's names for `MemoryInputs`


class Experience(NamedTuple):
    """A rollout, and what the trainer alone needs of it."""

    rollout: Rollout
    outcomes: Outcome
    memory: MemoryInputs  # of the first step


class _Record(NamedTuple):
    """A row per step, in the host's memory."""

    outputs: np.ndarray  # logits and value, with one more row for the observation after the last step
    actions: np.ndarray


class _Group:
    def __init__(self, envs: RolloutEnvs, columns: slice, frames: HostFrames | DeviceFrames, learner: Learner) -> None:
        self.envs, self.columns, self._frames, self._learner = envs, columns, frames, learner
        self.memory = MemoryInputs.at_the_start(envs.num_envs, learner.network.state_size)
        self.look()

    def look(self) -> None:
        last = self._learner.settings.num_steps
        self.envs.observe(self._frames.target(last, self.columns))
        self._observations = self._frames.add(last, self.columns)

    def play(
        self, policy: _Policy, progress: float, record: _Record, rng: np.random.Generator, ranks: Ranks
    ) -> list[Outcome]:
        """Fills `record`, and returns each step's outcome."""
        choose = self._chooser(_read_only(record.outputs[:-1, :, :-1]), progress, rng)
        (method_rng,) = rng.spawn(1)
        outcomes = []

        def act(memory: MemoryInputs) -> tuple[Tensor, Tensor]:
            return policy(self._learner.draw_seed(method_rng), self._observations, memory if is_recurrent else None)

        memory, is_recurrent = self.memory, bool(self._learner.network.recurrent)
        if is_recurrent:
            memory = memory._replace(state=self._learner.backend.place(memory.state))
        self._frames.carry_over(self.columns)
        for step in range(len(record.actions)):
            if ranks.wants_to_stop():
                break
            outputs, state = act(memory)
            record.outputs[step] = np.asarray(outputs)
            record.actions[step] = actions = choose(step)
            outcomes.append(self.envs.step(actions, self._frames.target(step + 1, self.columns), rng))
            self._observations = self._frames.add(step + 1, self.columns)
            memory = MemoryInputs(state, (outcomes[-1].ending != 0).astype(np.float32), actions.astype(np.int32))
        record.outputs[-1] = np.asarray(act(memory)[0])
        self.memory = memory._replace(state=np.array(memory.state) if is_recurrent else self.memory.state)
        return outcomes

    def _chooser(self, logits: np.ndarray, progress: float, rng: np.random.Generator) -> Callable[[int], np.ndarray]:
        """From a step, once its logits are filled in, to its actions."""
        method = self._learner.method
        if overrides(method, Method, "choose_actions"):
            return lambda step: checked_actions(method.choose_actions(logits[step], progress, rng), logits.shape[1:])
        noise = rng.gumbel(size=logits.shape)  # argmax(logits + noise) samples the policy
        return lambda step: np.argmax(logits[step] + noise[step], axis=1)


class Rollouts:
    def __init__(self, learner: Learner, ranks: Ranks, env_groups: Sequence[RolloutEnvs]) -> None:
        self._learner, self._ranks, self._settings = learner, ranks, learner.settings
        self._normaliser = Normaliser(np.zeros(ranks.envs))
        shape = (self._settings.num_steps + 1, ranks.envs, *learner.network.observation_shape)
        self._frames = (DeviceFrames if learner.backend.resident else HostFrames)(learner.backend, shape)
        bounds = itertools.pairwise(itertools.accumulate((envs.num_envs for envs in env_groups), initial=0))
        self._groups = [
            _Group(envs, slice(*columns), self._frames, learner)
            for envs, columns in zip(env_groups, bounds, strict=True)
        ]
        self._threads = ThreadPoolExecutor(len(env_groups)) if len(env_groups) > 1 else None

    def collect(self, state: TrainingState, masks: Tensor, rng: np.random.Generator) -> Experience:
        """The next rollout. Its observations last until the one after."""
        settings, shape = self._settings, (self._settings.num_steps, self._ranks.envs)
        outputs = np.empty((shape[0] + 1, shape[1], self._learner.network.num_actions + 1), np.float32)
        record = _Record(outputs, np.empty(shape, np.int32))
        memory = MemoryInputs(*map(np.concatenate, zip(*(group.memory for group in self._groups), strict=True)))

        def play(group: _Group, rng: np.random.Generator) -> list[Outcome]:
            own = _Record(*(array[:, group.columns] for array in record))
            policy = functools.partial(self._learner.act, state, masks)
            return group.play(policy, state.step / settings.total_timesteps, own, rng, self._ranks)

        played = list((self._threads.map if self._threads else map)(play, self._groups, rng.spawn(len(self._groups))))
        self._ranks.stop_if_wanted()
        outcomes = _side_by_side(played)
        rewards = outcomes.reward
        if settings.normalize_reward:
            rewards, self._normaliser = self._normaliser.normalise(rewards, outcomes.ending != 0, settings.gamma)
        rollout = Rollout(
            observations=_read_only(self._frames.by_step()),
            actions=_read_only(record.actions),
            logits=_read_only(outputs[:-1, :, :-1]),
            rewards=_read_only(rewards * np.float32(settings.reward_scale)),
            endings=_read_only(outcomes.ending),
            values=_read_only(outputs[..., -1]),
            level_seeds=_read_only(outcomes.level_seed),
            extras=self._requested(),
        )
        return Experience(rollout, outcomes, memory)

    def _requested(self) -> dict[str, np.ndarray]:
        names = self._learner.method.requests
        taken = [cast(GameEnvs, group.envs).take_requested() for group in self._groups if names]
        return {name: _read_only(np.concatenate([each[name] for each in taken], axis=1)) for name in names}

    def with_targets(self, played: Experience) -> tuple[Experience, Samples]:
        """Works out the advantages and returns that a method did not give, and puts all on the device."""
        settings, backend, given = self._settings, self._learner.backend, played.rollout
        advantages, values = given.advantages, given.values[:-1]
        if advantages is None:
            ended = given.endings != 0
            advantages = generalised_advantages(given.rewards, given.values, ended, settings.gamma, settings.gae_lambda)
        returns = values + advantages if given.returns is None else given.returns
        log_probs = np.take_along_axis(log_softmax(given.logits), given.actions[..., None], axis=2)

        def place(array: np.ndarray) -> Tensor:
            return backend.place(array.flatten())

        first, memory = played.memory, None
        if self._learner.network.recurrent:
            starts = np.vstack([first.starts, given.endings[:-1] != 0])
            last_actions = np.vstack([first.last_actions, given.actions[:-1]])
            memory = MemoryInputs(backend.place(first.state), place(starts), place(last_actions))
        samples = Samples(
            self._frames.rows(),
            Targets(*map(place, (given.actions, log_probs, values, returns))),
            memory,
            advantages=None if given.advantages is given.returns is None else place(advantages),
            extras={name: Column.placed(array, backend) for name, array in given.extras.items()},
        )
        return played._replace(rollout=given.replace(advantages=advantages, returns=returns)), samples

    def get_state(self) -> dict[str, Any]:
        groups = [
            {"source": each.envs.get_state()} | dict(zip(_STORED_AS, each.memory, strict=True)) for each in self._groups
        ]
        return {"groups": groups, "normaliser": self._normaliser._asdict()}

    def set_state(self, state: dict[str, Any], with_games: bool) -> None:
        if self._settings.normalize_reward:
            fresh = {} if with_games else {"returns": np.zeros(self._ranks.envs)}
            self._normaliser = Normaliser(**state["normaliser"] | fresh)
        for group, own in zip(self._groups, state["groups"], strict=True) if with_games else ():
            group.envs.set_state(own["source"])
            group.memory = MemoryInputs(*map(own.get, _STORED_AS, group.memory))  # before version 4, no last actions
            group.look()

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown()
        for group in self._groups:
            group.envs.close()


def _read_only(array: Any) -> np.ndarray:
    """A method's change in place would be lost, or would reach the games."""
    if isinstance(array, np.ndarray):
        array = array.view()
        array.flags.writeable = False
    return array


def _side_by_side(played: Sequence[list[Outcome]]) -> Outcome:
    """Each group's outcome of each step, as one with a row per step and a column per environment."""
    by_group = [Outcome(*map(np.stack, zip(*steps, strict=True))) for steps in played]
    return Outcome(*(np.concatenate(field, axis=1) for field in zip(*by_group, strict=True)))
