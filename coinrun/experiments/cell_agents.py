"""Whether the agent under a cell's run id is the cell's own. A run id is only a name, which anyone may train under."""

from coinrun.errors import CheckpointError
from coinrun.experiments.cells import Cell
from coinrun.experiments.conditions import condition_of, differing_keys, planned_condition, spell_out, without_digests
from coinrun.experiments.grid import Task
from coinrun.experiments.scoring import CellScorer
from coinrun.settings.settings import save_folder
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder

_FIGURES = ("solved", "mean_score", "mean_length")


def own_checkpoint(task: Task, cell: Cell | None) -> Checkpoint | None:
    """None if training has yet to begin. A cell that has scores needs the very agent that got them."""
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


def require_same_scores(task: Task, cell: Cell, scorer: CellScorer) -> None:
    """A cell of an older format has no digest, so the agent must prove itself by playing the cell's episodes again."""
    stored, again = cell.scorings[0].scores, scorer.train() | scorer.test()
    if any(stored[split].get(key) != again[split][key] for split in ("train", "test") for key in _FIGURES):
        raise _cannot_add(task, f"the run {task.run_id} does not repeat them")


def _cannot_add(task: Task, cause: str) -> CheckpointError:
    return CheckpointError(
        f"more scores in {task.name}.json need the agent that got the earlier ones, and {cause}: "
        "put it back, or move that file away to make the cell anew"
    )
