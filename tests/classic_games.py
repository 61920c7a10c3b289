"""The three games of 2018. tests/procgen covers the fourth."""

CLASSIC_GAMES = ("standard", "platform", "maze")
