"""PQN: Gallici et al. 2025, Simplifying Deep Temporal Difference Learning."""

import dataclasses
from typing import Any

import keras
import numpy as np
from keras import ops

import coinrun

_READOUT_WEIGHT = 1e-3  # small, to stay out of the gradient's norm


@dataclasses.dataclass
class PQN(coinrun.Method):
    """Parallelised Q-network (Gallici et al. 2025), or `--method pqn`.

    It replaces PPO with Q(lambda) learning that needs no replay buffer and no target network. The network's logits
    serve as the Q-values. The agent is epsilon-greedy in training and greedy in evaluation. Its value head is still
    fitted, without affecting the features, so that there is a value to display. It does not work with a recurrent
    network. A copy or a subclass needs the flags that `--method pqn` sets for you, which are `--ppo-epochs 0
    --gamma 0.99 --gae-lambda 0.65`.

    Args:
        epochs: The number of epochs over each rollout. `ppo_epochs` must stay 0.
        final_epsilon: The probability of a random action once it has finished falling.
        exploration: The fraction of the run over which that probability falls from 1 to `final_epsilon`.

    Example:
        from coinrun.methods.pqn import PQN

        method = PQN(exploration=0.2)  # for coinrun.train(settings, method=method)
    """

    epochs: int = 2
    final_epsilon: float = 0.001
    exploration: float = 0.1

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.is_recurrent:
            raise coinrun.SettingsError("pqn cannot go with a recurrent network (memory)")
        if settings.ppo_epochs:
            raise coinrun.SettingsError(
                "pqn has its own epochs, so it needs --ppo-epochs 0. `--method pqn` sets that, and --gamma 0.99 "
                "--gae-lambda 0.65 too: give all three to a copy or a subclass"
            )
        if not (isinstance(self.epochs, int) and self.epochs > 0):
            raise coinrun.SettingsError("pqn needs a whole number of epochs, 1 or more")
        if not (0 <= self.final_epsilon <= 1 and 0 < self.exploration <= 1):
            raise coinrun.SettingsError("pqn needs a final_epsilon from 0 to 1, and an exploration above 0 and up to 1")

    def choose_actions(self, logits: np.ndarray, progress: float, rng: np.random.Generator) -> np.ndarray:
        epsilon = np.interp(progress, (0, self.exploration), (1, self.final_epsilon))
        count, choices = logits.shape
        return np.where(rng.random(count) < epsilon, rng.integers(choices, size=count), logits.argmax(axis=1))

    def process(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> coinrun.Rollout:
        """With the best action's value as the state's, the trainer's returns are those of Q(lambda)."""
        last = trainer.run(self.action_values, observations=rollout.observations[-1:])
        return rollout.replace(values=np.concatenate([rollout.logits, last]).max(axis=-1))

    def learn(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> None:
        data = {"observations": rollout.observations[:-1], "actions": rollout.actions, "returns": rollout.returns}
        trainer.fit(self.squared_errors, epochs=self.epochs, **data)

    def play(self, observations: np.ndarray, forward: Any, rngs: Any) -> np.ndarray:
        """Plays greedily."""
        values, _ = forward(observations)
        return np.where(values == values.max(axis=1, keepdims=True), 0.0, -np.inf)

    def action_values(self, minibatch: coinrun.Minibatch) -> Any:
        return minibatch.logits

    def squared_errors(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        now, returns = minibatch.forward(minibatch.extras["observations"]), minibatch.extras["returns"]
        chosen = ops.sum(now.logits * ops.one_hot(minibatch.extras["actions"], now.logits.shape[1]), axis=1)
        _, shown = minibatch.heads(ops.stop_gradient(now.features))
        return {
            "pqn_loss": ops.square(chosen - returns) / 2,
            "pqn_readout": _READOUT_WEIGHT * ops.square(shown - returns),
        }
