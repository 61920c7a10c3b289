"""`python -m coinrun.inspection`, which is `coinrun inspect`."""

from coinrun.commands.inspect import main
from coinrun.commands.parser import run

if __name__ == "__main__":
    run(main)
