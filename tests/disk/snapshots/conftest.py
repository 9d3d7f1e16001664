import os
import shutil
import stat
import subprocess

import pytest

from interlock.disk.snapshots import Origin, Snapshots
from interlock.disk.snapshots.undo import restore
from interlock.model.stakes import RepositoryStake, Stake
from interlock.policy.loader import load_policy


class Project:
    """A folder to run commands in, with snapshots of its own."""

    def __init__(self, root, policy):
        self.folder = root / "project"
        self.folder.mkdir()
        self.snapshots = Snapshots(root / "state")
        self.policy = policy

    def run(self, script):
        done = subprocess.run(["bash", "-ec", script], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def stake(self, *names, **in_git):
        repositories = (RepositoryStake(str(self.folder), **in_git),) if in_git else ()
        return Stake(tuple(os.path.join(self.folder, name) for name in names), repositories)

    def save(self, *names, **in_git):
        return self.snapshots.save(self.stake(*names, **in_git), Origin(str(self.folder), "a mistake"))

    def undo(self, snapshot_id=None):
        return restore(self.snapshots, snapshot_id or self.snapshots.list()[0].id, self.policy)

    def files(self, with_git=False):
        """The mode and content of all that is in the folder."""
        found = {}
        for path in self.folder.rglob("*"):
            name = str(path.relative_to(self.folder))
            if with_git or name.split("/")[0] != ".git":
                mode = path.lstat().st_mode
                content = path.read_bytes() if stat.S_ISREG(mode) else None
                found[name] = (mode, os.readlink(path) if stat.S_ISLNK(mode) else content)
        return found

    def git_state(self):
        self.run("git fsck --no-dangling --no-reflogs")
        refs = self.run("git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD")
        return (
            refs,
            self.run("git stash list --format='%H %gs'; git ls-files -s; git status -s"),
            self.files(),
        )


@pytest.fixture(scope="session")
def default_policy():
    return load_policy()


@pytest.fixture
def project(tmp_path, default_policy, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return Project(tmp_path.resolve(), default_policy)


@pytest.fixture
def repository(project):
    """Two commits on `main`."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    project.run("""
        git config --global user.name Dev; git config --global user.email dev@example.invalid
        git init -qb main; echo 1 > one; echo kept > kept; git add .; git commit -qm first
        mkdir src; echo 2 > src/two; echo more >> one; git add .; git commit -qm second
    """)
    return project
