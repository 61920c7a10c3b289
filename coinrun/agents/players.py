"""Who chooses the actions of an episode: an agent's policy, a recording, or blind play."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from coinrun.agents.agent import Agent
from coinrun.env.blind_policies import BlindPolicy
from coinrun.errors import CheckpointError, SettingsError
from coinrun.nets.memory_inputs import MemoryInputs


class Situation(NamedTuple):
    """A row for each of some slots."""

    observations: np.ndarray
    starts: np.ndarray  # whether each begins an episode
    last_actions: np.ndarray  # those that were played, which a player may not have chosen
    slots: np.ndarray
    rngs: Sequence[np.random.Generator]  # each episode's own


class Decision(NamedTuple):
    actions: np.ndarray
    logits: np.ndarray | None = None
    values: np.ndarray | None = None


class Player(Protocol):
    needs_full_batch: bool  # if so, idle slots play on, uncounted
    has_fixed_batch: bool  # if so, it is shown every slot at every step

    def reset(self, num_envs: int) -> None:
        """Called before the first decision."""

    def decide(self, now: Situation) -> Decision: ...


class AgentPlayer:
    def __init__(self, agent: Agent, greedy: bool = False, through_its_method: bool = True) -> None:
        self._agent = Agent(agent._network, agent.settings, agent._current()._checkpoint)  # one without edits to check
        self._greedy = greedy
        self.checkpoint, network = self._agent._checkpoint, agent._network
        self._play = agent._play if through_its_method else None
        if (method := (self.checkpoint.provenance or {}).get("play")) and through_its_method and not self._play:
            raise CheckpointError(
                f"{self.checkpoint.source} needs its method {method} to choose actions; a checkpoint cannot import "
                "code, so give it again with --method or load_agent(method=...)"
            )
        self.needs_full_batch = self._agent._vectors[1] is None  # batch norm then uses the batch's statistics
        self.has_fixed_batch = network.backend.resident or self.needs_full_batch
        self.efficient_batch = 256 if network.backend.resident or not network.convolves else 64

    def reset(self, num_envs: int) -> None:
        self._state = np.zeros((num_envs, self._agent._network.state_size), np.float32)
        self._method_play: Any = self._play and self._play(self._agent)

    def decide(self, now: Situation) -> Decision:
        if self._method_play:
            logits, values, *state = self._through_the_method(now)
        else:
            logits, values, *state = self._forward(now.observations, now)
        if state:
            self._state[now.slots] = state[0]
        noise = 0 if self._greedy else [rng.gumbel(size=logits.shape[1]) for rng in now.rngs]
        return Decision((logits + noise).argmax(axis=1), logits, values)

    def _forward(self, shown: np.ndarray, now: Situation) -> tuple[np.ndarray, ...]:
        agent, memory = self._agent, None
        if agent.recurrent:
            memory = MemoryInputs(self._state[now.slots], now.starts.astype("f4"), now.last_actions.astype("i4"))
        return agent._network.predict(*agent._vectors, shown, memory)

    def _through_the_method(self, now: Situation) -> tuple[np.ndarray, ...]:
        """The value, and the memory's next state, are those of its last pass."""
        observations, passes = now.observations, []

        def forward(shown: Any) -> tuple[np.ndarray, ...]:
            shown = np.asarray(shown)
            if shown.shape != observations.shape:
                raise SettingsError(f"forward takes observations of shape {observations.shape}, not {shown.shape}")
            passes.append(self._forward(shown if shown.dtype == np.uint8 else shown.astype(np.float32), now))
            return passes[-1][:2]

        logits = np.asarray(self._method_play(observations, forward, now.rngs))
        if not passes:
            forward(observations)
        usual, *rest = passes[-1]
        if logits.shape != usual.shape or np.isnan(logits).any():
            raise SettingsError(f"a method's play must return logits of shape {usual.shape}, without NaN")
        return logits, *rest


class ReplayingPlayer:
    """Plays recorded episodes one after another, in one slot, with what the player makes of each moment."""

    needs_full_batch, has_fixed_batch = False, True

    def __init__(self, player: Player, actions: Sequence[bytes]) -> None:
        self._player, self._actions = player, iter(b"".join(actions))

    def reset(self, num_envs: int) -> None:
        self._player.reset(num_envs)

    def decide(self, now: Situation) -> Decision:
        return self._player.decide(now)._replace(actions=np.array([next(self._actions)]))


class BlindPlayer:
    """Never looks, and follows a game's blind policy."""

    needs_full_batch, has_fixed_batch = False, False

    def __init__(self, policy: BlindPolicy) -> None:
        self._moves = policy.moves

    def reset(self, num_envs: int) -> None:
        self._actions: dict[int, Iterator[int]] = {}  # by slot

    def decide(self, now: Situation) -> Decision:
        for place in np.flatnonzero(now.starts).tolist():
            self._actions[now.slots[place]] = self._episode(now.rngs[place])
        return Decision(np.array([next(self._actions[slot]) for slot in now.slots.tolist()]))

    def _episode(self, rng: np.random.Generator) -> Iterator[int]:
        while True:
            yield from self._moves[int(rng.random() * len(self._moves))]


def softmax(logits: np.ndarray) -> np.ndarray:
    """The chances of each row's actions."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
