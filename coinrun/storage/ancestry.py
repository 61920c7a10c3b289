"""The levels that an agent learnt from before a warm start. None stands for levels that are not known."""

from typing import Any

import numpy as np

from coinrun.env.options import EnvOptions
from coinrun.errors import CheckpointError
from coinrun.settings.settings import FLAGS, LEVEL_SET, Settings, env_options
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.restoring import trained_settings

_KEYWORDS = (*LEVEL_SET, *(keyword for keyword, flag in FLAGS.items() if flag.decides == "levels"))


def ancestry_of(checkpoint: Checkpoint) -> list[dict[str, Any] | None]:
    """Oldest first. An older file says only whether it was a warm start."""
    if checkpoint.ancestry is None:
        return [None] if checkpoint.args.get("restore_id") else []
    return checkpoint.ancestry


def ancestry_of_child(parent: Checkpoint) -> list[dict[str, Any] | None]:
    settings = trained_settings(parent)
    own = {keyword: getattr(settings, keyword) for keyword in _KEYWORDS}
    own["levels"] = settings.levels and np.array(settings.levels, np.uint32)
    return [*ancestry_of(parent), None if "sampler" in (parent.provenance or {}) else own]


def earlier_levels(checkpoint: Checkpoint) -> list[EnvOptions | None]:
    try:
        return list(dict.fromkeys(entry and env_options(Settings(**entry)) for entry in ancestry_of(checkpoint)))  # type: ignore[misc]
    except (TypeError, ValueError) as error:
        raise CheckpointError(f"{checkpoint.source} holds an ancestry that cannot be: {error}") from None


def trained_seeds(checkpoint: Checkpoint) -> np.ndarray | None:
    """Those of every finite level set that is known, the agent's own included."""
    known = filter(None, [*earlier_levels(checkpoint), env_options(trained_settings(checkpoint))])
    finite = [options.level_set.seeds for options in known if options.level_set.seeds is not None]
    return np.concatenate(finite) if finite else None
