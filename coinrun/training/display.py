"""What a run shows: a header, then a live bar on a terminal or a line now and then in a log file."""

import collections
import datetime
import html
import math
import sys
import time
from collections.abc import Iterator, Mapping

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress
from rich.text import Text

_STARTING = "compiling, and playing the first rollout"
_BAR_WIDTH = 78
_CELL_SECONDS = 0.5
_LINE_SECONDS = 10.0
_RATE_UPDATES = 50
_SHOWN = (
    ("rew_mean", "reward {rew_mean:.2f}"),
    ("solved_mean", "solved {solved_mean:.0%} of the last {recent_episodes:,.0f}"),
    ("test_rew_mean", "test ranks {test_rew_mean:.2f}"),
)


class _Bar(Progress):
    """The figures go under the bar, as both would not fit in 80 columns."""

    def get_renderables(self) -> Iterator[RenderableType]:
        yield from super().get_renderables()
        yield from (Text(task.description) for task in self.tasks)


def _as_bar(share: float, line: str) -> dict[str, str]:
    """For a notebook."""
    return {"text/html": f'<progress value="{min(share, 1):.3f}"></progress> {html.escape(line)}', "text/plain": line}


class Display:
    def __init__(self, step: int, total: int, eval_episodes: int, quiet: bool = False) -> None:
        self._quiet, self._cell = quiet, None
        if Console().is_jupyter and not quiet:
            from IPython.display import display

            self._cell = display(_as_bar(step / total, _STARTING), raw=True, display_id=True)
        self._total, self._eval_episodes = total, eval_episodes
        self._history = collections.deque([(time.monotonic(), step)], _RATE_UPDATES)
        self._printed_at = -math.inf
        self._bar = _Bar(
            BarColumn(bar_width=_BAR_WIDTH), refresh_per_second=2, disable=quiet or not sys.stdout.isatty()
        )
        self._task = self._bar.add_task(_STARTING, total=total, completed=step)

    def __enter__(self) -> "Display":
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self, step: int, metrics: Mapping[str, float]) -> None:
        if self._quiet:
            return
        now = time.monotonic()
        then, earlier_step = self._history[min(len(self._history) - 1, 1)]  # the first update includes compiling
        self._history.append((now, step))
        rate = (step - earlier_step) / (now - then)
        left = datetime.timedelta(seconds=round(max(self._total - step, 0) / rate))
        parts = [f"{min(step / self._total, 1):4.0%}", f"step {step:,}", f"{rate:,.0f} steps/s", f"{left} left"]
        parts += [form.format_map(metrics) for name, form in _SHOWN if not math.isnan(metrics.get(name, math.nan))]
        line = "  ".join(parts)
        self._bar.update(self._task, completed=step, description=line)
        is_due = now - self._printed_at > (_CELL_SECONDS if self._cell else _LINE_SECONDS) or step >= self._total
        if self._bar.disable and is_due:
            if self._cell:
                self._cell.update(_as_bar(step / self._total, line), raw=True)
            else:
                print(line, flush=True)
            self._printed_at = now
        if "train_solved" in metrics:
            print(f"step {step:,}: {self._scores(metrics)}", flush=True)

    def _scores(self, metrics: Mapping[str, float]) -> str:
        trained = f"solves {metrics['train_solved']:.1%} of training levels"
        episodes = f"in {self._eval_episodes:,} episodes"
        if "heldout_solved" not in metrics:
            return f"{trained}, {episodes}; written levels have no held-out ones, so none chooses a _best"
        held_out = f"{metrics['heldout_solved']:.1%} of held-out levels of the same distribution"
        return f"{trained} and {held_out}, {episodes} each"
