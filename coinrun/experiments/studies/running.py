"""Running a study's cells: in turn in this process and its ranks, or side by side in processes of their own."""

import collections
import contextlib
import dataclasses
import functools
import sys
import textwrap
import time
import traceback
from collections.abc import Collection, Iterator, Sequence

from coinrun.cluster.communicator import Communicator
from coinrun.cluster.gpus import share_of_gpus
from coinrun.cluster.interruption import Interruption
from coinrun.errors import CoinRunError, SettingsError, TrainingError
from coinrun.experiments.conditions import DIGESTS
from coinrun.experiments.studies import costs
from coinrun.experiments.studies.cell_run import own_checkpoint, run_cell
from coinrun.experiments.studies.cells import Cell
from coinrun.experiments.studies.grid import Study, Task, require_one_version
from coinrun.experiments.studies.own_trainer import require_local
from coinrun.experiments.studies.testing import require_testable
from coinrun.experiments.studies.workers import Worker
from coinrun.nets.backend import loaded_backend, require_installed, usual_backend
from coinrun.settings.catalogue import CURRICULA
from coinrun.settings.settings import NO_METHOD, Settings, training_options
from coinrun.training.launch import dry_run
from coinrun.training.plan import make_plan

_PATIENCE_SECONDS = 0.2


