"""Makes the agent that ships with CoinRun, on a CPU: python -m assets.agent."""
