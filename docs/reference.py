"""Writes docs/reference.md from the docstrings of the public names: python docs/reference.py"""

import functools
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import coinrun

SECTIONS = {
    "Environments": "VectorEnv Env Ending Looks make_sb3_env make init_args_and_threads",
    "Levels": "Level generate_level solve skills LevelSampler Episode LevelPool OrderedLevels Curriculum Coach",
    "Training": "Settings train Update run_study TrainerRun impala",
    "Methods": "Method Minibatch Rollout Trainer",
    "Agents and scores": "Agent pretrained load_agent evaluate Evaluation attribute",
    "Datasets": "record_dataset load_dataset",
}
PATH = Path(__file__).with_suffix(".md")


def signature(function: Any) -> str:
    """Without `self` and the annotations, which an editor shows."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"<([\w.]+): [^>]+>", r"\1", str(inspect.Signature(parameters)))  # an enum as it is typed


def prose(documented: Any) -> str:
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", " ".join(documented.__doc__.split()))


def members(cls: type) -> Iterator[str]:
    for name in vars(cls):
        member = getattr(cls, name, None)
        is_property = isinstance(member, property | functools.cached_property)
        if not name.startswith("_") and (is_property or inspect.isroutine(member)) and member.__doc__:
            yield f"- `{name}{'' if is_property else signature(member)}`: {prose(member)}"


def entry(name: str) -> Iterator[str]:
    named = getattr(coinrun, name)
    is_made_by_users = name in ("VectorEnv", "Env", "Looks", "LevelPool", "OrderedLevels")
    yield ""
    yield f"**`{name}{signature(named) if is_made_by_users or inspect.isfunction(named) else ''}`** {prose(named)}"
    if inspect.isclass(named) and (lines := list(members(named))):
        yield from ["", *lines]


def page() -> str:
    lines = ["# Reference", "", "The names in `coinrun`. `python docs/reference.py` writes this from their docstrings."]
    for title, names in SECTIONS.items():
        lines += ["", f"## {title}", *(line for name in names.split() for line in entry(name))]
    lines += ["", "## Errors", ""]
    for name in coinrun.__all__:
        if name.endswith(("Error", "Warning")):
            error = getattr(coinrun, name)
            lines.append(f"- `{name}({', '.join(base.__name__ for base in error.__bases__)})`: {prose(error)}")
    wrapper = textwrap.TextWrapper(120, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines)) + "\n"


if __name__ == "__main__":
    PATH.write_text(page())
