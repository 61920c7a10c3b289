"""What gym, gym3, Procgen and Stable-Baselines3 expect of an environment."""
