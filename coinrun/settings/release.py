"""Which release of CoinRun this is."""

import importlib.metadata

_DISTRIBUTIONS = ("coinrun", "coinrun-light")


def release() -> str:
    installed = (each for name in _DISTRIBUTIONS for each in importlib.metadata.distributions(name=name))
    return next((each.version for each in installed), "not installed")  # as in a mere copy of the source
