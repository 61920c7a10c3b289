"""What a run is made of and leaves behind: settings, checkpoints and logs."""
