"""`python -m coinrun.train_agent`, which is `coinrun train`."""

from coinrun.commands.parser import run
from coinrun.commands.train import main

if __name__ == "__main__":
    run(main)
