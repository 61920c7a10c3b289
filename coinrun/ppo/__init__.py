"""Rollouts, returns, losses, optimisers and the hooks into them."""
