"""Many runs: studies, their cells, and statistics across seeds."""
