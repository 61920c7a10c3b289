"""The cells that a study asks for, and which of them are done."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

from coinrun.env.art.folders import load_art
from coinrun.errors import SettingsError
from coinrun.experiments.cells import Cell, cell_name, read_cells
from coinrun.experiments.conditions import Condition, differing_keys, planned_condition, spell_out, without_size
from coinrun.experiments.variants import Variant
from coinrun.settings.settings import Settings
from coinrun.storage.restoring import recorded_args, recorded_art

_SET_THE_BATCH = {"num_envs", "total_envs", "num_steps", "test"}


@dataclasses.dataclass(frozen=True)
class Task:
    """A cell that is asked for."""

    index: int
    variant: Variant
    variant_settings: Settings
    size: int
    seed: int

    @property
    def name(self) -> str:
        return cell_name(self.variant, self.size, self.seed)

    @property
    def run_id(self) -> str:
        return f"{self.variant_settings.run_id}_{self.name}"

    @property
    def settings(self) -> Settings:
        return self.variant_settings.replace(run_id=self.run_id, num_levels=self.size, seed=self.seed, resume=True)


@dataclasses.dataclass(frozen=True)
class Study:
    variants: Sequence[tuple[Variant, Settings]]
    sizes: Sequence[int]
    seeds: range
    episodes: int
    folder: str

    @functools.cached_property
    def tasks(self) -> list[Task]:
        """Seed by seed, so that a study that is cut short has something of every variant."""
        grid = itertools.product(self.seeds, self.sizes, self.variants)
        return [Task(index, *variant, size, seed) for index, (seed, size, variant) in enumerate(grid)]

    def finished_cells(self) -> dict[str, Cell]:
        """Its own cells in the folder, by name, under the names that their variants have now."""
        stored = read_cells(self.folder)
        self._require_no_other_study(list(stored.values()))
        return {
            task.name: dataclasses.replace(stored[task.name], variant=task.variant)
            for task in self.tasks
            if task.name in stored and stored[task.name].episodes == self.episodes
        }

    def _require_no_other_study(self, cells: list[Cell]) -> None:
        for variant, settings in self.variants:
            asked = without_size(planned_condition(recorded_args(settings), recorded_art(load_art(settings.art))))
            for cell in cells:
                held = {key: cell.condition[key] for key in asked}
                if keys := unexplained_keys((variant, asked), (cell.variant, held)):
                    raise SettingsError(
                        f"{self.folder} holds a study with {spell_out(held, keys)}, not {spell_out(asked, keys)}: "
                        "give this one another --run-id"
                    )


def unexplained_keys(*two: tuple[Variant, Condition]) -> list[str]:
    """Where two conditions differ though their variants do not. In one study, nowhere."""
    variants, conditions = zip(*two, strict=True)
    one, other = (variant.changes for variant in variants)
    varied = (one.keys() ^ other.keys()) | set(differing_keys([one, other]))
    if varied & _SET_THE_BATCH:
        varied.add("batch")
    return [key for key in differing_keys(conditions) if key not in varied]
