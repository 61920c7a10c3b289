"""The cells that a study asks for, and which of them are done."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Collection, Mapping, Sequence

from coinrun.errors import SettingsError, warn
from coinrun.experiments.conditions import Condition, differing_keys, planned_condition, spell_out, without_size
from coinrun.experiments.studies.cells import Cell, cell_name, read_cells
from coinrun.experiments.studies.own_trainer import OwnTrainer
from coinrun.experiments.studies.variants import Variant
from coinrun.settings.code_digest import is_known
from coinrun.settings.settings import OUR_TRAINER, Settings

_SET_THE_BATCH = {"num_envs", "total_envs", "num_steps", "test", "trainer"}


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
    def has_own_trainer(self) -> bool:
        return self.variant_settings.trainer != OUR_TRAINER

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
    tests: Sequence[Variant]  # the usual one, which has no changes, and then those of --test-on
    trainers: Mapping[str, OwnTrainer] = dataclasses.field(default_factory=dict)  # by name

    @functools.cached_property
    def tasks(self) -> list[Task]:
        """Seed by seed, so that a study that is cut short has something of every variant."""
        grid = itertools.product(self.seeds, self.sizes, self.variants)
        return [Task(index, *variant, size, seed) for index, (seed, size, variant) in enumerate(grid)]

    def for_a_worker(self, task: Task) -> "Study":
        """Without the other trainers, whose imports the task's process does not need and may clash with."""
        needed = {name: trainer for name, trainer in self.trainers.items() if name == task.variant_settings.trainer}
        return dataclasses.replace(self, trainers=needed)

    def scored_cells(self) -> dict[str, Cell]:
        """Its own cells in the folder, by name. They may lack some of its tests, or its number of episodes."""
        stored = read_cells(self.folder)
        self.require_no_other_study(list(stored.values()))
        return {
            task.name: dataclasses.replace(stored[task.name], variant=task.variant)
            for task in self.tasks
            if task.name in stored
        }

    def finished_cells(self) -> dict[str, Cell]:
        """With its own episodes and tests alone, and under the names that those and the variants have now."""
        cells = self.scored_cells().items()
        return {name: cell.narrowed(self.episodes, self.tests) for name, cell in cells if not self.missing_tests(cell)}

    def missing_tests(self, cell: Cell) -> list[Variant]:
        return [test for test in self.tests if self.episodes not in cell.episodes_of(test)]

    def require_no_other_study(self, cells: Collection[Cell]) -> None:
        for variant, settings in self.variants:
            asked = without_size(planned_condition(settings))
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
    if "level_sampler" in varied:  # an earlier release's constants are in no variant
        varied.add("sampler_options")
    if "game_type" in varied:
        varied.add("art")
    return [key for key in differing_keys(conditions) if key not in varied]


def require_one_version(conditions: Collection[Condition], may_differ: bool) -> None:
    """Of each method, trunk or trainer of the user's own. Older cells have no digest, or one that is unknown."""
    for what in ("method", "network", "trainer"):
        versions = collections.defaultdict(set)
        for condition in (each for each in conditions if what in each):
            versions[condition[what]].add(condition.get(f"{what}_digest"))
        for name, digests in versions.items():
            known = set(filter(is_known, digests))
            if len(known) > 1 and not may_differ:
                raise SettingsError(
                    f"the code of {name} has changed within this study, so its runs are not seeds of one experiment: "
                    "give another --run-id, or --allow-code-change to average them anyway"
                )
            if len(digests) > 1:
                may = "may " * (known != digests)
                warn(f"this study's cells {may}come from different versions of the code of {name}")
