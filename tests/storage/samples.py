import contextlib
import resource

import numpy as np

from coinrun.storage.checkpoint import Checkpoint


def checkpoint_at(step, score=None):
    return Checkpoint({"run_id": "a"}, [np.full(1000, step, np.float32)], step=step, validation_score=score)


@contextlib.contextmanager
def room_for(size):
    """The system stops any file from growing past `size` bytes, part-way through a write, as a full disk does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
