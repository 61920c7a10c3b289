"""Running a study's cells: in turn in this process and its ranks, or side by side in processes of their own."""

import collections
import dataclasses
import sys
import time
from collections.abc import Sequence

from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Interruption
from coinrun.errors import SettingsError, TrainingError
from coinrun.experiments import costs
from coinrun.experiments.cells import Cell, write_cell
from coinrun.experiments.conditions import settings_condition
from coinrun.experiments.grid import Study, Task
from coinrun.experiments.processes import Processes
from coinrun.experiments.scoring import score_cell
from coinrun.ppo.hooks import Hooks
from coinrun.settings.settings import Settings
from coinrun.training.launch import launch
from coinrun.training.plan import make_plan


@dataclasses.dataclass(frozen=True)
class Job:
    """One call of the command, which ends when its cells are done, one is stopped or its time is up."""

    study: Study
    settings: Settings
    comm: Communicator
    began: float = dataclasses.field(default_factory=time.monotonic)

    def run(self, asked: Sequence[Task], jobs: int | None, worker_command: Sequence[str]) -> None:
        """Runs those that are not done. `worker_command`, with --index, must run one in another process."""
        if self.comm.size > 1 and (jobs or 1) > 1:
            raise SettingsError("under mpiexec all ranks share each cell, so --jobs must be 1")
        finished = self.comm.on_root(self.study.finished_cells)
        tasks = [task for task in asked if task.name not in finished]
        self._require_workable(tasks)
        self._say(self._overview(len(finished)))
        if not tasks:
            return
        if self.comm.size == 1:
            jobs = min(jobs or costs.likely_jobs(tasks, self.comm), len(tasks))
        if jobs and jobs > 1:
            self._side_by_side(tasks, jobs, worker_command)
        else:
            self._in_turn(tasks)

    def run_cell(self, task: Task) -> bool:
        """Whether it got to its end."""
        began, settings = time.monotonic(), task.settings
        is_fresh = self.comm.on_root(lambda: costs.steps_done(task) == 0)
        if (minutes := self._minutes_left()) is not None:
            if minutes <= 0:
                return False
            settings = settings.replace(max_minutes=minutes)
        result = launch(settings, Hooks())
        if result.signal:
            sys.exit(128 + result.signal)
        checkpoint = result.checkpoint
        if checkpoint.step < settings.total_timesteps:
            return False
        scores = score_cell(settings, checkpoint, self.study.episodes, self.comm)
        cost = round((time.monotonic() - began) * self._cores(jobs=1), 1) if is_fresh else None
        cell = Cell(settings_condition(checkpoint), task.seed, checkpoint.step, scores, task.variant, cost)
        self.comm.on_root(lambda: write_cell(self.study.folder, cell))
        self._say(f"{task.run_id} solves " + ", ".join(f"{split} {scores[split]['solved']:.1%}" for split in scores))
        return True

    def _in_turn(self, tasks: list[Task]) -> None:
        for place, task in enumerate(tasks):
            self._forecast(tasks[place:], jobs=1)
            self._announce(task)
            if not self.run_cell(task):
                return

    def _side_by_side(self, tasks: list[Task], jobs: int, worker_command: Sequence[str]) -> None:
        """A cell that fails does not stop the others, which may have a night's work ahead."""
        waiting, left = collections.deque(tasks), {task.index: task for task in tasks}
        failures = {}
        self._forecast(tasks, jobs)
        with Interruption(None) as interruption, Processes(jobs) as processes:
            while (waiting or processes.running) and not interruption.is_wanted():
                if waiting and processes.running < jobs:
                    if (minutes := self._minutes_left()) is not None and minutes <= 0:
                        waiting.clear()
                        continue
                    task = waiting.popleft()
                    self._announce(task)
                    flags = ["--index", str(task.index), "--threads", str(self._cores(jobs))]
                    flags += ["--max-minutes", str(minutes)] if minutes else []
                    processes.start(task.index, [*worker_command, *flags])
                    continue
                for index, status in processes.ended().items():
                    task = left.pop(index)
                    if status:
                        failures[index] = status
                    elif task.name not in self.study.finished_cells():  # it ran out of time, or of updates
                        waiting.clear()
                    elif waiting:
                        self._forecast(list(left.values()), jobs)
        if interruption.signal:
            sys.exit(128 + interruption.signal)
        if failures:
            listed = ", ".join(f"cell {index} (exit status {status})" for index, status in sorted(failures.items()))
            raise TrainingError(f"{listed} failed: the lines above that begin with its number say why")

    def _require_workable(self, tasks: list[Task]) -> None:
        """So that a mistake in the last variant does not wait for the first to train."""
        for task in {(task.variant.position, task.size): task for task in tasks}.values():
            try:
                make_plan(task.settings, self.comm.size)
            except SettingsError as error:
                raise SettingsError(f"{task.variant.name}: {error}" if task.variant.name else str(error)) from None

    def _minutes_left(self) -> float | None:
        if not self.settings.max_minutes:
            return None
        return self.comm.broadcast(round(self.settings.max_minutes - (time.monotonic() - self.began) / 60, 3))

    def _cores(self, jobs: int) -> int:
        """That one cell has, over all ranks."""
        return self.comm.size * (self.settings.threads or max(self.comm.cores // jobs, 1))

    def _overview(self, done: int) -> str:
        study = self.study
        axes = {"variant": study.variants, "size": study.sizes, "seed": study.seeds}
        factors = " x ".join(_counted(len(values), noun) for noun, values in axes.items())
        return f"{_counted(len(study.tasks), 'cell')} ({factors}), {done:,} done"

    def _forecast(self, tasks: list[Task], jobs: int) -> None:
        finished = self.comm.on_root(self.study.finished_cells)
        if self.comm.is_root:
            likely = costs.likely_time(self.study, tasks, finished, jobs, self._cores(jobs))
            self._say(f"{len(tasks):,} to run, {jobs} at a time: {likely}")

    def _announce(self, task: Task) -> None:
        levels = f"{task.size:,} levels" if task.size else "unbounded levels"
        self._say(f"cell {task.index}: " + ", ".join(filter(None, [task.variant.name, levels, f"seed {task.seed}"])))

    def _say(self, text: str) -> None:
        if self.comm.is_root:
            print(text, flush=True)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
