import os
import shutil

import pytest

from tests.disk.facts import clones


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    home = tmp_path_factory.mktemp("template")
    clones.build(home)
    return home


@pytest.fixture
def clone(template, tmp_path):
    return clones.Clone(template, tmp_path / "home")


@pytest.fixture
def newest_git(monkeypatch):
    if not clones.NEWEST_GIT:
        pytest.skip("INTERLOCK_TEST_NEWEST_GIT does not name a recent git")
    monkeypatch.setenv("PATH", os.path.dirname(clones.NEWEST_GIT), prepend=os.pathsep)


@pytest.fixture(params=["installed", "newest"])
def each_git(request):
    if request.param == "newest":
        request.getfixturevalue("newest_git")
