"""What a run leaves behind: checkpoints and logs, in local or remote folders."""
