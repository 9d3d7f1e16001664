"""The committed stubs match the protos, and the check notices when they do not."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from scripts import generate
from tests.clients.builds import need


@pytest.fixture
def check(builds, monkeypatch):
    need("go")
    builds.folder("typescript")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "argv", ["generate", "--check"])
    return generate.main


def test_the_stubs_are_current(check):
    assert not check()


def test_a_changed_proto_makes_every_client_stale(check, tmp_path, monkeypatch, capsys):
    proto = shutil.copytree(generate.PROTO, tmp_path / "proto")
    with (proto / "interlock/v1/gates.proto").open("a") as file:
        file.write("message Added {}\n")
    monkeypatch.setattr(generate, "PROTO", proto)

    assert check()
    assert capsys.readouterr().err.count("is stale") == 3
