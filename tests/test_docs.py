import os
import re
import shlex
import sys
from pathlib import Path

import pytest

import coinrun
from coinrun.settings.settings import FLAGS, spelling
from docs import reference
from tests import commands
from tests.marks import long

PAGES = [commands.ROOT / "README.md", *sorted((commands.ROOT / "docs").glob("*.md"))]
GUIDES = [page for page in PAGES if page != reference.PATH]
FIRST_READ = ("README", "first-experiment", "inspecting", "levels")
SHORT_RUN = ["--num-steps", "1", "--ppo-epochs", "1", "--total-timesteps", "1", "--time-limit", "20"]
CUT_SHORT = {
    "train_agent": SHORT_RUN,
    "study": [*SHORT_RUN, "--episodes", "2"],
    "enjoy": ["--episodes", "2"],
    "collect": ["--episodes", "2"],
}
# Loading TensorFlow takes longer than most examples do, so they share a process. One that fails does not stop the rest.
EACH_IN_ITS_FOLDER = """
import os, pathlib, runpy, traceback

for program in sorted(pathlib.Path.cwd().glob("*/example.py")):
    os.chdir(program.parent)
    try:
        runpy.run_path(str(program), run_name="__main__")
        print("passed", program.parent.name)
    except Exception:
        traceback.print_exc()
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def shell_commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    found = [(line, re.search(r"\bcoinrun[. ](\S+)", line)) for line in lines]
    return [[*shlex.split(line, comments=True), *CUT_SHORT.get(name[1], [])] for line, name in found if name]


def reference_entries():
    """The text under each heading of a group or a name, with that of the name's members."""
    _, *parts = re.split(r"^###? (.*)\n", reference.page(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


PROGRAMS = {
    f"{page.name}-{number}": block for page in GUIDES for number, block in enumerate(blocks(page, "python"), 1)
} | {path.name: path.read_text() for path in sorted((commands.ROOT / "examples").glob("*.py"))}


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_snippet_or_example_runs(name, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAMS[name])
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    assert "Traceback" not in commands.run("program", cwd=tmp_path, TMPDIR=str(tmp_path), **offline).stderr


@pytest.mark.slow
def test_the_references_examples_run(tmp_path):
    examples = {f"example_{number:02}": block for number, block in enumerate(blocks(reference.PATH, "python"))}
    for name, example in examples.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "example.py").write_text(example)
    done = commands.run_line([sys.executable, "-c", EACH_IN_ITS_FOLDER], cwd=tmp_path, TMPDIR=str(tmp_path))
    assert "Traceback" not in done.stderr, done.stderr
    assert re.findall(r"^passed (\w+)$", done.stdout, re.MULTILINE) == list(examples) != []


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page if page.stem in FIRST_READ else long(page) for page in filter(shell_commands, PAGES)],
    ids=lambda page: page.name,
)
def test_a_pages_commands_run_in_order(page, tmp_path):
    lines = shell_commands(page)
    if any("myrun" in line for line in lines):
        commands.train(tmp_path / "saved_models", "--run-id", "myrun", *SHORT_RUN)
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for line in lines:
        assert commands.run_line(line, cwd=tmp_path, PATH=programs, TMPDIR=str(tmp_path)).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_their_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], name


def test_the_reference_is_current():
    assert reference.PATH.read_text() == reference.page(), "run python docs/reference.py"


def test_every_public_name_has_its_heading_and_an_example():
    entries = reference_entries()
    errors = [name for name in coinrun.__all__ if name.endswith(("Error", "Warning"))]
    assert [name for name in errors if f"\n| `{name}` |" not in entries["Errors"]] == []
    names = {*coinrun.__all__, *reference.PUBLISHED, "Errors"} - set(errors)
    assert {name for name in names if "```python" not in entries.get(name, "")} == set()


def test_every_flag_is_in_the_manual():
    mentioned = {flag for page in GUIDES for flag in re.findall(r"--[a-z0-9-]+", page.read_text())}
    assert set(map(spelling, FLAGS)) - mentioned == set()
