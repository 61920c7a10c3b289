"""Our PPO beside that of Stable-Baselines3, with one network and the same settings: `python -m recipes.against_sb3`."""

import sys
from typing import Any

import coinrun

# Those of examples/sb3_trainer.py. Our value loss is half the squared error, so its weight is twice theirs.
OURS = """--network recipes.against_sb3:trunk --backend jax --total-envs 512 --num-steps 32 --num-minibatches 16
    --ppo-epochs 1 --learning-rate 1e-3 --clip-schedule constant --gamma 0.99 --gae-lambda 0.85 --reward-scale 0.1
    --value-coeff 12"""


def trunk() -> Any:
    import keras

    def dense() -> keras.Layer:
        return keras.layers.Dense(128, "relu", kernel_initializer=keras.initializers.Orthogonal(2**0.5))

    return keras.Sequential([dense(), dense()])


if __name__ == "__main__":
    coinrun.run_study(
        run_id="against_sb3",
        observation="centred",
        total_timesteps=90 * 512 * 32,
        sizes=[0],
        seeds=3,
        episodes=4000,
        threads=1,
        variant={"CoinRun": OURS, "Stable-Baselines3": "--trainer examples.sb3_trainer:train"},
        out=sys.argv[1] if len(sys.argv) > 1 else None,
    )
