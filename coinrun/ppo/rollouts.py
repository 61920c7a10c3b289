"""Playing the current policy for a fixed number of steps.

On a CPU the engine draws into the buffer that the learner reads. On a GPU each frame is uploaded once and stays there.
Groups of environments play on a thread each, so one steps while the network serves another, all with the same weights.
"""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from coinrun.env.episodes import Outcome
from coinrun.nets.backend import Tensor, aligned_empty
from coinrun.ppo.learner import Learner, Samples
from coinrun.ppo.losses import Targets
from coinrun.ppo.method_rollout import Rollout
from coinrun.ppo.returns import generalised_advantages, log_softmax
from coinrun.ppo.rewards import Normaliser
from coinrun.ppo.rollout_envs import RolloutEnvs
from coinrun.settings.settings import Settings


class Experience(NamedTuple):
    """A rollout on the device, and beside it arrays with a row per step."""

    samples: Samples
    outcomes: Outcome
    advantages: np.ndarray
    rewards: np.ndarray  # that are learnt from
    actions: np.ndarray
    outputs: np.ndarray
    values: np.ndarray  # which a method may have replaced


class _Record(NamedTuple):
    """A row per step, in the host's memory."""

    outputs: np.ndarray  # logits and value, with one more row for the observation after the last step
    actions: np.ndarray
    starts: np.ndarray


class _Group:
    def __init__(self, envs: RolloutEnvs, frames: np.ndarray, learner: Learner) -> None:
        self.envs, self._frames, self._learner, self._backend = envs, frames, learner, learner.network.backend
        self.state = np.zeros((envs.num_envs, learner.network.state_size), np.float32)
        self.starts = np.ones(envs.num_envs, np.float32)
        self.look()

    def look(self) -> None:
        self.envs.observe(self._frames[-1])
        self._observations = self._backend.place(self._frames[-1])

    def play(
        self, record: _Record, rng: np.random.Generator, abandon: Callable[[], bool]
    ) -> tuple[list[Tensor], list[Outcome]]:
        """Fills `record`, and returns each step's observations and outcome."""
        noise = rng.gumbel(size=record.outputs[:-1, :, :-1].shape)  # argmax(logits + noise) samples the policy
        (method_rng,) = rng.spawn(1)
        seen, outcomes = [], []
        state = self._backend.place(self.state) if self.state.size else None
        self._frames[0] = self._frames[-1]
        for step in range(len(record.actions)):
            if abandon():
                break
            seen.append(self._observations)
            record.starts[step] = self.starts
            record.outputs[step], state = self._act(state, method_rng)
            record.actions[step] = actions = np.argmax(record.outputs[step, :, :-1] + noise[step], axis=1)
            frames = self._frames[(step + 1) % len(self._frames)]
            outcomes.append(self.envs.step(actions, frames, rng))
            self._observations = self._backend.place(frames)
            self.starts = (outcomes[-1].ending != 0).astype(np.float32)
        record.outputs[-1], _ = self._act(state, method_rng)
        if state is not None:
            self.state = np.array(state)
        return seen, outcomes

    def _act(self, state: Tensor, rng: np.random.Generator) -> tuple[np.ndarray, Tensor]:
        starts = None if state is None else self.starts
        outputs, state = self._learner.act(self._observations, state, starts, self._learner.draw_seed(rng))
        return np.asarray(outputs), state


