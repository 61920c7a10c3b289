"""Training and scoring one cell. Anyone may train under its run id, so the agent found there must prove its own."""

import contextlib
import dataclasses
import sys
import time

from coinrun.cluster.communicator import join
from coinrun.errors import CheckpointError, SettingsError, StorageError
from coinrun.experiments.conditions import (
    blind_policy,
    condition_of,
    differing_keys,
    planned_condition,
    spell_out,
    without_digests,
)
from coinrun.experiments.runs import logged_metrics
from coinrun.experiments.studies import own_trainer
from coinrun.experiments.studies.cell_curves import Curves, condensed
from coinrun.experiments.studies.cell_scores import CellScorer
from coinrun.experiments.studies.cells import Cell, Scoring, write_cell
from coinrun.experiments.studies.grid import Study, Task
from coinrun.experiments.studies.testing import stored_test, untrained
from coinrun.settings.settings import save_folder
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder
from coinrun.training.hooks import Hooks
from coinrun.training.launch import launch

_FIGURES = ("solved", "mean_score", "mean_length")


def run_cell(study: Study, task: Task) -> bool:
    """Whether it got to its end."""
    began, comm = time.monotonic(), join()
    cores = task.settings.threads or comm.cores
    with contextlib.ExitStack() as stack:
        if task.has_own_trainer:
            stack.enter_context(own_trainer.claimed(task.settings))
        cell = comm.on_root(study.scored_cells).get(task.name)
        checkpoint = comm.on_root(lambda: own_checkpoint(task, cell))
        trained = _by_a_function(study, task, cores) if task.has_own_trainer else _by_ppo(study, task, cell, checkpoint)
        if not trained:
            return False
        cell, scorer = trained
        for test in study.missing_tests(cell):
            scores = scorer.train(**test.changes) | scorer.test(**test.changes)
            cell.scorings.append(Scoring(stored_test(test), scores, blind_policy(cell.condition, test.changes)))
        if checkpoint is None:
            cell = dataclasses.replace(cell, core_seconds=round((time.monotonic() - began) * comm.size * cores, 1))
        comm.on_root(lambda: write_cell(study.folder, cell))
    if comm.is_root:
        usual = cell.narrowed(study.episodes, study.tests).scorings[0].scores
        print(task.run_id, "solves", ", ".join(f"{split} {usual[split]['solved']:.1%}" for split in usual), flush=True)
    return True


def _by_ppo(
    study: Study, task: Task, cell: Cell | None, checkpoint: Checkpoint | None
) -> tuple[Cell, CellScorer] | None:
    settings, comm = task.settings, join()
    if not (cell and checkpoint):  # else it lacks only some scores, and must not be trained again
        checkpoint, _, signal = launch(settings, Hooks(variant=task.variant.name))
        if signal:
            sys.exit(128 + signal)
    if checkpoint.step < settings.total_timesteps:
        return None
    if cell and not cell.agent:
        _require_same_scores(task, cell, CellScorer(settings, checkpoint, cell.scorings[0].episodes, comm))
    cell = cell or Cell(condition_of(checkpoint), task.seed, checkpoint.step, [], task.variant)
    curves = cell.curves or comm.on_root(lambda: _logged_curves(task, checkpoint))
    scorer = CellScorer(settings, checkpoint, study.episodes, comm)
    return dataclasses.replace(cell, agent=checkpoint.digest, curves=curves), scorer


def _by_a_function(study: Study, task: Task, threads: int) -> tuple[Cell, CellScorer]:
    trainer = study.trainers[task.settings.trainer]
    trainer.require_unedited()
    settings = task.settings.replace(frame_stack=1, use_black_white=0)  # which are parts of our networks
    policy, steps, metrics = own_trainer.train_with(trainer.function, settings, threads)
    condition = planned_condition(task.settings) | {"batch": None, "trainer_digest": trainer.digest}
    cell = Cell(condition, task.seed, steps, [], task.variant, curves=condensed(metrics))
    return cell, CellScorer(settings, untrained(settings), study.episodes, join(), policy)


def add_missing_curves(study: Study) -> None:
    """To the cells of formats 1 to 4 whose runs are still there."""
    cells = study.scored_cells()
    for task in study.tasks:
        if (cell := cells.get(task.name)) and cell.curves is None and cell.agent:
            with contextlib.suppress(CheckpointError, StorageError):
                checkpoint = own_checkpoint(task, cell)
                assert checkpoint
                write_cell(study.folder, dataclasses.replace(cell, curves=_logged_curves(task, checkpoint)))


def _logged_curves(task: Task, checkpoint: Checkpoint) -> Curves:
    url = RunFolder(save_folder(task.variant_settings), task.run_id).checkpoint_url
    return condensed(logged_metrics(dataclasses.replace(checkpoint, source=url)))


def own_checkpoint(task: Task, cell: Cell | None) -> Checkpoint | None:
    """None if training has yet to begin. A cell that has scores needs the very agent that got them."""
    if task.has_own_trainer:
        if cell:
            raise SettingsError(
                f"{task.name}.json lacks scores for this --test-on or --episodes, and a study cannot keep your "
                "trainer's policy to score it later: to train it again, give another --run-id or move that file away"
            )
        return None
    folder = RunFolder(save_folder(task.variant_settings), task.run_id)
    if not folder.exists():
        if cell:
            raise _cannot_add(task, f"{folder.checkpoint_url} is gone")
        return None
    checkpoint = folder.load()
    held = without_digests(condition_of(checkpoint)) | {"seed": checkpoint.args.get("seed")}
    asked = planned_condition(task.settings) | {"seed": task.seed, "batch": held["batch"]}
    if keys := differing_keys([held, asked]):
        raise CheckpointError(
            f"{checkpoint.source} is not this study's run: it has {spell_out(held, keys)}, not "
            f"{spell_out(asked, keys)}. Move it away, or give the study another --run-id"
        )
    if cell and (checkpoint.step != cell.step or cell.agent not in (None, checkpoint.digest)):
        raise _cannot_add(task, f"{checkpoint.source} now holds another")
    return checkpoint


def _require_same_scores(task: Task, cell: Cell, scorer: CellScorer) -> None:
    """A cell of an older format has no digest, so the agent must prove itself by playing the cell's episodes again."""
    stored, again = cell.scorings[0].scores, scorer.train() | scorer.test()
    if any(stored[split].get(key) != again[split][key] for split in ("train", "test") for key in _FIGURES):
        raise _cannot_add(task, f"the run {task.run_id} does not repeat them")


def _cannot_add(task: Task, cause: str) -> CheckpointError:
    return CheckpointError(
        f"adding scores to {task.name}.json needs the agent that got the earlier ones, but {cause}: put it back, or "
        "move that file away to redo the cell"
    )
