"""`python -m coinrun.study`, which is `coinrun study`."""

from coinrun.commands.parser import run
from coinrun.commands.study import main

if __name__ == "__main__":
    run(main)
