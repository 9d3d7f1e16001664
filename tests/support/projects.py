"""A throwaway clone, with one commit that is on its remote."""

import shutil
import subprocess

import pytest

from tests.support.server import clean_environment

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

_SETUP = """
git init -q --bare -b main ../remote.git
git init -q -b main .
git config user.name Test && git config user.email test@example.com
git remote add origin ../remote.git
echo one > notes.txt && echo one > plan.txt
git add . && git commit -qm first && git push -qu origin main
"""


class Project:
    def __init__(self, folder):
        self.root = folder / "shop"
        self.root.mkdir(parents=True)
        self.where = {"cwd": str(self.root), "project": str(self.root)}
        self.run(_SETUP)

    def run(self, script):
        subprocess.run(
            ["bash", "-ec", script], cwd=self.root, env=clean_environment(self.root.parent), check=True
        )

    def write(self, name, text):
        (self.root / name).write_text(text)

    def read(self, name):
        return (self.root / name).read_text()
