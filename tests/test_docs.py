import re

import pytest

from coinrun.runs.settings import FLAGS, spelling
from tests import commands

PAGES = [commands.ROOT / "README.md", *sorted((commands.ROOT / "docs").glob("*.md"))]
PROGRAMS = {
    f"{page.name}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL), 1)
} | {path.name: path.read_text() for path in sorted((commands.ROOT / "examples").glob("*.py"))}


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_snippet_or_example_runs(name, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAMS[name])
    assert "Traceback" not in commands.run("program", cwd=tmp_path, TMPDIR=str(tmp_path)).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_flag_is_in_the_manual():
    mentioned = {flag for page in PAGES for flag in re.findall(r"--[a-z0-9-]+", page.read_text())}
    assert set(map(spelling, FLAGS)) - mentioned == set()
