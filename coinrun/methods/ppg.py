"""PPG: Cobbe et al. 2021, Phasic Policy Gradient."""

import dataclasses
from typing import Any

import keras
from keras import ops

import coinrun


@dataclasses.dataclass
class PPG(coinrun.Method):
    """Phasic policy gradient (Cobbe et al. 2021), or `--method ppg`.

    The value function has its own network. Value targets train the policy's features only in a periodic auxiliary
    phase, in which a KL penalty keeps the policy from changing. The agent's own value head serves as the auxiliary
    head. `ppo_epochs` is 1 unless you set it. It does not work with a recurrent network or batch norm.

    Args:
        rollouts: The number of rollouts between auxiliary phases. They are all kept in memory.
        epochs: The number of epochs in an auxiliary phase.
        minibatches: The number of minibatches in such an epoch, for each rollout that is kept.
        learning_rate: The learning rate of the auxiliary phase.
        detach: If True, the value function is a head on the policy's features, with its gradient stopped, instead of a
            second network.

    Example:
        from coinrun.methods.ppg import PPG

        method = PPG(rollouts=8)  # for coinrun.train(settings, method=method)
    """

    rollouts: int = 32
    epochs: int = 6
    minibatches: int = 16
    learning_rate: float = 5e-4
    detach: bool = False

    per_sample = True

    def build(self, settings: coinrun.Settings, model: keras.Model) -> None:
        if settings.is_recurrent or settings.use_batch_norm:
            raise coinrun.SettingsError("ppg cannot go with a recurrent network (memory) or batch norm")
        samples = settings.sample_share * (settings.total_envs or settings.num_envs) * settings.num_steps
        counts = (self.rollouts, self.epochs, self.minibatches)
        if not all(isinstance(count, int) and count > 0 for count in counts) or self.minibatches > samples:
            raise coinrun.SettingsError(
                "ppg needs positive whole numbers for rollouts, epochs and minibatches, and at least one sample for "
                "each minibatch"
            )
        if self.detach:
            self.critic = keras.layers.Dense(1, kernel_initializer="zeros", name="true_value")
            self.critic.build(model.get_layer("value").input.shape)
        else:
            self.critic = keras.models.clone_model(model)

    def process(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> coinrun.Rollout:
        values = trainer.run(self.value, observations=rollout.observations)
        advantages = trainer.advantages(rollout.rewards, values, rollout.endings)
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        return rollout.replace(values=values, extras={"advantages": standardised})

    def change(self, minibatch: coinrun.Minibatch) -> coinrun.Minibatch:
        return minibatch.replace(advantages=minibatch.extras["advantages"])

    def loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        values = self.true_value(minibatch.observations, minibatch.features)
        return {"value_loss": ops.square(values - minibatch.returns) / 2}

    def learn(self, rollout: coinrun.Rollout, trainer: coinrun.Trainer) -> None:
        trainer.keep(self.rollouts, observations=rollout.observations[:-1], returns=rollout.returns)
        if len(trainer.kept["returns"]) < self.rollouts:
            return
        logits = trainer.run(self.policy, observations=trainer.kept["observations"])
        schedule = {"epochs": self.epochs, "minibatches": self.minibatches * self.rollouts}
        trainer.fit(self.auxiliary_loss, **schedule, learning_rate=self.learning_rate, logits=logits, **trainer.kept)
        trainer.forget()

    def auxiliary_loss(self, minibatch: coinrun.Minibatch) -> dict[str, Any]:
        observations, returns = minibatch.extras["observations"], minibatch.extras["returns"]
        now, recorded = minibatch.forward(observations), ops.log_softmax(minibatch.extras["logits"])
        return {
            "ppg_kl": ops.sum(ops.exp(recorded) * (recorded - ops.log_softmax(now.logits)), axis=1),
            "ppg_auxiliary_value": ops.square(now.values - returns) / 2,
            "ppg_true_value": ops.square(self.true_value(observations, now.features) - returns) / 2,
        }

    def policy(self, minibatch: coinrun.Minibatch) -> Any:
        return minibatch.forward(minibatch.extras["observations"]).logits

    def value(self, minibatch: coinrun.Minibatch) -> Any:
        observations = minibatch.extras["observations"]
        return self.true_value(observations, minibatch.forward(observations).features if self.detach else None)

    def true_value(self, observations: Any, features: Any) -> Any:
        return self.critic(ops.stop_gradient(features))[:, 0] if self.detach else self.critic(observations)[1]
