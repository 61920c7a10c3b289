"""The constants of a user's method, sampler or loss: the arguments of its constructor, where it keeps them."""

import inspect
from typing import Any

import numpy as np

from coinrun.plugins.method import Method
from coinrun.settings.method_options import PLAIN, parse_options, spell_options


def parameters_of(owner: object) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(type(owner)).parameters
    return {name: it for name, it in parameters.items() if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)}


def arguments_of(owner: object) -> dict[str, Any]:
    """Those that it keeps under their own names. A NumPy scalar becomes Python's."""
    kept = {name: each for name in parameters_of(owner) for each in (f"_{name}", name) if hasattr(owner, each)}
    values = {name: getattr(owner, attribute) for name, attribute in kept.items()}
    return {
        name: it.item() if isinstance(it, np.generic | np.ndarray) and not it.ndim else it
        for name, it in values.items()
    }


def changed_arguments(owner: object) -> dict[str, Any]:
    """Those that are not the defaults."""
    defaults = {name: parameter.default for name, parameter in parameters_of(owner).items()}
    return {
        name: value
        for name, value in arguments_of(owner).items()
        if (value != defaults[name] if isinstance(value, PLAIN) else value is not defaults[name])
    }


def plain_constants(method: Method) -> dict[str, Any]:
    return {name: value for name, value in changed_arguments(method).items() if isinstance(value, PLAIN)}


def other_constant(method: Method, options: dict[str, Any]) -> str:
    """The first of the options in which the method differs, in words."""
    own = parse_options(spell_options({k: v for k, v in arguments_of(method).items() if isinstance(v, PLAIN)}))
    others = [name for name, value in options.items() if own.get(name) != value]
    return f"{others[0]}={options[others[0]]}, not the {own.get(others[0])} of the method" if others else ""
