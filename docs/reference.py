"""Writes docs/reference.md from the Google-style docstrings of the public names: python docs/reference.py"""

import ast
import functools
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import coinrun
from coinrun.data.dataset import Dataset
from coinrun.data.trajectories import RecordedEpisode
from coinrun.plugins.curriculum import Attempt
from coinrun.settings.catalogue import CURRICULA, METHODS
from coinrun.settings.settings import DEFAULTS, FLAGS

PUBLISHED = {path.partition(":")[2]: path.partition(":")[0] for path in (METHODS | CURRICULA).values()}  # -> module
RETURNED = {kind.__name__: kind for kind in (Attempt, Dataset, RecordedEpisode)}  # users get these, but import none
SECTIONS = {
    "Environments": "VectorEnv Env Ending Looks make_sb3_env make init_args_and_threads",
    "Levels": "Level generate_level solve skills LevelSampler Episode LevelPool OrderedLevels Curriculum Coach Attempt",
    "Training": "train Settings Update run_study TrainerRun impala",
    "Methods": "Method Minibatch Rollout Trainer",
    "Published methods and curricula": " ".join(PUBLISHED),
    "Agents and scores": "Agent pretrained load_agent evaluate Evaluation attribute",
    "Datasets": "record_dataset load_dataset Dataset RecordedEpisode",
}
INTRODUCTION = """\
# Reference

This page describes CoinRun's Python interface. `python docs/reference.py` generates it from the docstrings, so `help()`
shows the same text. The examples run as they are, and those that train are far too short to learn anything.

These terms are used throughout:

- A **level seed** is the integer from which a level is generated. A **written level** is a `Level` object or a `.level`
  file instead. A **level set** is the collection of levels that episodes are drawn from.
- A **slot** is the index of one game in a vector environment.
- The **trunk** is the part of the network that turns an observation into features for the policy and value heads.
- An **update** is one rollout together with the learning from it.
- A **rank** is one process of a run under `mpiexec`. Without MPI there is only rank 0.
"""
PATH = Path(__file__).with_suffix(".md")
WIDTH = 120


def wrapped(text: str, indent: str = "") -> str:
    """One paragraph, in which the name of a page becomes a link."""
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", " ".join(text.split()))
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def parameters(function: Any) -> list[str]:
    """Without `self` and the annotations, which an editor shows."""
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    text = re.sub(r"<([\w.]+): [^>]+>", r"\1", str(inspect.Signature(plain)))  # an enum as it is typed
    return text[1:-1].replace("'", '"').split(", ")


def signature(name: str, arguments: list[str]) -> str:
    call = f"{name}({', '.join(arguments)})"
    return f"```text\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"


def described(docstring: str | None) -> Iterator[str]:
    """The paragraphs and sections of a docstring, as blocks of Markdown."""
    parts = re.split(r"^(Args|Attributes|Returns|Example):\n", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    yield from map(wrapped, parts[0].strip().split("\n\n"))
    for title, indented in zip(parts[1::2], parts[2::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if title == "Example":
            yield from ["**Example**", f"```python\n{body}\n```"]
        elif title == "Returns":
            yield wrapped(f"**Returns:** {body}")
        else:
            items = (item.split(": ", 1) for item in re.split(r"\n(?=\S)", body))
            yield "**Arguments**" if title == "Args" else "**Attributes**"
            yield "\n".join(wrapped(f"- `{name}`: {text}", "  ") for name, text in items)


def members(kind: type) -> Iterator[str]:
    """A hook that is overridden without a docstring is described under its base class."""
    for name in vars(kind):
        member = getattr(kind, name, None)
        is_property = isinstance(member, property | functools.cached_property)
        if not name.startswith("_") and (is_property or inspect.isroutine(member)) and member.__doc__:
            yield f"#### {kind.__name__}.{name}"
            if not is_property:
                yield signature(name, parameters(member))
            yield from described(member.__doc__)


def keywords_of_settings() -> Iterator[str]:
    yield "#### Keywords of Settings"
    yield "These are the defaults without a preset. A description names another keyword by its flag."
    for group in dict.fromkeys(flag.group for flag in FLAGS.values()):
        rows = [f"| {group} | default | meaning |", "| --- | --- | --- |"]
        for keyword, flag in FLAGS.items():
            if flag.group == group:
                choices = ", ".join(f"`{choice}`" for choice in flag.offered if flag.kind is str)
                meaning = re.sub(r"--[\w-]+|\$\w+", r"`\g<0>`", flag.help) + f". Choices: {choices}" * bool(choices)
                default = repr(DEFAULTS[keyword]).replace("'", '"')
                rows.append(f"| `{keyword}` | `{default}` | {meaning} |")
        yield "\n".join(rows)


def published(name: str) -> Iterator[str]:
    """From its source, since importing it would load Keras and so fix the back end."""
    source = Path(coinrun.__file__).parents[1].joinpath(*PUBLISHED[name].split(".")).with_suffix(".py").read_text()
    (kind,) = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef) and node.name == name)
    fields = [node for node in kind.body if isinstance(node, ast.AnnAssign)]
    constants = [re.sub(r": \w+ = ", "=", ast.get_source_segment(source, field) or "") for field in fields]
    yield signature(f"{PUBLISHED[name]}.{name}", constants)
    yield from described(ast.get_docstring(kind))


def entry(name: str) -> Iterator[str]:
    named = RETURNED.get(name) or getattr(coinrun, name)
    if inspect.isfunction(named) or "Args:" in (named.__doc__ or ""):  # users construct no other class
        yield signature(f"coinrun.{name}", ["**keywords"] if name == "Settings" else parameters(named))
    yield from described(named.__doc__)
    if inspect.isclass(named):
        yield from members(named)
    if name == "Settings":
        yield from keywords_of_settings()


def errors() -> Iterator[str]:
    rows = ["| name | subclass of | meaning |", "| --- | --- | --- |"]
    for name in sorted(coinrun.__all__, key=lambda name: (name != "CoinRunError", name.endswith("Warning"))):
        if name.endswith(("Error", "Warning")):
            error = getattr(coinrun, name)
            bases = ", ".join(f"`{base.__name__}`" for base in error.__bases__)
            rows.append(f"| `{name}` | {bases} | {error.__doc__.splitlines()[0]} |")
    _, *example = described(coinrun.CoinRunError.__doc__)
    yield from ["\n".join(rows), *example]


def page() -> str:
    rows = ["| group | names |", "| --- | --- |"]
    for title, names in (SECTIONS | {"Errors": ""}).items():
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names.split()) or "Exceptions and warnings"
        rows.append(f"| [{title}](#{title.lower().replace(' ', '-')}) | {links} |")
    blocks = [INTRODUCTION.strip(), "\n".join(rows)]
    for title, names in SECTIONS.items():
        blocks.append(f"## {title}")
        for name in names.split():
            blocks += [f"### {name}", *(published(name) if name in PUBLISHED else entry(name))]
    return "\n\n".join([*blocks, "## Errors", *errors()]) + "\n"


if __name__ == "__main__":
    PATH.write_text(page())
