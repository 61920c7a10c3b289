"""The levels that an agent learnt from before a warm start. None stands for levels that are not known."""

from typing import Any

import numpy as np

from coinrun.env.levels.written import packed, unpacked, written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import CheckpointError
from coinrun.settings.catalogue import CURRICULA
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
    if settings.levels:
        own["levels"] = np.array(settings.levels, np.int64)
    if written := written_among(settings.levels):
        own["written_levels"] = np.frombuffer(packed(written), np.uint8)
    has_unknown_levels = bool(own_sampler(parent)) or edits_levels(parent)
    return [*ancestry_of(parent), own, *[None] * has_unknown_levels]


def own_sampler(checkpoint: Checkpoint) -> str | None:
    """The name of a user's sampler, which chose levels that the settings do not name."""
    name = (checkpoint.provenance or {}).get("sampler")
    return None if name in CURRICULA.values() else name


def edits_levels(checkpoint: Checkpoint) -> bool:
    """Whether its curriculum made more levels out of those that the settings name."""
    given_as_object = (checkpoint.provenance or {}).get("sampler") == CURRICULA["accel"]
    return given_as_object or checkpoint.args.get("level_sampler") == "accel"


def earlier_levels(checkpoint: Checkpoint) -> list[EnvOptions | None]:
    try:
        return list(dict.fromkeys(_options(dict(entry)) if entry else None for entry in ancestry_of(checkpoint)))
    except (TypeError, ValueError) as error:
        raise CheckpointError(
            f"{checkpoint.source} has an invalid ancestry (its record of the runs that it was warm-started from): "
            f"{error}"
        ) from None


def _options(entry: dict[str, Any]) -> EnvOptions:
    if "written_levels" in entry:
        written: dict[int, int] = {each: each for each in unpacked(np.asarray(entry.pop("written_levels")).tobytes())}
        entry["levels"] = [written.get(each, each) for each in np.asarray(entry["levels"]).tolist()]
    return env_options(Settings(**entry))
