"""Recorded episodes: writing them into shards, and reading them back."""
