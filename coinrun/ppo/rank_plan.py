"""How a run's environments are divided among its ranks."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class RankPlan:
    envs: tuple[int, ...]  # of each rank
    trainers: tuple[int, ...]  # the ranks that are not test ranks
    batch: int  # steps in an update, over the training ranks


def even_shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]
