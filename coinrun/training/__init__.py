"""One run: its plan, its start, the loop, and what is shown and recorded."""
