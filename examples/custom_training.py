"""Trains a trunk of your own, with an extra loss term and a callback."""

from typing import Any

import keras

import coinrun


def small_trunk() -> keras.Model:
    return keras.Sequential(
        [
            keras.layers.Conv2D(16, 4, strides=4, activation="relu"),
            keras.layers.Conv2D(32, 3, strides=2, activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(128, activation="relu"),
        ]
    )


def sparse_features(minibatch: coinrun.Minibatch) -> Any:
    return 1e-3 * keras.ops.abs(minibatch.features)


def stop_when_good(update: coinrun.Update) -> bool:
    return update.metrics["solved_mean"] > 0.95


if __name__ == "__main__":
    settings = coinrun.Settings(preset="quick", run_id="custom", num_levels=20, total_timesteps=10_000)
    agent = coinrun.train(settings, network=small_trunk, extra_loss=sparse_features, callbacks=[stop_when_good])
    obs, _ = coinrun.VectorEnv(num_envs=2).reset(seed=0)
    print("values of two first frames:", agent.predict(obs)[1])