@dataclasses.dataclass(frozen=True)
class Job:
    """One call of the command, which ends when its cells are done, one is stopped or its time is up."""

    study: Study
    settings: Settings
    comm: Communicator
    began: float = dataclasses.field(default_factory=time.monotonic)

    def run(self, asked: Sequence[Task], jobs: int | None) -> None:
        """Runs those that are not done."""
        if self.comm.size > 1 and (jobs or 1) > 1:
            raise SettingsError("under mpiexec all processes train each run together, so --jobs must be 1")
        finished = self.comm.on_root(self.study.finished_cells)
        tasks = [task for task in asked if task.name not in finished]
        if self.comm.size > 1 and self.study.trainers:
            raise SettingsError("a trainer of your own runs in one process: leave out mpiexec, and give --jobs")
        backends = {_framework(task) for task in tasks}
        if self.comm.size > 1 and len(backends) > 1:
            raise SettingsError(
                "a process can load only one back end, so under mpiexec run the cells of each --backend separately, "
                "with --index"
            )
        if self.comm.size == 1 and tasks:
            jobs = min(jobs or costs.likely_jobs(tasks, self.comm), len(tasks))
        in_workers = (jobs or 1) > 1 or len(backends) > 1
        self._require_workable(asked, finished, in_workers)
        self._say(self._overview(len(finished)))
        if not tasks:
            return
        failures = self._side_by_side(tasks, jobs or 1) if in_workers else self._in_turn(tasks)
        if failures:
            listed = ", ".join(f"cell {index} ({cause})" for index, cause in sorted(failures.items()))
            raise TrainingError(f"{listed} failed: the lines above that begin with its number say why")

    def _in_turn(self, tasks: list[Task]) -> dict[int, str]:
        """Returns the failures. A cell that fails does not stop the others, which may have a night's work ahead."""
        failures = {}
        for place, task in enumerate(tasks):
            self._forecast(len(tasks) - place, jobs=1)
            try:
                if not (timed := self._begin(task)) or not run_cell(self.study, timed):
                    break
            except Exception as error:
                # One rank may have failed alone, and the others would wait for it.
                if len(tasks) == 1 or self.comm.size > 1 or isinstance(error, BrokenPipeError):
                    raise
                cause = f"error: {error}" if isinstance(error, CoinRunError) else traceback.format_exc()
                print(textwrap.indent(cause.rstrip(), f"[{task.index}] "), file=sys.stderr, flush=True)
                failures[task.index] = type(error).__name__
        return failures

    def _side_by_side(self, tasks: list[Task], jobs: int) -> dict[int, str]:
        waiting, failures = collections.deque(tasks), {}
        running: dict[int, Worker] = {}  # by slot, which decides its share of the GPUs
        self._forecast(len(tasks), jobs)
        with Interruption(None) as interruption, contextlib.ExitStack() as leaving:
            leaving.callback(_stop_all, running.values())
            while (waiting or running) and not interruption.is_wanted():
                for slot in sorted(set(range(jobs)) - running.keys()):
                    if waiting and (task := self._begin(waiting.popleft(), threads=self._cores(jobs))):
                        call = functools.partial(run_cell, self.study.for_a_worker(task), task)
                        running[slot] = Worker(task.index, call, share_of_gpus(slot, jobs), self._cores(jobs))
                    else:
                        waiting.clear()
                time.sleep(_PATIENCE_SECONDS)
                for worker in [running.pop(slot) for slot in list(running) if running[slot].has_ended()]:
                    if status := worker.wait():
                        failures[worker.number] = f"exit status {status}"
                    elif self.study.tasks[worker.number].name not in self.study.finished_cells():
                        waiting.clear()  # it ran out of time, or of updates
                    elif waiting:
                        self._forecast(len(waiting) + len(running), jobs)
        if interruption.signal:
            sys.exit(128 + interruption.signal)
        return failures

    def _require_workable(self, asked: Sequence[Task], finished: dict[str, Cell], in_workers: bool) -> None:
        """So that a mistake in the last variant does not wait for the first to train."""
        tasks = [task for task in asked if task.name not in finished]
        # Results that are all there must still be those of the code as it is now.
        edited = [task for task in asked if task.name in finished and finished[task.name].condition.keys() & DIGESTS]
        for task in {(task.variant.position, task.size): task for task in tasks}.values():
            with _named(task.variant.name):
                if task.has_own_trainer:
                    require_local(task.settings)
                    training_options(task.settings)  # it refuses cutout where there are no pixels
                else:
                    make_plan(task.settings, self.comm.size)
                    require_installed(_framework(task))
            for test in self.study.tests:
                with _named(task.variant.name), _named(test.name and f"--test-on {test.name}"):
                    require_testable(task.settings, test.changes)
        scored = self.comm.on_root(self.study.scored_cells)
        self.comm.on_root(lambda: _require_own_agents(tasks, scored))
        conditions = [cell.condition for cell in scored.values()]
        conditions += [{"trainer": name, "trainer_digest": own.digest} for name, own in self.study.trainers.items()]
        ours = [task for task in (*tasks, *edited) if not task.has_own_trainer]
        for task in {task.variant.position: task for task in ours}.values():
            settings, backend = task.settings.replace(device="cpu") if in_workers else task.settings, _framework(task)
            has_code = settings.method != NO_METHOD or settings.network or settings.level_sampler in CURRICULA
            # A process has one back end, and a trainer's imports may have chosen it, as Stable-Baselines3's do.
            if has_code and backend == (loaded_backend() or _framework(ours[0])):
                with _named(task.variant.name):
                    digests = dry_run(settings.replace(backend=backend), self.comm)
                conditions.append({"method": settings.method, "network": settings.network} | digests)
        self.comm.on_root(lambda: require_one_version(conditions, self.settings.allow_code_change))

    def _begin(self, task: Task, **changes: float) -> Task | None:
        """Announces the task, and gives it what is left of the job's time. None if that is up."""
        if limit := self.settings.max_minutes:
            changes["max_minutes"] = self.comm.broadcast(round(limit - (time.monotonic() - self.began) / 60, 3))
            if changes["max_minutes"] <= 0:
                return None
        levels = f"{task.size:,} levels" if task.size else "unbounded levels"
        self._say(f"cell {task.index}: " + ", ".join(filter(None, [task.variant.name, levels, f"seed {task.seed}"])))
        return dataclasses.replace(task, variant_settings=task.variant_settings.replace(**changes))

    def _cores(self, jobs: int) -> int:
        """That one cell has, over all ranks."""
        return self.comm.size * (self.settings.threads or max(self.comm.cores // jobs, 1))

    def _overview(self, done: int) -> str:
        study = self.study
        axes = {"variant": study.variants, "size": study.sizes, "seed": study.seeds}
        factors = " x ".join(_counted(len(values), noun) for noun, values in axes.items())
        return f"{_counted(len(study.tasks), 'cell')} ({factors}), {done:,} done"

    def _forecast(self, waiting: int, jobs: int) -> None:
        finished = self.comm.on_root(self.study.finished_cells).values()
        self._say(
            f"{waiting:,} to run, {jobs} at a time: {costs.likely_time(waiting, finished, jobs, self._cores(jobs))}"
        )

    def _say(self, text: str) -> None:
        if self.comm.is_root:
            print(text, flush=True)


def _framework(task: Task) -> str:
    """Cells that differ in it do not share a process."""
    return "the trainer's own" if task.has_own_trainer else task.variant_settings.backend or usual_backend()


def _stop_all(workers: Collection[Worker]) -> None:
    for worker in workers:
        worker.stop()
    for worker in workers:
        worker.wait()


def _require_own_agents(tasks: Sequence[Task], scored: dict[str, Cell]) -> None:
    for task in tasks:
        own_checkpoint(task, scored.get(task.name))


@contextlib.contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{name}: {error}" if name else str(error)) from None


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
