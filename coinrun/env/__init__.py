"""The games, from the ctypes binding up to the Gymnasium environments."""
