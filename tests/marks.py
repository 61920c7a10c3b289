import pytest


def long(*values):
    """A case of a slow test that only `make test-long` runs."""
    return pytest.param(*values, marks=pytest.mark.long)
