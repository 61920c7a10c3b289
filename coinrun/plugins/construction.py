"""A method from the settings that name it, and the reverse. Its constants are its constructor's arguments."""

import inspect
from typing import Any

import numpy as np

from coinrun.errors import SettingsError
from coinrun.plugins.method import Method
from coinrun.settings.catalogue import METHODS
from coinrun.settings.constants import PLAIN, constructed, parse_options, spell_options
from coinrun.settings.settings import NO_METHOD, Settings
from coinrun.settings.user_code import import_named, name_of, same_name


def make_method(name: str, constants: str | None) -> Method:
    """From --method and --method-options. Its module may import Keras, so a back end must be open."""
    kind = import_named("--method", METHODS.get(name, name))
    if not isinstance(kind, type) or not issubclass(kind, Method):
        raise SettingsError(f"--method {name} must be a subclass of coinrun.Method")
    return constructed(kind, name, "--method-options", constants)


def naming(settings: Settings, method: Method) -> Settings:
    """The settings, with the name and the constants of a method that was passed as an object."""
    name = next((short for short, path in METHODS.items() if path == name_of(method)), name_of(method))
    if settings.method != NO_METHOD and not same_name(settings.method, name):
        raise SettingsError(f"the settings name the method {settings.method}, and train was given {name}: give one")
    if difference := other_constant(method, parse_options(settings.method_options)):
        raise SettingsError(f"method_options has {difference} that train was given: set it in only one place")
    return settings.replace(method=name, method_options=spell_options(plain_constants(method)))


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
