"""The benchmarks of environments and of CPU training, as a table. Run it on a machine that is doing nothing else."""

from benchmarks import cores, environments, training
from benchmarks.harness import show

show([*environments.rows(), *training.rows(), *cores.rows()])
