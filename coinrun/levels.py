"""`python -m coinrun.levels`, which is `coinrun levels`."""

from coinrun.commands.levels import main
from coinrun.commands.parser import run

if __name__ == "__main__":
    run(main)
