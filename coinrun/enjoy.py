"""`python -m coinrun.enjoy`, which is `coinrun enjoy`."""

from coinrun.commands.enjoy import main
from coinrun.commands.parser import run

if __name__ == "__main__":
    run(main)