class Rollouts:
    def __init__(self, settings: Settings, env_groups: Sequence[RolloutEnvs], learner: Learner) -> None:
        self._settings = settings
        self._backend = backend = learner.network.backend
        bounds = list(itertools.accumulate((envs.num_envs for envs in env_groups), initial=0))
        self._columns = [slice(*pair) for pair in itertools.pairwise(bounds)]
        self._shape = (settings.num_steps, bounds[-1])
        self._num_actions = learner.network.num_actions
        self.normaliser = Normaliser(np.zeros(bounds[-1]))
        rows = 1 if backend.resident else settings.num_steps + 1
        self._frames = aligned_empty((rows, bounds[-1], *learner.network.observation_shape))
        self._groups = [
            _Group(envs, self._frames[:, columns], learner)
            for envs, columns in zip(env_groups, self._columns, strict=True)
        ]
        self._threads = ThreadPoolExecutor(len(env_groups)) if len(env_groups) > 1 else None
        self._concatenate = backend.compile(lambda tensors: ops.concatenate(tensors))

    def collect(self, rng: np.random.Generator, abandon: Callable[[], bool]) -> Experience | None:
        """The next rollout, which lasts until the one after. None if it was abandoned."""
        steps, envs = self._shape
        outputs = np.empty((steps + 1, envs, self._num_actions + 1), np.float32)
        record = _Record(outputs, np.empty(self._shape, np.int32), np.empty(self._shape, np.float32))
        states = np.concatenate([group.state for group in self._groups])

        def play(group: _Group, columns: slice, rng: np.random.Generator) -> tuple[list[Tensor], list[Outcome]]:
            return group.play(_Record(*(array[:, columns] for array in record)), rng, abandon)

        each = self._threads.map if self._threads else map
        seen, played = zip(*each(play, self._groups, self._columns, rng.spawn(len(self._groups))), strict=True)
        if abandon():
            return None
        outcomes = _side_by_side(played)

        values, place = outputs[..., -1], self._backend.place
        rewards = self._rewards(outcomes)
        advantages = self._advantages(rewards, values, outcomes.ending)
        log_probs = np.take_along_axis(log_softmax(outputs[:-1, :, :-1]), record.actions[..., None], axis=2)
        targets = Targets(record.actions, log_probs, values[:-1], values[:-1] + advantages)
        targets = Targets(*(place(array.ravel()) for array in targets))
        samples = Samples(self._observations(seen), targets, place(record.starts.ravel()), place(states))
        return Experience(samples, outcomes, advantages, rewards, record.actions, outputs, values[:-1])

    def for_a_method(self, played: Experience) -> Rollout:
        frames = self._frames
        if self._backend.resident:
            seen = np.asarray(played.samples.observations).reshape(self._shape[0], *frames.shape[1:])
            frames = np.concatenate([seen, frames])
        outcomes, logits, values = played.outcomes, played.outputs[:-1, :, :-1], played.outputs[..., -1]
        arrays = [frames, played.actions, logits, played.rewards, outcomes.ending, values, outcomes.level_seed]
        views: Any = [array.view() for array in arrays]
        for view in views:
            view.flags.writeable = False  # a change in place would be lost, or would reach the games
        return Rollout(*views)

    def with_changes(self, played: Experience, rollout: Rollout) -> tuple[Experience, Rollout]:
        """Both, with the advantages and returns that follow from what a method changed."""

        def place(array: np.ndarray) -> Tensor:
            rows = array.reshape(-1, *array.shape[2:])
            return self._backend.place(rows if rows.flags.writeable else rows.copy())

        advantages, values = rollout.advantages, rollout.values[:-1]
        if advantages is None:
            advantages = self._advantages(rollout.rewards, rollout.values, rollout.endings)
        returns = values + advantages if rollout.returns is None else rollout.returns
        samples = played.samples._replace(
            targets=played.samples.targets._replace(values=place(values), returns=place(returns)),
            advantages=None if rollout.advantages is rollout.returns is None else place(advantages),
            extras={name: place(array) for name, array in rollout.extras.items()},
        )
        whole = rollout.replace(advantages=advantages, returns=returns)
        return played._replace(samples=samples, advantages=advantages, values=values), whole

    def get_state(self) -> list[dict[str, Any]]:
        return [
            {"source": group.envs.get_state(), "lstm": group.state, "starts": group.starts} for group in self._groups
        ]

    def set_state(self, states: list[dict[str, Any]]) -> None:
        for group, state in zip(self._groups, states, strict=True):
            group.envs.set_state(state["source"])
            group.state, group.starts = state["lstm"], state["starts"]
            group.look()

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown()
        for group in self._groups:
            group.envs.close()

    def _rewards(self, outcomes: Outcome) -> np.ndarray:
        settings, rewards, ended = self._settings, outcomes.reward, outcomes.ending != 0
        if settings.normalize_reward:
            rewards, self.normaliser = self.normaliser.normalise(rewards, ended, settings.gamma)
        return rewards * np.float32(settings.reward_scale)

    def _advantages(self, rewards: np.ndarray, values: np.ndarray, endings: np.ndarray) -> np.ndarray:
        return generalised_advantages(rewards, values, endings != 0, self._settings.gamma, self._settings.gae_lambda)

    def _observations(self, seen: Sequence[list[Tensor]]) -> Tensor:
        if self._backend.resident:
            return self._concatenate([frames for step in zip(*seen, strict=True) for frames in step])
        return self._backend.place(self._frames[:-1].reshape(-1, *self._frames.shape[2:]))


def _side_by_side(played: Sequence[list[Outcome]]) -> Outcome:
    """Each group's outcome of each step, as one with a row per step and a column per environment."""
    by_group = [Outcome(*map(np.stack, zip(*steps, strict=True))) for steps in played]
    return Outcome(*(np.concatenate(field, axis=1) for field in zip(*by_group, strict=True)))
