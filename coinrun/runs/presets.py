"""Named bundles of settings. A setting that the user gives wins over its preset."""

from typing import Any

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
}
