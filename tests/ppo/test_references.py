import pytest

from benchmarks import references


@pytest.mark.parametrize("name", references.TOLERANCES)
def test_reproduces_the_2018_trainer(name, shared):
    found = references.errors(name, shared)
    assert {what: error for what, (error, limit) in found.items() if not error <= limit} == {}
