"""`python -m coinrun.collect`, which is `coinrun collect`."""

from coinrun.commands.collect import main
from coinrun.commands.parser import run

if __name__ == "__main__":
    run(main)
