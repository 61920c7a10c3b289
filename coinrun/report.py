"""`python -m coinrun.report`, which is `coinrun report`."""

from coinrun.commands.parser import run
from coinrun.commands.report import main

if __name__ == "__main__":
    run(main)
