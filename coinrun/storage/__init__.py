"""What a run leaves behind: checkpoints and logs, and which settings a checkpoint hands on."""
