"""Rules for a gradient step, as pure functions of flat vectors. Each has a row in `settings.catalogue`."""
