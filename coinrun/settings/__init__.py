"""What a run is asked to do: flags, presets and config files."""
