import pytest

from benchmarks import references


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu-on-cpu", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", references.TOLERANCES)
def test_reproduces_the_2018_trainer(name, device, shared):
    found = references.errors(name, shared, device=device)
    assert {what: error for what, (error, limit) in found.items() if not error <= limit} == {}
