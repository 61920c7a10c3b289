"""Makes an agent that comes with CoinRun, as in `python recipes/shipped_agents.py standard sav_standard_0`."""

import sys
from collections.abc import Callable
from pathlib import Path

import coinrun

BASICS = coinrun.Settings(preset="symbolic-v2", seed=1, threads=1, resume=True, backend="jax")
PRACTICE = {"learning_rate": 1e-3, "entropy_coeff": 0.004, "final_entropy_coeff": 0.001}


def standard_symbolic(path: str) -> None:
    coinrun.train(BASICS.replace(run_id="standard", total_timesteps=40_000_000)).save(path)


def procgen_symbolic(path: str) -> None:
    coinrun.train(BASICS.replace(run_id="procgen", game_type="procgen", total_timesteps=32_000_000)).save(path)


def maze(path: str) -> None:
    coinrun.train(BASICS.replace(preset="maze", run_id="maze", seed=0)).save(path)


def platform(path: str) -> None:
    coinrun.train(BASICS.replace(preset="platform", run_id="platform", seed=0)).save(path)


def standard(path: str) -> None:
    """The symbolic agent learns to do with what a picture shows, and a student learns from pixels to copy it."""
    import teaching  # loads TensorFlow, whose convolutions are the faster on a CPU

    settings, start = BASICS.replace(backend="tensorflow"), Path("symbolic_agent").absolute()
    coinrun.pretrained("standard-symbolic").save(start)
    practice = settings.replace(run_id="teacher", restore_id=start, total_timesteps=20_000_000, **PRACTICE)
    teacher = coinrun.train(practice, method=teaching.Blinkers())
    student = coinrun.train(
        settings.replace(preset="laptop-v2", architecture="scout-v2", run_id="student", stop_after=1)
    )
    teaching.teach(teacher, student)
    student.save(path, teaching="it imitates an agent that saw symbolic observations, and was shown their map")


RECIPES: dict[str, Callable[[str], None]] = {
    "standard": standard,
    "standard-symbolic": standard_symbolic,
    "procgen-symbolic": procgen_symbolic,
    "maze": maze,
    "platform": platform,
}

if __name__ == "__main__":
    RECIPES[sys.argv[1]](sys.argv[2])
