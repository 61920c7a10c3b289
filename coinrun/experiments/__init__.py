"""Many runs: the rows of a report or a study, and statistics across seeds."""
