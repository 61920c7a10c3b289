"""Checks a back end against the 2018 trainer's outputs: python -m benchmarks.references [--backend jax]."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from coinrun.agents.loading import open_network
from coinrun.cluster.communicator import Communicator
from coinrun.ppo.ranks import RankPlan, Ranks
from coinrun.storage.checkpoint import read_checkpoint
from coinrun.storage.restoring import trained_settings

# Absolute tolerances before and after the updates. Batch norm is too sensitive to rounding to test after them.
TOLERANCES = {
    "nature": (1e-4, 1e-3),
    "nature_lstm": (1e-4, 1e-3),
    "impala": (1e-4, 1e-2),
    "impalalarge": (1e-4, 5e-2),
    "impala_norm": (1e-2, None),
}
L2_TOLERANCE = 5e-6  # relative


def errors(
    name: str, shared: Path, backend_name: str | None = None, device: str = "auto"
) -> dict[str, tuple[float, float]]:
    """The largest error of each pinned quantity, with its tolerance."""
    folder = shared / "reference"
    expected = np.load(folder / "learner" / f"{name}.npz")
    checkpoint = read_checkpoint(
        str(folder / ("agents" if name in ("impala", "nature") else "learner") / f"sav_{name}_0")
    )
    settings = trained_settings(checkpoint).replace(
        dropout=0.0, entropy_coeff=0.01, l2_weight=1e-4, backend=backend_name, device=device
    )
    network = open_network(settings, Communicator(), (64, 64, 3))
    from coinrun.nets.memory_inputs import MemoryInputs
    from coinrun.ppo.fit import UpdateContext, fit
    from coinrun.ppo.learner import Learner
    from coinrun.ppo.losses import Targets
    from coinrun.ppo.objective import PPOLoss
    from coinrun.ppo.samples import Samples
    from coinrun.ppo.state import TrainingState

    count = len(expected["actions"])
    sequences = len(expected["state"]) if network.state_size else count
    order = np.arange(count).reshape(sequences, -1).T.ravel()  # the reference is environment-major

    def column(key: str, dtype: type = np.float32) -> np.ndarray:
        return np.asarray(expected[key], dtype)[order]

    samples = Samples(
        np.load(folder / "learner" / "batch.npz")["obs"][order],
        Targets(column("actions", np.int32), column("old_log_probs"), column("old_values"), column("returns")),
        MemoryInputs(np.float32(expected["state"]), column("starts"), np.zeros(count, np.int32))
        if network.recurrent
        else None,
    )
    network.assign(network.read(checkpoint)[0], None)
    learner = Learner(settings, network)
    state, rng = TrainingState(*map(network.backend.place, network.vectors())), np.random.default_rng(0)
    ranks = Ranks(Communicator(), RankPlan((sequences,), (0,), count))
    context = UpdateContext(ranks, 5e-4, clip_range=0.2, entropy_coeff=0.01, masks=learner.draw_masks(rng), rng=rng)

    def output_error(suffix: str) -> float:
        outputs = np.asarray(learner.act(state, context.masks, None, samples.observations, samples.memory)[0])
        return float(np.abs(outputs - np.column_stack([column("logits" + suffix), column("values" + suffix)])).max())

    before, after = TOLERANCES[name]
    found = {"outputs before": (output_error(""), before)}
    indices = np.arange(count, dtype=np.int32).reshape(-1, sequences)
    loss, terms = PPOLoss(learner, samples, indices), []
    for _ in range(3):
        state, means = fit(state, loss, samples, [indices], context)
        terms.append(list(means.values()))
    misses = np.abs(np.array(terms) - expected["losses"])
    found["losses before"] = (misses[0, :-1].max(), before)
    found["relative L2 before"] = (misses[0, -1] / expected["losses"][0, -1], L2_TOLERANCE)
    if after:
        found["losses after"] = (misses[1:].max(), after)
        found["outputs after"] = (output_error("_after"), after)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend")
    parser.add_argument("--device", default="auto")
    parser.add_argument(
        "--shared", type=Path, default=os.environ.get("COINRUN_SHARED"), required="COINRUN_SHARED" not in os.environ
    )
    flags = parser.parse_args()
    passed = True
    for name in TOLERANCES:
        found = errors(name, flags.shared, flags.backend, flags.device)
        within = all(error <= limit for error, limit in found.values())
        details = ", ".join(f"{what} {error:.1e}" for what, (error, _) in found.items())
        print(f"{name}: {'pass' if within else 'FAIL'} ({details})", flush=True)
        passed &= within
    sys.exit(not passed)


if __name__ == "__main__":
    main()
