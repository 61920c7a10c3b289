"""A study from its request to its figure: the cells are run, or chosen among those stored, and then compared."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from coinrun import files
from coinrun.cluster.communicator import Communicator, join
from coinrun.errors import SettingsError
from coinrun.experiments.conditions import planned_condition, spell_out
from coinrun.experiments.estimates import METRICS, Metric
from coinrun.experiments.output.study import publish_study
from coinrun.experiments.output.tables import plain_records, seed_records
from coinrun.experiments.studies.cell_run import add_missing_curves
from coinrun.experiments.studies.cells import Cell, read_cells
from coinrun.experiments.studies.comparison import study_rows
from coinrun.experiments.studies.grid import Study, require_one_version
from coinrun.experiments.studies.request import StudyRequest, check_idle_flags
from coinrun.experiments.studies.running import Job
from coinrun.files.replacing import FigureFiles
from coinrun.settings.presets import PRESETS


def conduct(request: StudyRequest, study: Study, publishes: bool) -> list[dict[str, Any]]:
    """Returns the rows of the CSV, on the first rank and once all cells are done."""
    comm, out = join(), FigureFiles(request.out or files.join(study.folder, "study.png"), with_seeds=True)
    comm.on_root(lambda: check_idle_flags(request, study))
    if publishes:
        comm.on_root(out.require_free)
    cells = comm.on_root(lambda: _stored_cells(study, request)) if request.draw else _run(study, request, comm)
    if not cells or not comm.is_root:
        return []
    require_one_version([cell.condition for cell in cells], request.settings.allow_code_change)
    metric = METRICS.get(request.metric) or Metric.of_scalar(request.metric)
    rows = study_rows(cells, metric, study.tests)
    if request.no_curves:
        rows = [dataclasses.replace(row, curves={}) for row in rows]
    if publishes:
        print(publish_study(rows, metric, cells[0].scorings[0].episodes, out, request))
    return (seed_records if request.per_seed else plain_records)(rows, metric)


def _run(study: Study, request: StudyRequest, comm: Communicator) -> list[Cell]:
    """Returns the cells, once all are done."""
    tasks, index = study.tasks, request.index
    if index is not None and not 0 <= index < len(tasks):
        raise SettingsError(f"--index must be from 0 to {len(tasks) - 1}, not {index}")
    if out := request.out:
        comm.on_root(lambda: files.require_writable(out))
    Job(study, request.settings, comm).run(tasks if index is None else [tasks[index]], request.jobs)
    comm.on_root(lambda: add_missing_curves(study))
    cells = list(comm.on_root(study.finished_cells).values())
    if len(cells) == len(tasks):
        return cells
    if comm.is_root:
        again = "the same command" if index is None else "the same command without --index"
        print(f"{len(cells)} of {len(tasks)} cells are done; {again} runs the rest")
    return []


def _stored_cells(study: Study, request: StudyRequest) -> list[Cell]:
    """All that the folder holds, but for what the flags leave out."""
    cells = list(read_cells(study.folder).values())
    if not cells:
        raise SettingsError(f"{study.folder} holds no results of a study; --results names their folder")
    first_seed = study.seeds.start
    cells = [cell for cell in cells if cell.seed >= first_seed and (not request.seeds or cell.seed in study.seeds)]
    cells = [cell for cell in cells if not request.sizes or cell.size in study.sizes]
    cells = [cell for cell in cells if _episodes([cell], study, request)]
    if not cells:
        raise SettingsError(f"{study.folder} holds no results with those --sizes, --seeds, --episodes and --test-on")
    named = request.given.keys() | PRESETS.get(request.given.get("preset", ""), {}).keys()
    asked = planned_condition(request.settings)
    for keyword in sorted(asked.keys() & named - {"num_levels", "test_distribution"}):
        if all(cell.condition[keyword] != asked[keyword] and keyword not in cell.variant.changes for cell in cells):
            raise SettingsError(f"{study.folder} holds no results with {spell_out(asked, [keyword])}")
    if request.vary or request.variant:
        cells = _of_the_variants(cells, study)
    if not (counts := _episodes(cells, study, request)):
        listed = ", ".join(map(str, sorted(set().union(*(_episodes([cell], study, request) for cell in cells)))))
        raise SettingsError(f"these cells were scored on different numbers of episodes ({listed}): give --episodes")
    return [cell.narrowed(max(counts), study.tests if request.test_on else None) for cell in cells]


def _episodes(cells: Sequence[Cell], study: Study, request: StudyRequest) -> set[int]:
    """The numbers of episodes at which each of the cells has each of the study's tests."""
    counts = set.intersection(*(cell.episodes_of(test) for cell in cells for test in study.tests))
    return counts & {request.episodes} if request.episodes else counts


def _of_the_variants(cells: Sequence[Cell], study: Study) -> list[Cell]:
    chosen = []
    for variant, _ in study.variants:
        own = [dataclasses.replace(cell, variant=variant) for cell in cells if cell.variant.prefix == variant.prefix]
        if not own:
            raise SettingsError(f"{study.folder} holds no results of {variant.name!r} with this command's other flags")
        chosen += own
    return chosen
