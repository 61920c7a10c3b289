"""Stored settings, with the defaults of their release where those have changed since."""

from typing import Any

_EARLIER_CONSTANTS = {"plr": "temperature=0.1", "sfl": "size=128"}  # from before --sampler-options


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """So that such a run resumes as it began, and is not pooled with today's."""
    constants = _EARLIER_CONSTANTS.get(str(stored.get("level_sampler")))
    return {"sampler_options": constants} | stored if constants else stored
