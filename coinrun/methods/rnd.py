"""RND: Burda et al. 2019, Exploration by Random Network Distillation."""

import dataclasses
from typing import Any

import keras
import numpy as np
from keras import layers, ops

import coinrun


@dataclasses.dataclass
class RND(coinrun.Method):
    """Random network distillation (Burda et al. 2019), or `--method rnd`.

    It adds an exploration bonus for frames on which a trained predictor fails to match a fixed random network. It needs
    images of at least 36 x 36 pixels, and does not work with a recurrent network.

    Args:
        game_weight: The weight of the game reward's advantage. The bonus's advantage has a weight of 1.
        gamma: The discount factor of the bonus.

    Example:
        from coinrun.methods.rnd import RND

        method = RND(game_weight=1.0)  # for coinrun.train(settings, method=method)
    """

    game_weight: float = 2.0
    gamma: float = 0.99

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.observation != "pixels" or settings.obs_size < 36 or settings.is_recurrent:
            raise coinrun.SettingsError(
                "rnd needs pixel observations of 36 pixels or more, and cannot go with a recurrent network (memory)"
            )
        if not (self.game_weight >= 0 and 0 <= self.gamma <= 1):
            raise coinrun.SettingsError("rnd needs a game_weight of 0 or more, and a gamma from 0 to 1")
        self.colours, shape = 1 if settings.use_black_white else 3, (settings.obs_size, settings.obs_size, 1)
        self.target, self.predictor = embedding(shape, hidden_layers=0), embedding(shape, hidden_layers=2)
        self.target.trainable = False
        self.head = layers.Dense(1, kernel_initializer="zeros", name="bonus_value")
        self.head.build(model.get_layer("value").input.shape)
        self.state: dict[str, Any] = {"rollouts": 0, "pixels": np.zeros((2, *shape)), "sums": np.zeros(2), "sum": 0.0}

    def process(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> coinrun.Rollout:
        self.state["rollouts"] += 1
        planes = np.split(rollout.observations[1:, ..., -self.colours :], self.colours, axis=-1)
        frames = sum(planes, np.zeros(1, np.uint16)) / np.float32(self.colours)  # NumPy is slow along a short axis
        mean, deviation = self.running("pixels", frames, trainer)
        frames = np.clip((frames - mean) / deviation, -5, 5)
        bonuses = trainer.run(self.error, frames=frames)
        if np.shape(self.state["sum"]) != bonuses.shape[1:]:  # at the start, or on another number of ranks
            self.state["sum"] = np.zeros(bonuses.shape[1])
        sums = discounted_sums(bonuses, self.gamma, self.state["sum"])
        self.state["sum"] = sums[-1]
        bonuses /= self.running("sums", sums, trainer)[1]
        values = trainer.run(self.bonus_value, observations=rollout.observations)
        of_bonus = trainer.advantages(bonuses, values, None, self.gamma)
        of_game = trainer.advantages(rollout.rewards, rollout.values, rollout.endings)
        return rollout.replace(
            advantages=self.game_weight * of_game + of_bonus,
            returns=rollout.values[:-1] + of_game,
            extras={"frames": frames, "bonus_returns": values[:-1] + of_bonus},
        )

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        error = self.head(minibatch.features)[:, 0] - minibatch.extras["bonus_returns"]
        return {"rnd_value": ops.square(error) / 2, "rnd_predictor": self.error(minibatch)}

    def error(self, minibatch: coinrun.Minibatch) -> Any:
        frames = minibatch.extras["frames"]
        return ops.mean(ops.square(self.predictor(frames) - self.target(frames)), axis=1)

    def bonus_value(self, minibatch: coinrun.Minibatch) -> Any:
        return self.head(minibatch.forward(minibatch.extras["observations"]).features)[:, 0]

    def running(self, name: str, values: np.ndarray, trainer: coinrun.Trainer) -> tuple[Any, Any]:
        """Their mean and deviation over all rollouts so far, this one included."""
        moments = trainer.mean([power.mean(axis=(0, 1), dtype=float) for power in (values, np.square(values))])
        self.state[name] += (moments - self.state[name]) / self.state["rollouts"]
        mean, square = self.state[name]
        return np.float32(mean), np.float32(np.sqrt(np.maximum(square - mean**2, 1e-12)))

    def get_state(self) -> dict[str, Any]:
        return self.state

    def set_state(self, state: dict[str, Any]) -> None:
        self.state = state


def embedding(shape: tuple[int, ...], hidden_layers: int) -> keras.Model:
    def start() -> dict[str, Any]:
        return {"kernel_initializer": keras.initializers.Orthogonal(2**0.5)}

    stack = [keras.Input(shape)]
    for convolution in ((32, 8, 4), (64, 4, 2), (64, 3, 1)):
        stack.append(layers.Conv2D(*convolution, activation="leaky_relu", data_format="channels_last", **start()))
    dense = [layers.Dense(512, activation, **start()) for activation in [*["relu"] * hidden_layers, None]]
    return keras.Sequential([*stack, layers.Flatten(), *dense])


def discounted_sums(bonuses: np.ndarray, gamma: float, last: np.ndarray) -> np.ndarray:
    """s ← gamma · s + bonus at each step, from `last`, across the ends of episodes."""
    return np.array([last := gamma * last + bonus for bonus in bonuses])
