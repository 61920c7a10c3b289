"""What the root writes of a run: logs, checkpoints and the status file."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from coinrun import files
from coinrun.env.levels.level_sets import plain_levels
from coinrun.errors import StorageError
from coinrun.ppo.ranks import RankPlan
from coinrun.settings.config_file import encode_config
from coinrun.settings.flags import Kept
from coinrun.settings.settings import FLAGS, Settings
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.folder import RunFolder
from coinrun.storage.logs import MetricsTable, TensorBoardWriter
from coinrun.training.provenance import python_only
from coinrun.training.start import Start
from coinrun.training.validation import Validation

if TYPE_CHECKING:
    from coinrun.training.display import Display

STATUS_FORMAT = 1
_CLASSIC_SNAPSHOTS = (32_000_000, 64_000_000)
_FLUSH_SECONDS = 5.0


class Recorder:
    def __init__(self, start: Start, plan: RankPlan, folder: RunFolder, display: "Display") -> None:
        settings = self._settings = start.settings
        self._plan, self._folder, self._display = plan, folder, display
        resume_step = start.step if start.resumes else None
        write_status(folder, settings, start.step)
        files.write(folder.config_url, _config(start))
        self._writers = [TensorBoardWriter(folder.log_url(rank), resume_step) for rank in range(len(plan.envs))]
        self._table = MetricsTable(folder.metrics_url, resume_step)
        self._logs: list[TensorBoardWriter | MetricsTable] = [*self._writers, self._table]
        self._flushed_at = -math.inf
        self.failure: StorageError | None = None  # of a log or an extra checkpoint; raised once the run is safe
        for writer in self._writers:
            writer.text(
                "settings",
                "\n".join(f"{key}: {value}" for key, value in (start.args | {"art": start.art["name"]}).items()),
            )

    def record(
        self,
        previous_step: int,
        step: int,
        agent: Callable[[], Checkpoint],
        metrics: dict[str, float],
        validation: Validation | None,
    ) -> None:
        self._table.append({"step": step, **metrics})
        of_trainers = {name: value for name, value in metrics.items() if not name.startswith("test_")}
        of_testers = {name.removeprefix("test_"): value for name, value in metrics.items() if name.startswith("test_")}
        for rank, writer in enumerate(self._writers):
            values = of_trainers if rank in self._plan.trainers else of_testers
            writer.scalars(step, {name: value for name, value in values.items() if not math.isnan(value)})
        if validation and len(validation.clip):
            self._writers[0].clip("heldout_episode", step, validation.clip)
        try:
            if validation:
                self._folder.save_if_best(agent())
            for milestone in self._milestones(previous_step, step):
                self._folder.keep(agent(), milestone)
            if validation or time.monotonic() - self._flushed_at > _FLUSH_SECONDS:
                for log in self._logs:
                    log.flush()
                self._flushed_at = time.monotonic()
        except StorageError as error:
            self.failure = error
        self._display.advance(step, metrics)

    def store_logs(self) -> None:
        for log in self._logs:
            log.close()

    def note_saved(self, step: int) -> None:
        write_status(self._folder, self._settings, step)
        if self.failure:
            raise StorageError(f"{self.failure}; the run is saved in {self._folder.checkpoint_url}")

    def _milestones(self, previous_step: int, step: int) -> set[int]:
        every = self._settings.keep_every
        return {
            milestone
            for milestone in (*_CLASSIC_SNAPSHOTS, every and step - step % every)
            if previous_step < milestone <= step
        }


def write_status(folder: RunFolder, settings: Settings, saved_step: int) -> None:
    total = settings.total_timesteps
    folder.write_status(
        {"format": STATUS_FORMAT, "finished": saved_step >= total, "step": saved_step, "total_timesteps": total}
    )


def _config(start: Start) -> bytes:
    """All that decides the run's result. Its name and folders are left out, so that repeating it disturbs nothing."""
    settings = start.settings
    keywords = [keyword for keyword, flag in FLAGS.items() if flag.kept >= Kept.UNTIL_CHANGED]
    values = {keyword: getattr(settings, keyword) for keyword in (*keywords, "network", "backend", "threads")}
    if settings.total_envs:
        del values["num_envs"]
    values["levels"] = settings.levels and plain_levels(settings.levels)
    values["art"] = start.art["path"] or None
    if settings.restore_id:
        origin = start.checkpoint if not start.resumes else None
        values["restore_id"] = origin.source if origin else settings.restore_id
    return encode_config(values, python_only(start.provenance))
