"""The result of one cell of a study, as a small JSON file from which the figure can be drawn again."""

import dataclasses
import json
import re
import sys
from typing import Any

from coinrun.env.json_text import parse_json
from coinrun.errors import StorageError
from coinrun.experiments.conditions import Condition, completed
from coinrun.experiments.variants import Variant
from coinrun.storage import files

FORMAT = 3  # 1 had no variant and no cost, and 2 no other tests
SPLITS = ("train", "test", "blind")  # blind play is scored on the test levels
EXTRA_SHARES = ("solved_new_layouts", "seen_layouts", "reached_goal")  # a summary may lack them, or hold null


@dataclasses.dataclass(frozen=True)
class OtherTest:
    """An agent's score under one --test-on."""

    variant: Variant
    scores: dict[str, dict[str, Any]]  # test and blind


@dataclasses.dataclass(frozen=True)
class Cell:
    condition: Condition
    seed: int
    step: int
    scores: dict[str, dict[str, Any]]  # of each split, as in the summary of `enjoy --json`
    variant: Variant = dataclasses.field(default_factory=Variant)
    core_seconds: float | None = None  # what it cost, if one job ran all of it
    other_tests: dict[str, OtherTest] = dataclasses.field(default_factory=dict)  # by their variant's prefix

    @property
    def name(self) -> str:
        return cell_name(self.variant, self.size, self.seed)

    @property
    def size(self) -> int:
        return self.condition["num_levels"]

    @property
    def episodes(self) -> int:
        return self.scores["test"]["episodes"]


def cell_name(variant: Variant, size: int, seed: int) -> str:
    return f"{variant.prefix}levels{size}_seed{seed}"


def write_cell(folder: str, cell: Cell) -> None:
    contents = json.dumps({"format": FORMAT} | dataclasses.asdict(cell), indent=1) + "\n"
    files.write(files.join(folder, f"{cell.name}.json"), contents.encode())


def read_cells(folder: str) -> dict[str, Cell]:
    """Every result in the folder, by name."""
    ours = re.compile(r"([^.].*_[0-9a-f]{8}_)?levels[0-9]+_seed[0-9]+\.json")
    cells = (_read_cell(files.join(folder, name)) for name in files.list_names(folder) if ours.fullmatch(name))
    return {cell.name: cell for cell in cells}


def _read_cell(url: str) -> Cell:
    data = files.read(url)
    try:
        contents = parse_json(data)
        if (version := contents.pop("format")) not in (1, 2, FORMAT):
            raise StorageError(f"{url} has format {version}, and this release reads up to {FORMAT}")
        contents["condition"] = completed(contents["condition"])
        contents["variant"] = Variant(**contents.get("variant", {}))
        contents["other_tests"] = {
            prefix: OtherTest(Variant(**test["variant"]), test["scores"])
            for prefix, test in contents.get("other_tests", {}).items()
        }
        cell = Cell(**contents)
        _check(cell)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StorageError(f"{url} is damaged ({cause}): delete it, and the study scores that cell again") from error
    return cell


def _check(cell: Cell) -> None:
    counts = {"num_levels": cell.size, "seed": cell.seed, "step": cell.step}
    for name, count in counts.items():
        _require_number(name, count, kinds=(int,))
    summaries = [(split, cell.scores[split]) for split in SPLITS]
    summaries += [(split, test.scores[split]) for test in cell.other_tests.values() for split in SPLITS[1:]]
    for split, summary in summaries:
        for end in summary.get("solved_interval", ()):
            _require_number(f"{split} solved_interval", end, most=1)
        _require_number(f"{split} episodes", summary["episodes"], least=1, kinds=(int,))
        _require_number(f"{split} mean_score", summary["mean_score"])
        for key in ("solved", *(key for key in EXTRA_SHARES if summary.get(key) is not None)):
            _require_number(f"{split} {key}", summary[key], most=1)
    if cell.core_seconds is not None:
        _require_number("core_seconds", cell.core_seconds)
    for variant in (cell.variant, *(test.variant for test in cell.other_tests.values())):
        _require_number("position", variant.position, kinds=(int,))
        if not isinstance(variant.name, str) or not isinstance(variant.changes, dict):
            raise ValueError("its variant needs a name and a table of changes")
    if not isinstance(cell.condition["art"], str):
        raise ValueError("its art has no name")


def _require_number(
    name: str, value: Any, least: int = 0, most: int = sys.maxsize, kinds: tuple[type, ...] = (int, float)
) -> None:
    if type(value) not in kinds or not least <= value <= most:  # NaN fails any comparison
        raise ValueError(f"{name} cannot be {value!r:.40}")
