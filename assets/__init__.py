"""The source of the art pack that ships in coinrun/env/pack."""
