import numpy as np

from coinrun.env.levels.held_out import OutsideSampler, any_seeds, distinct, held_out_seeds


def test_held_out_seeds_pass_over_those_that_are_taken():
    free = held_out_seeds(np.random.default_rng(0), 100, [None], odd=False)
    found = held_out_seeds(np.random.default_rng(0), 100, [free[:10], None, free[20:30]], odd=False)
    assert found[:80].tolist() == [*free[10:20], *free[30:]]


def test_the_outside_sampler_passes_over_the_training_set():
    *taken, free = any_seeds(np.random.default_rng(0), 6)
    assert OutsideSampler(np.array(taken)).sample(np.random.default_rng(0)) == free


def test_distinct_seeds_are_numpys():
    seeds = np.random.default_rng(0).integers(50, size=100)
    assert distinct(seeds).tolist() == np.unique(seeds).tolist()
