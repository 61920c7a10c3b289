"""From the keys that a person holds to an action."""

from collections.abc import Sequence


def action_for(held: set[str], names: Sequence[str]) -> int:
    """The action, among a game's `names`, of the keys that are held."""
    sideways = {1: ["right"], -1: ["left"], 0: []}[("right" in held) - ("left" in held)]
    if "up" in held:
        return names.index("-".join([*sideways, "jump" if "jump" in names else "up"]))
    if "down" in held:
        both = "-".join([*sideways, "down"])
        return names.index(both if both in names else "down")
    return names.index(sideways[0] if sideways else "wait")
