"""What a job starts from: nothing, another run's weights, or its own run's checkpoint."""

import dataclasses
import secrets
from typing import Any

from coinrun.env.art import load_art
from coinrun.errors import CheckpointError
from coinrun.ppo.hooks import require_trunk
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.folder import RunFolder, find_checkpoint
from coinrun.runs.restoring import Warn, recorded_args, recorded_art, restored_settings, resumed_settings
from coinrun.runs.settings import Settings, save_folder


@dataclasses.dataclass(frozen=True)
class Start:
    settings: Settings  # complete, with a seed
    art: dict[str, str]
    checkpoint: Checkpoint | None  # holds the first weights
    resumes: bool

    @property
    def args(self) -> dict[str, Any]:
        return recorded_args(self.settings)

    @property
    def progress(self) -> dict[str, Any] | None:
        return self.checkpoint.progress if self.checkpoint and self.resumes else None

    @property
    def step(self) -> int:
        return self.checkpoint.step if self.checkpoint and self.resumes else 0

    @property
    def datapoints(self) -> list[list[float]]:
        return self.checkpoint.datapoints if self.checkpoint and self.resumes else []

    @property
    def is_finished(self) -> bool:
        return self.step >= self.settings.total_timesteps


def find_start(settings: Settings, folder: RunFolder, warn: Warn) -> Start:
    checkpoint, resumes = None, settings.resume and folder.exists()
    if resumes:
        checkpoint = folder.load(warn)
        if checkpoint.progress is None and (
            not checkpoint.version or checkpoint.step < checkpoint.args["total_timesteps"]
        ):
            raise CheckpointError(
                f"{checkpoint.source} holds an agent but no run in progress, so --resume cannot continue it; "
                "--restore-id starts a new run from its weights"
            )
        settings = resumed_settings(settings, checkpoint, warn)
    elif settings.restore_id:
        checkpoint = find_checkpoint(settings.restore_id, save_folder(settings), warn)
        settings = restored_settings(settings, checkpoint, warn)
    if checkpoint:
        require_trunk(checkpoint, bool(settings.network))
    if settings.seed is None:
        settings = dataclasses.replace(settings, seed=secrets.randbits(31))
    return Start(settings, recorded_art(load_art(settings.art)), checkpoint, resumes)
