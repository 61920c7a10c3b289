"""Agents: what one is, how it is loaded, how it plays, and what it was trained on."""
