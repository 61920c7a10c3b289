"""What a job starts from: nothing, another run's weights, or its own run's checkpoint."""

import dataclasses
import functools
import secrets
from typing import Any

from coinrun.agents.ancestry import ancestry_of, ancestry_of_child
from coinrun.cluster.communicator import Communicator
from coinrun.errors import CheckpointError
from coinrun.settings.settings import Settings, save_folder
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder, find_checkpoint
from coinrun.storage.restoring import (
    recorded_args,
    recorded_art,
    require_trunk,
    restored_settings,
    resumed_settings,
    shown_art,
)
from coinrun.training.hooks import Hooks
from coinrun.training.provenance import code_names, provenance, require_same_code, resumed_constants


@dataclasses.dataclass(frozen=True)
class Start:
    settings: Settings  # complete, with a seed
    art: dict[str, str]
    checkpoint: Checkpoint | None  # holds the first weights
    resumes: bool
    provenance: dict[str, str]

    @property
    def args(self) -> dict[str, Any]:
        return recorded_args(self.settings)

    @property
    def ancestry(self) -> list[dict[str, Any] | None]:
        if not self.checkpoint:
            return []
        return (ancestry_of if self.resumes else ancestry_of_child)(self.checkpoint)

    @functools.cached_property
    def labels(self) -> Checkpoint:
        """What each of the run's checkpoints says of it, without any weights."""
        return Checkpoint(self.args, [], art=self.art, provenance=self.provenance, ancestry=self.ancestry)

    @property
    def progress(self) -> dict[str, Any] | None:
        return self.checkpoint.progress if self.checkpoint and self.resumes else None

    def own_progress(self, comm: Communicator) -> dict[str, Any] | None:
        """This rank's part, unless the number of ranks has changed."""
        ranks = (self.progress or {}).get("ranks", ())
        return ranks[comm.rank] if len(ranks) == comm.size else None

    @property
    def step(self) -> int:
        return self.checkpoint.step if self.checkpoint and self.resumes else 0

    @property
    def datapoints(self) -> list[list[float]]:
        return self.checkpoint.datapoints if self.checkpoint and self.resumes else []

    @property
    def is_finished(self) -> bool:
        return self.step >= self.settings.total_timesteps


def find_start(settings: Settings, hooks: Hooks, folder: RunFolder) -> Start:
    checkpoint, resumes = None, settings.resume and folder.exists()
    if resumes:
        checkpoint = folder.load()
        if checkpoint.progress is None and (
            not checkpoint.version or checkpoint.step < checkpoint.args["total_timesteps"]
        ):
            raise CheckpointError(
                f"{checkpoint.source} holds an agent but no run in progress, so --resume cannot continue it; "
                "--restore-id starts a new run from its weights"
            )
        require_same_code(checkpoint, code_names(settings, hooks))
        if hooks.method is None:
            settings = resumed_settings(settings, checkpoint)
        else:
            options = resumed_constants(hooks.method, checkpoint, settings)
            settings = resumed_settings(settings.replace(method_options=None), checkpoint).replace(
                method_options=options
            )
    elif settings.restore_id:
        checkpoint = find_checkpoint(settings.restore_id, save_folder(settings))
        settings = restored_settings(settings, checkpoint)
        require_trunk(checkpoint, bool(settings.network))
    if settings.seed is None:
        settings = settings.replace(seed=secrets.randbits(31))
    earlier = (checkpoint and checkpoint.provenance) or {}
    made = provenance(code_names(settings, hooks))
    inherited = ("command", "batch", "teaching", "parent", "variant") if resumes else ("teaching",)
    made |= {key: earlier[key] for key in inherited if key in earlier}
    if checkpoint and not resumes:
        made["parent"] = checkpoint.digest
    if hooks.variant:
        made["variant"] = hooks.variant
    return Start(settings, recorded_art(shown_art(settings)), checkpoint, resumes, made)
