"""The page of `coinrun inspect`, and its server. The engine and the agent compute all that it shows."""
