"""The result of one cell of a study, as a small JSON file from which the figure can be drawn again."""

import dataclasses
import json
import math
import re
import sys
from collections.abc import Sequence
from typing import Any

from coinrun import files
from coinrun.env.observations import OBSERVATIONS
from coinrun.errors import StorageError
from coinrun.experiments.conditions import Condition, completed
from coinrun.experiments.studies.testing import stored_test
from coinrun.experiments.studies.variants import Variant

# 1 had no variant and no cost, 2 no other tests, 3 no agent and only one number of episodes, and 4 no curves.
FORMAT = 5
EXTRA_SHARES = ("solved_new_layouts", "seen_layouts", "reached_goal")  # a summary may lack them, or hold null


@dataclasses.dataclass(frozen=True)
class Scoring:
    """An agent's scores under one test, at one number of episodes."""

    test: Variant  # the usual test has no changes
    scores: dict[str, dict[str, Any]]  # test, blind and, if it exists there, train; as in the summary of `enjoy --json`
    blind_policy: str = "mixes right and right-jump at random"  # as it did in every game, in formats 1 to 3

    @property
    def episodes(self) -> int:
        return self.scores["test"]["episodes"]


@dataclasses.dataclass(frozen=True)
class Cell:
    """One agent, and all of its scores."""

    condition: Condition
    seed: int
    step: int
    scorings: list[Scoring]
    variant: Variant = dataclasses.field(default_factory=Variant)
    core_seconds: float | None = None  # what it cost, if one job ran all of it
    agent: str | None = None  # its checkpoint's digest
    curves: dict[str, list[list[float]]] | None = None  # the steps and the values of each scalar that it logged

    @property
    def name(self) -> str:
        return cell_name(self.variant, self.size, self.seed)

    @property
    def size(self) -> int:
        return self.condition["num_levels"]

    def episodes_of(self, test: Variant) -> set[int]:
        prefix = stored_test(test).prefix
        return {scoring.episodes for scoring in self.scorings if scoring.test.prefix == prefix}

    def narrowed(self, episodes: int, tests: Sequence[Variant] | None) -> "Cell":
        """With its scores at that number of episodes alone and, if given, of those tests, under their present names."""
        kept = {scoring.test.prefix: scoring for scoring in self.scorings if scoring.episodes == episodes}
        if tests is not None:
            kept = {test.prefix: dataclasses.replace(kept[test.prefix], test=test) for test in map(stored_test, tests)}
        return dataclasses.replace(self, scorings=list(kept.values()))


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
        contents = json.loads(data)
        if (version := contents.pop("format")) not in range(1, FORMAT + 1):
            raise StorageError(f"{url} has format {version}, and this release reads up to {FORMAT}")
        contents["condition"] = completed(contents["condition"])
        contents["variant"] = Variant(**contents.get("variant", {}))
        scorings = contents["scorings"] if version >= 4 else _older_scorings(contents)
        contents["scorings"] = [Scoring(**scoring | {"test": Variant(**scoring["test"])}) for scoring in scorings]
        cell = Cell(**contents)
        _check(cell)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StorageError(f"{url} is damaged ({cause}): delete it, and the study scores that cell again") from error
    return cell


def _older_scorings(contents: dict[str, Any]) -> list[dict[str, Any]]:
    others = contents.pop("other_tests", {}).values()
    usual = {"test": {}, "scores": contents.pop("scores")}
    return [usual, *({"test": other["variant"], "scores": other["scores"]} for other in others)]


def _check(cell: Cell) -> None:
    counts = {"num_levels": cell.size, "seed": cell.seed, "step": cell.step}
    for name, count in counts.items():
        _require_number(name, count, kinds=(int,))
    for scoring in cell.scorings:
        _check_scoring(scoring)
    if not cell.episodes_of(Variant()):
        raise ValueError("it lacks the usual test")
    if cell.core_seconds is not None:
        _require_number("core_seconds", cell.core_seconds)
    _check_variant(cell.variant)
    for name, (steps, values) in (cell.curves or {}).items():
        if not len(steps) == len(values) > 0 or sorted(steps) != steps or not all(map(math.isfinite, steps + values)):
            raise ValueError(f"its curve of {name} needs a number for each of its steps, in order")
    if not isinstance(cell.condition["art"], str) or cell.condition["observation"] not in OBSERVATIONS:
        raise ValueError("its art or its observation has no known name")


def _check_scoring(scoring: Scoring) -> None:
    _check_variant(scoring.test)
    has_train = "train" in scoring.scores or not scoring.test.changes
    for split in ("train", "test", "blind") if has_train else ("test", "blind"):
        summary = scoring.scores[split]
        for end in summary.get("solved_interval", ()):
            _require_number(f"{split} solved_interval", end, most=1)
        _require_number(f"{split} episodes", summary["episodes"], least=1, kinds=(int,))
        _require_number(f"{split} mean_score", summary["mean_score"])
        for key in ("solved", *(key for key in EXTRA_SHARES if summary.get(key) is not None)):
            _require_number(f"{split} {key}", summary[key], most=1)


def _check_variant(variant: Variant) -> None:
    _require_number("position", variant.position, kinds=(int,))
    if not isinstance(variant.name, str) or not isinstance(variant.changes, dict):
        raise ValueError("its variant needs a name and a table of changes")


def _require_number(
    name: str, value: Any, least: int = 0, most: int = sys.maxsize, kinds: tuple[type, ...] = (int, float)
) -> None:
    if type(value) not in kinds or not least <= value <= most:  # NaN fails any comparison
        raise ValueError(f"{name} cannot be {value!r:.40}")
