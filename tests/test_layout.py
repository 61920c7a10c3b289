"""Imports run one way: commands and classic adapters -> learn, view -> runs, env."""

import ast

import pytest

from tests.commands import ROOT

MAY_IMPORT = {
    "env": {"env", "errors"},
    "runs": {"runs", "env", "errors"},
    "view": {"view", "runs", "env", "errors"},
    "data": {"data", "runs", "env", "errors"},
}
CLASSIC = {"config", "setup_utils", "main_utils", "coinrunenv", "wrappers", "policies", "ppo2", "random_agent"}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from ([*name.split("."), "the package"][1] for name in names if name.split(".")[0] == "coinrun")


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_what_lies_below_it(layer):
    found = {(path.name, part) for path in (ROOT / "coinrun" / layer).rglob("*.py") for part in imported_parts(path)}
    assert found
    assert {(name, part) for name, part in found if part not in MAY_IMPORT[layer]} == set()


def test_no_command_imports_a_classic_adapter():
    commands = [path for path in (ROOT / "coinrun").glob("*.py") if path.stem not in CLASSIC]
    assert {part for path in commands for part in imported_parts(path)} & CLASSIC == set()
