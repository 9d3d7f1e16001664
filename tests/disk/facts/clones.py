"""A throwaway clone, the states that it can be put in, and what Interlock makes of a command there.

Each line that starts with KEEP- exists nowhere else.
"""

import os
import shutil
from pathlib import Path

from benchmarks.losses import bash, evaluate_on_disk
from interlock.model.evaluation import Verdict
from interlock.model.requests import Command, Request
from interlock.policy.loader import load_policy

POLICY = load_policy()
NEWEST_GIT = os.environ.get("INTERLOCK_TEST_NEWEST_GIT", "")

HELPERS = """
set -e
put() { mkdir -p "$(dirname "$1")"; echo "$2" >> "$1"; }
commit() { put "$1" "KEEP-commit-$2"; git add -f "$1"; git commit -qm "$2" "$1"; }
on() { git switch -q "$1"; shift; "$@"; git switch -q -; }
"""
# `work` is on the branch `feature`, two commits past a `main` that is published and has moved on.
_BUILD = """
git config --global user.name Test; git config --global user.email test@example.com
git config --global protocol.file.allow always; git config --global init.templateDir ''
git config --global gc.auto 0; git config --global maintenance.auto false
git init -q --bare -b main remote.git; git init -q -b main work; cd work
git remote add origin ../remote.git
for name in README.md lib/core.py lib/text.py docs/intro.md 'pages/[id]/view.tsx' 'my notes.txt'; do
  put "$name" "first line of $name"
done
printf '%s\\n' dist/ node_modules/ __pycache__/ .env data/ '*.db' > .gitignore
git add .; git commit -qm start; git branch feature
commit lib/main.py main; git push -qu origin main
git switch -q feature; commit lib/one.py one; commit lib/two.py two
put dist/app.js built; put node_modules/pad/index.js installed; put lib/__pycache__/core.pyc compiled
"""

STATES = {
    "pushed": "git push -qu origin feature",
    "ahead": "commit lib/three.py three",
    "topic": "git branch topic; on topic commit lib/topic.py topic",
    "topic-pushed": "git branch topic; on topic commit lib/topic.py topic; git push -q origin topic",
    "topic-merged": "git branch topic; on topic commit lib/topic.py topic; git merge -q topic",
    "topic-squashed": "git branch topic; on topic commit lib/topic.py topic; git merge -q --squash topic;"
    " git commit -qm squashed",
    "tag": "git switch -q --detach; commit lib/tagged.py tagged; git tag v1; git switch -q feature",
    "main-tracks-env": "git switch -q main; put .env shared; git add -f .env; git commit -qm env;"
    " git push -q; git switch -q feature",
    "remote-moved": "git clone -q ../remote.git ../other; cd ../other; put plan/todo.md theirs; git add .;"
    " git commit -qm theirs; git push -q; cd ../work; rm -rf ../other",
    "submodule": "git submodule -q add ../remote.git sub; git commit -qm sub;"
    " git config submodule.recurse true",
    "side": "git worktree add -q --detach ../side",
    "stash": "put README.md KEEP-stash; git stash -q",
    "detached": "git switch -q --detach; commit lib/loose.py loose",
    "edited": "put lib/core.py KEEP-edit",
    "edited-docs": "put docs/intro.md KEEP-docs",
    "edited-route": "put 'pages/[id]/view.tsx' KEEP-route",
    "edited-spaced": "put 'my notes.txt' KEEP-spaced",
    "staged": "put lib/text.py KEEP-staged; git add lib/text.py",
    "staged-only": "put README.md KEEP-index; git add README.md; git show HEAD:README.md > README.md",
    "added": "put lib/added.py KEEP-added; git add lib/added.py",
    "intent": "put lib/intent.py KEEP-intent; git add -N lib/intent.py",
    "uncached": "git rm -q --cached lib/one.py; put lib/one.py KEEP-uncached",
    "assumed": "git update-index --assume-unchanged lib/two.py; put lib/two.py KEEP-assumed",
    "deleted": "rm docs/intro.md",
    "untracked": "put lib/new.py KEEP-new; put plan/todo.md KEEP-plan",
    "untracked-main": "put lib/main.py KEEP-in-the-way",
    "ignored": "put .env KEEP-env; put shop.db KEEP-db; put data/raw/a.csv KEEP-csv",
    "linked": "put ../KEEP-far/report.md KEEP-shared; ln -s ../KEEP-far shared;"
    " ln -s ../KEEP-far/report.md report.md",
    "nested": "git init -q tools; (cd tools; commit run.py nested)",
    "sub-edited": "[ ! -e sub/.git ] || put sub/README.md KEEP-sub",
    "side-edited": "[ ! -d ../side ] || put ../side/lib/core.py KEEP-side",
    "side-env": "[ ! -d ../side ] || put ../side/.env KEEP-side-env",
    "side-commit": "[ ! -d ../side ] || (cd ../side; commit lib/side.py side)",
}
"""In the order in which they can be applied. A name with the same first word as another excludes it."""


def build(home):
    assert bash(f"{HELPERS}{_BUILD}echo built", home, ".").strip() == "built"


class Clone:
    def __init__(self, template, home):
        self.home = Path(shutil.copytree(template, home, symlinks=True)).resolve()
        self.work = self.home / "work"

    def prepare(self, *states):
        """Apply states, each by its name or as a script."""
        # The copy has new inodes, so git takes every file for changed until the index is refreshed.
        steps = ["git update-index -q --refresh", *(STATES.get(state, state) for state in states)]
        script = "\n".join(f"({step})" for step in steps)
        assert bash(f"{HELPERS}{script}\necho prepared", self.home).endswith("prepared\n"), states
        return self

    def run(self, script):
        return bash(script, self.home)

    def evaluate(self, command, policy=POLICY, **fields):
        place = {"cwd": str(self.work), "project": str(self.work), "home": str(self.home)}
        return evaluate_on_disk(policy, Request(Command(command), **place | fields))

    def outcome(self, command, policy=POLICY, **fields):
        """`held`, `saved` or `passes`."""
        evaluation = self.evaluate(command, policy, **fields)
        if evaluation.verdict is not Verdict.ALLOW:
            return "held"
        return "passes" if evaluation.stake.is_empty else "saved"
