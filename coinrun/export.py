"""`python -m coinrun.export`, which is `coinrun export`."""

from coinrun.commands.export import main
from coinrun.commands.parser import run

if __name__ == "__main__":
    run(main)
