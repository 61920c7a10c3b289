"""Runs train_agent with the given flags, and prints as JSON where its time and memory went."""

import functools
import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

from coinrun import train_agent
from coinrun.cluster.communicator import join
from coinrun.nets.backend import open_backend


def timed(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    return wrapper


def main() -> None:
    open_backend("tensorflow", "cpu", join().cores)  # its calls return only when their work is done
    from coinrun.ppo.fit import Loss
    from coinrun.ppo.learner import Learner
    from coinrun.ppo.update import PPO
    from coinrun.training.loop import Training

    network: list[float] = []
    updates: list[float] = []
    whole: list[float] = []
    for owner, name, seconds in (
        (Learner, "act", network),
        (Loss, "gradient", network),
        (Loss, "step", network),
        (PPO, "update", updates),
        (Training, "run", whole),
    ):
        setattr(owner, name, timed(getattr(owner, name), seconds))
    train_agent.main([*sys.argv[1:], "--device", "cpu"])
    if not join().is_root:
        return
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        json.dumps(
            {"update_seconds": updates, "outside_network": 1 - sum(network) / sum(whole), "peak_bytes": peak_bytes}
        )
    )


if __name__ == "__main__":
    main()
