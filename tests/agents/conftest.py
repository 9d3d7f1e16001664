import os

import pytest

from tests.support.hooks import AGENT_VARIABLES


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A temp home folder, beside a temp project that is the current folder."""
    for name in list(os.environ):
        if name.startswith(("INTERLOCK_", "XDG_", *AGENT_VARIABLES)):
            monkeypatch.delenv(name)
    (tmp_path / "project/.git").mkdir(parents=True)
    (tmp_path / "project/src").mkdir()
    monkeypatch.chdir(tmp_path / "project/src")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("INTERLOCK_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "home"
