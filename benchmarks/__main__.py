"""Every CPU benchmark, as a Markdown table. Run it on a machine that is doing nothing else."""

from benchmarks import environments, training
from benchmarks.harness import show

show([*environments.rows(), *training.speed_rows(), training.paper_memory_row()])
