"""Running a user's own program."""

import textwrap
from pathlib import Path

from tests import commands


def run_program(text, *flags, **options):
    Path("program.py").write_text(textwrap.dedent(text))
    return commands.run("program", *flags, **options)
