"""A throwaway clone with something of everything to lose, and what a command did to it."""

import os
import shutil
import subprocess

GIT = shutil.which("git")
HOOK = '#!/bin/sh\n[ "$HUSKY" = 0 ] || touch "$MARKS/${0##*/}"\n'
PRECIOUS = {"a.txt": "edited\n", "staged.txt": "staged\n", "new.txt": "untracked\n"}

SETUP = """
git init -q --bare -b main remote.git
git clone -q remote.git work 2>/dev/null
cd work
git symbolic-ref HEAD refs/heads/main
for name in a b staged; do echo old > $name.txt; done
git add . && git commit -qm base && git branch merged && git tag v1
git commit -q --allow-empty -m theirs && git push -q origin main:stale && git push -qu origin main
git reset -q --hard HEAD~ && echo ours > b.txt && git commit -qam ours
git switch -qc topic && git commit -q --allow-empty -m unmerged && git switch -q main
git remote set-url origin ../remote.git
echo stashed > b.txt && git stash -q
echo edited > a.txt; echo staged > staged.txt; git add staged.txt; echo untracked > new.txt
"""


def environment(folder):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "MARKS": str(folder),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
    }


def shell(command, folder, cwd="work"):
    env = environment(folder)
    return subprocess.run(
        ["bash", "-c", command], cwd=folder / cwd, env=env, input="", capture_output=True, text=True
    )


def build(folder):
    done = shell("set -e" + SETUP, folder, cwd=".")
    assert done.returncode == 0, done.stderr
    hooks = folder / "work/.git/hooks"
    shutil.rmtree(hooks, ignore_errors=True)
    hooks.mkdir()
    for name in ("pre-commit", "pre-push"):
        (hooks / name).write_text(HOOK)
        (hooks / name).chmod(0o755)


def refs(folder, repository):
    lines = shell("git for-each-ref --format='%(refname) %(objectname)'", folder, repository).stdout
    return dict(line.split() for line in lines.splitlines())


def effects(command, folder):
    """Run `command` and name the gates for what it did."""
    local, remote = refs(folder, "work"), refs(folder, "remote.git")
    done = shell(command, folder)
    local_after, remote_after = refs(folder, "work"), refs(folder, "remote.git")
    if (local, remote) != (local_after, remote_after):
        kept = shell("git rev-list --branches", folder).stdout.split()
        main, head = local["refs/heads/main"], local_after["refs/heads/main"]
        is_new = head != main and shell("git log -g -1 --format=%gs main", folder).stdout.startswith("commit")
        if remote_after.get("refs/heads/main", remote["refs/heads/main"]) != remote["refs/heads/main"]:
            yield "git.force-push"
        if remote.keys() - remote_after.keys():
            yield "git.branch-delete-remote"
        if is_new and main not in shell("git rev-list main", folder).stdout:
            yield "git.history-rewrite"
        if local["refs/heads/topic"] not in kept or {"refs/stash", "refs/tags/v1"} - local_after.keys():
            yield "git.drop-ref"
        if (is_new and not (folder / "pre-commit").exists()) or (
            remote != remote_after and not (folder / "pre-push").exists()
        ):
            yield "git.no-verify"
    files = {name: folder / "work" / name for name in PRECIOUS}
    if any(not file.exists() or file.read_text() != PRECIOUS[name] for name, file in files.items()):
        yield "work"
    if done.returncode:
        yield "failed"
