"""The result of one cell of a study, as a small JSON file from which the figure can be drawn again."""

import dataclasses
import json
import re
from typing import Any

from coinrun.errors import StorageError
from coinrun.runs import storage
from coinrun.runs.conditions import Condition

FORMAT = 1
SPLITS = ("train", "test", "blind")  # blind play is scored on the test levels


@dataclasses.dataclass(frozen=True)
class Cell:
    condition: Condition
    seed: int
    step: int
    scores: dict[str, dict[str, Any]]  # of each split, as in the summary of `enjoy --json`

    @property
    def size(self) -> int:
        return self.condition["num_levels"]

    @property
    def episodes(self) -> int:
        return self.scores["test"]["episodes"]


def cell_name(size: int, seed: int) -> str:
    return f"levels{size}_seed{seed}"


def write_cell(folder: str, cell: Cell) -> None:
    contents = json.dumps({"format": FORMAT} | dataclasses.asdict(cell), indent=1) + "\n"
    storage.write(storage.join(folder, f"{cell_name(cell.size, cell.seed)}.json"), contents.encode())


def read_cells(folder: str) -> dict[tuple[int, int], Cell]:
    """Every result in the folder, by size and seed."""
    names = [name for name in storage.list_names(folder) if re.fullmatch(r"levels[0-9]+_seed[0-9]+\.json", name)]
    cells = (_read_cell(storage.join(folder, name)) for name in names)
    return {(cell.size, cell.seed): cell for cell in cells}


def _read_cell(url: str) -> Cell:
    data = storage.read(url)
    try:
        contents = json.loads(data)
        if (version := contents.pop("format")) != FORMAT:
            raise StorageError(f"{url} has format {version}, and this release reads format {FORMAT}")
        cell = Cell(**contents)
        numbers = [cell.scores[split][key] for split in SPLITS for key in ("solved", "mean_score", "episodes")]
        if not all(isinstance(number, int | float) for number in (*numbers, cell.size, cell.seed, cell.step)):
            raise ValueError("text in place of a number")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StorageError(f"{url} is damaged ({error!r}): delete it, and the study scores that cell again") from error
    return cell
