"""Art packs, and the looks that a level may have."""
