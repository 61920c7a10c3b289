"""The commands. Each parses its flags, calls a typed function, and prints."""
