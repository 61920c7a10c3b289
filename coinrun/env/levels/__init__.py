"""Levels, the sets that they are drawn from, and samplers."""
