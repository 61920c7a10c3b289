"""`python -m coinrun.interactive`, which is `coinrun play`."""

from coinrun.commands.parser import run
from coinrun.commands.play import main

if __name__ == "__main__":
    run(main)
