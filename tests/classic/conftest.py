import pytest

from coinrun import coinrunenv
from coinrun.config import Config


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch, tmp_path):
    """The classic interface's state is process-wide, so each test starts it afresh, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_LOGDIR", raising=False)
    monkeypatch.setattr(coinrunenv, "_process", coinrunenv._Process())
    yield
    vars(Config).clear()
    Config.__init__()
