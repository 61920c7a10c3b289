"""Imports run one way, from the commands and adapters down to the engine."""

import ast

import pytest

import coinrun
from tests.commands import ROOT

# A package may import those of the rows below its own.
ORDER = [
    {"commands"},
    {"experiments", "inspector"},
    {"training"},
    {"evaluation", "ppo"},
    {"agents"},
    {"plugins"},
    {"nets", "view", "data"},
    {"cluster"},
    {"storage"},
    {"settings"},
    {"files"},
    {"env"},
    {"errors"},
]
MAY_IMPORT = {layer: {layer}.union(*ORDER[row + 1 :]) for row, layers in enumerate(ORDER[:-1]) for layer in layers}
MAY_IMPORT["inspector"] -= {"training", "ppo"}
MAY_IMPORT["methods"] = {"the package"}
CLASSIC = {
    "config",
    "setup_utils",
    "main_utils",
    "coinrunenv",
    "wrappers",
    "policies",
    "ppo2",
    "random_agent",
    "procgen",
}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.partition(".")[2] or "the package" for name in names if name.split(".")[0] == "coinrun")


def is_within(name, parts):
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


@pytest.mark.parametrize("layer", sorted(MAY_IMPORT))
def test_a_layer_imports_only_what_lies_below_it(layer):
    found = {(path.name, part) for path in (ROOT / "coinrun" / layer).rglob("*.py") for part in imported_parts(path)}
    assert found
    assert {(name, part) for name, part in found if not is_within(part, MAY_IMPORT[layer])} == set()


def test_every_package_has_a_place_in_the_order():
    assert {path.parent.name for path in (ROOT / "coinrun").glob("*/__init__.py")} == set(MAY_IMPORT)


def test_methods_and_recipes_use_only_public_names():
    for path in [*(ROOT / "coinrun" / "methods").glob("*.py"), *(ROOT / "recipes").glob("*.py")]:
        assert set(imported_parts(path)) <= {"the package"}
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute):
                owner = getattr(node.value, "id", None)
                assert owner != "coinrun" or node.attr in coinrun.__all__
                assert owner == "self" or not node.attr.startswith("_"), f"{path} reads {node.attr}"


def test_any_other_module_at_the_top_only_runs_its_command():
    for path in (ROOT / "coinrun").glob("*.py"):
        if path.stem not in {"__init__", "__main__", "errors", *CLASSIC}:
            assert not path.stem.startswith("_")
            assert {type(node) for node in ast.parse(path.read_text()).body} == {ast.Expr, ast.ImportFrom, ast.If}
            assert all(is_within(part, ["commands"]) for part in imported_parts(path))
