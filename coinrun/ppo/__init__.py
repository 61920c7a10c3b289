"""The training state, rollouts, returns, losses, the gradient loop and optimisers."""
