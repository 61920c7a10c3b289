"""Which episodes to play, playing them, and scores with their labels."""
