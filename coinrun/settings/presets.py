"""Named bundles of settings. A setting that the user gives wins over its preset."""

from typing import Any

PAPER_EPISODES = 10_000  # in each of the paper's scores

# Many environments and one pass over each short rollout. The large weight of the value loss matters most: it is the
# value that teaches a small network what is dangerous.
_ONE_PASS = {
    "total_envs": 512,
    "num_steps": 32,
    "num_minibatches": 16,
    "ppo_epochs": 1,
    "learning_rate": 1e-3,
    "clip_schedule": "constant",
    "gae_lambda": 0.85,
    "reward_scale": 0.1,
    "value_coeff": 12.0,
    "save_interval": 200,
}

# The same on a quarter of each rollout, played on every core.
_SAMPLED = _ONE_PASS | {"num_minibatches": 8, "sample_share": 0.25, "env_groups": 0, "optimizer": "muon"}

# Memory learns from whole sequences. A higher learning rate, or a lower lambda, can collapse the policy.
_MAZE = _SAMPLED | {
    "game_type": "maze",
    "use_gated_memory": 1,
    "sample_share": 1.0,
    "learning_rate": 2e-3,
    "gamma": 0.98,
    "gae_lambda": 0.9,
    "value_coeff": 4.0,
    "entropy_coeff": 0.015,
    "final_entropy_coeff": 0.004,
}

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "architecture": "mosaic",
        "total_envs": 32,
        "num_steps": 64,
        "num_minibatches": 8,
        "ppo_epochs": 2,
        "gamma": 0.99,
        "total_timesteps": 768_000,
        "save_interval": 50,
    },
    # The defaults are the paper's; it ran 32 environments on each of 8 ranks.
    "paper": {"total_envs": 256},
    "procgen-easy": {
        "game_type": "procgen",
        "distribution_mode": "easy",
        "num_levels": 200,
        "total_envs": 64,
        "lr_schedule": "constant",
        "clip_schedule": "constant",
        "normalize_reward": 1,
        "total_timesteps": 25_000_000,
    },
    "symbolic-v2": _SAMPLED
    | {
        "observation": "centred",
        "architecture": "mlp-v2",
        "learning_rate": 2e-3,
        "final_entropy_coeff": 0.002,
        "total_timesteps": 24_000_000,
    },
    "laptop-v2": _SAMPLED
    | {
        "architecture": "glance-v2",
        "entropy_coeff": 0.02,
        "final_entropy_coeff": 0.004,
        "total_timesteps": 48_000_000,
    },
    "maze": _MAZE | {"observation": "centred", "architecture": "nearby", "total_timesteps": 18_000_000},
    "maze-pixels": _MAZE | {"architecture": "thumbnail", "total_timesteps": 18_000_000},
    # Most episodes end in a death, so gamma has to make the coins of the next few hundred steps count.
    "platform": _SAMPLED
    | {
        "game_type": "platform",
        "observation": "centred",
        "architecture": "mlp-v2",
        "total_envs": 1024,
        "learning_rate": 2e-3,
        "gamma": 0.997,
        "gae_lambda": 0.9,
        "reward_scale": 0.25,
        "value_coeff": 8.0,
        "entropy_coeff": 0.02,
        "final_entropy_coeff": 0.005,
        "total_timesteps": 160_000_000,
    },
    "symbolic": _ONE_PASS | {"observation": "symbolic", "architecture": "mlp", "total_timesteps": 6_000_000},
    "laptop": _ONE_PASS | {"architecture": "glance", "total_timesteps": 10_000_000},
}


SUPERSEDED_PRESETS = ("symbolic", "laptop")
