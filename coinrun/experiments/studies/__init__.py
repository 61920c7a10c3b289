"""Studies: their variants, tests and cells, and running those."""
