"""DAAC: Raileanu and Fergus 2021, Decoupling Value and Policy for Generalization in Reinforcement Learning."""

import dataclasses
from typing import Any

import keras
from keras import ops

import coinrun

_READOUT_WEIGHT = 1e-3  # small, to stay out of the policy's gradient norm


@dataclasses.dataclass
class DAAC(coinrun.Method):
    """Decoupled advantage actor-critic (Raileanu and Fergus 2021), or `--method daac`.

    The value function has its own network, and the policy's network learns to predict the advantage instead. The
    agent's own value head is still fitted, without affecting the features, so that there is a value to display.
    `ppo_epochs` is 1 unless you set it. It does not work with a recurrent network or batch norm.

    Args:
        weight: The coefficient of the advantage head's squared error.
        value_epochs: The number of epochs for the value network in each update.
        learning_rate: The learning rate of the value network.

    Example:
        from coinrun.methods.daac import DAAC

        method = DAAC(value_epochs=3)  # for coinrun.train(settings, method=method)
    """

    weight: float = 0.25
    value_epochs: int = 9
    learning_rate: float = 5e-4

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.is_recurrent or settings.use_batch_norm:
            raise coinrun.SettingsError("daac cannot go with a recurrent network (memory) or batch norm")
        if not (self.weight >= 0 and isinstance(self.value_epochs, int) and self.value_epochs > 0):
            raise coinrun.SettingsError("daac needs a weight of 0 or more, and a whole number of value_epochs")
        self.critic = keras.models.clone_model(model)
        policy = model.get_layer("logits")
        self.advantage = keras.layers.Dense(1, kernel_initializer="orthogonal", name="advantage")
        self.advantage.build((None, policy.input.shape[1] + policy.units))

    def process(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> coinrun.Rollout:
        values = trainer.run(self.value, observations=rollout.observations)
        advantages = trainer.advantages(rollout.rewards, values, rollout.endings)
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        return rollout.replace(values=values, extras={"advantages": standardised})

    def change(self, minibatch: coinrun.Minibatch) -> coinrun.Minibatch:
        return minibatch.replace(advantages=minibatch.extras["advantages"])

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        actions = ops.one_hot(minibatch.actions, minibatch.logits.shape[1])
        predicted = self.advantage(ops.concatenate([minibatch.features, actions], axis=1))[:, 0]
        _, shown = minibatch.heads(ops.stop_gradient(minibatch.features))
        return {
            "value_loss": ops.zeros(()),
            "daac_advantage": self.weight * ops.square(predicted - minibatch.advantages),
            "daac_readout": _READOUT_WEIGHT * ops.square(shown - minibatch.returns),
        }

    def learn(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> None:
        data = {"observations": rollout.observations[:-1], "values": rollout.values[:-1], "returns": rollout.returns}
        trainer.fit(self.value_loss, epochs=self.value_epochs, learning_rate=self.learning_rate, **data)

    def value(self, minibatch: coinrun.Minibatch) -> Any:
        return self.critic(minibatch.extras["observations"])[1]

    def value_loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        values, old, returns = self.value(minibatch), minibatch.extras["values"], minibatch.extras["returns"]
        held = old + ops.clip(values - old, -minibatch.clip_range, minibatch.clip_range)
        return {"daac_value": ops.maximum(ops.square(values - returns), ops.square(held - returns)) / 2}
