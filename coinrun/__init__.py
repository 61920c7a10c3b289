"""CoinRun, the benchmark of generalisation in reinforcement learning. Importing it registers its environments."""

import importlib
from typing import Any

import gymnasium

from coinrun import errors
from coinrun.env.game_table import GAME_TABLE as _GAME_TABLE
from coinrun.errors import (
    ActionError,
    ArtError,
    CheckpointError,
    ClosedError,
    CoinRunError,
    CoinRunWarning,
    SettingsError,
    StateError,
    StorageError,
    TrainingError,
)

# Each is imported on first use, so that the environments never load the learner.
_MODULE_OF = {
    "Agent": "coinrun.agents.agent",
    "Evaluation": "coinrun.evaluation.results",
    "Method": "coinrun.plugins.method",
    "Minibatch": "coinrun.plugins.method",
    "Rollout": "coinrun.plugins.rollout",
    "TrainerRun": "coinrun.experiments.trainers.run",
    "Trainer": "coinrun.plugins.trainer",
    "attribute": "coinrun.agents.attribution",
    "evaluate": "coinrun.evaluation.evaluate",
    "impala": "coinrun.nets.builders",
    "Settings": "coinrun.settings.settings",
    "Update": "coinrun.training.hooks",
    "load_agent": "coinrun.agents.loading",
    "pretrained": "coinrun.agents.loading",
    "run_study": "coinrun.commands.study",
    "train": "coinrun.training.launch",
    "Ending": "coinrun.env.episodes",
    "Env": "coinrun.env.single",
    "Episode": "coinrun.env.episodes",
    "Level": "coinrun.env.levels.level",
    "LevelPool": "coinrun.env.levels.samplers",
    "LevelSampler": "coinrun.env.levels.samplers",
    "Looks": "coinrun.env.art.looks",
    "OrderedLevels": "coinrun.env.levels.samplers",
    "VectorEnv": "coinrun.env.vector",
    "generate_level": "coinrun.env.levels.generation",
    "skills": "coinrun.env.levels.skills",
    "Curriculum": "coinrun.plugins.curriculum",
    "Coach": "coinrun.plugins.curriculum",
    "solve": "coinrun.env.levels.generation",
    "init_args_and_threads": "coinrun.coinrunenv",
    "make": "coinrun.coinrunenv",
    "record_dataset": "coinrun.evaluation.collecting",
    "load_dataset": "coinrun.data.dataset",
    "make_sb3_env": "coinrun.env.compat.sb3",
}

__all__ = [
    "ActionError",
    "ArtError",
    "CheckpointError",
    "ClosedError",
    "CoinRunError",
    "CoinRunWarning",
    "SettingsError",
    "StateError",
    "StorageError",
    "TrainingError",
]
__all__ += list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'coinrun' has no attribute {name!r}")
    with errors.naming_what_to_install():
        return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


for _name, _game in _GAME_TABLE.items():
    gymnasium.register(
        _game.gymnasium_id,
        entry_point="coinrun.env.single:Env",
        vector_entry_point="coinrun.env.vector:VectorEnv",
        kwargs={"game": _name},
    )
