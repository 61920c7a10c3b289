"""A package, so that its browser and servers end with it."""
