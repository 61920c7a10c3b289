"""Checks on a user's subclass, whose hooks would otherwise be left uncalled without a word."""

import difflib

from coinrun.errors import SettingsError, warn


def overrides(owner: object, base: type, hook: str) -> bool:
    own = getattr(owner, hook)
    return getattr(own, "__func__", own) is not getattr(base, hook)


def warn_of_near_misses(subclass: type, base: type) -> None:
    unused = {_sorted_words(hook): hook for hook in _functions(base) if not overrides(subclass, base, hook)}
    for name in _functions(subclass):
        near = difflib.get_close_matches(_sorted_words(name), unused, 1, cutoff=0.7)
        if near and not hasattr(base, name):
            warn(
                f"{subclass.__name__}.{name} is not the name of a hook, so CoinRun never calls it; did you mean "
                f"{unused[near[0]]}?"
            )


def require_hooks(what: str, owner: object, base: type) -> None:
    name, hooks = type(owner).__name__, _functions(base)
    if not any(overrides(owner, base, hook) for hook in hooks):
        raise SettingsError(f"the {what} {name} would change nothing: it overrides none of {', '.join(hooks)}")
    if overrides(owner, base, "get_state") != overrides(owner, base, "set_state"):
        raise SettingsError(f"the {what} {name} needs both get_state and set_state, or its state is lost on resuming")


def _functions(kind: type) -> list[str]:
    return [name for name, value in vars(kind).items() if callable(value) and not name.startswith("_")]


def _sorted_words(name: str) -> str:
    return "_".join(sorted(name.split("_")))
