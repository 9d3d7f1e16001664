import os
import re
import shutil

import pytest

from interlock.disk.facts import answer, what_would_be_lost
from interlock.model.evaluation import Verdict
from interlock.model.facts import GitAliases
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from tests.policy.labelled import POLICY
from tests.readers.programs.git import repository

pytestmark = pytest.mark.skipif(not repository.GIT, reason="git is not installed")


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    repository.build(folder)
    (folder / "work/out").mkdir()
    (folder / "work/out/big").write_bytes(b"x" * 2_000)
    return folder


@pytest.fixture
def work(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "copy") / "work"


def evidence(command, cwd):
    return [re.sub(r"\b[0-9a-f]{7,8} ", "", line) for line in what_would_be_lost(POLICY, command, str(cwd))]


THEIRS = ["As last fetched, origin/main has 1 commit that this would drop:", "· theirs (Test)"]
CHANGED = ["It would lose what is in 2 changed files:", "· a.txt", "· staged.txt"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git push -f", THEIRS),
        ("cd out && git -C .. push origin +HEAD:main", THEIRS),
        (
            "git push origin +origin/main:main",
            ["As last fetched, origin/main has no commit that this would drop."],
        ),
        ("git push origin :stale", ["As last fetched, origin/stale has no commit that other branches lack."]),
        ("git commit --amend", ["It rewrites 1 commit, not pushed to any remote that was fetched."]),
        ("git rebase --root", ["It rewrites 2 commits. Already pushed:", "· base (Test)"]),
        ("git rebase HEAD~1", ["It rewrites 1 commit, not pushed to any remote that was fetched."]),
        (
            "git branch -D topic",
            ["The branch topic has 1 commit that no other branch has:", "· unmerged (Test)"],
        ),
        ("git stash drop", ["The stash holds 1 change, newest first:", "· WIP on main: ours"]),
        ("git reset --hard origin/main", CHANGED),
        ("git restore $(git diff --name-only)", [CHANGED[0].replace("would", "may"), *CHANGED[1:]]),
        ("git restore :/", [CHANGED[0].replace("would", "may"), *CHANGED[1:]]),
        ("git clean -f out/big", ["It would lose what is in 1 untracked file:", "· out/"]),
        ("git --work-tree=../other reset --hard", []),
        ("git switch topic && git restore b.txt", []),
        ("git clean -fdX", []),
        ("git push -f --tags origin origin/main:main", []),
        ("git fetch && git push -f", [*THEIRS, "An earlier part of the command may change that."]),
        ("git checkout .", CHANGED),
        ("git restore a.txt b.txt", ["It would lose what is in 1 changed file:", "· a.txt"]),
        ("git restore b.txt", ["No changed file is in its way."]),
        ("git clean -f", ["It would lose what is in 1 untracked file:", "· new.txt"]),
        ("git clean -fd", ["It would lose what is in 2 untracked files:", "· new.txt", "· out/"]),
        ("docker exec app git reset --hard", []),
    ],
)
def test_a_prompt_says_what_would_be_lost(pristine, command, expected):
    assert evidence(command, pristine / "work") == expected


@pytest.mark.parametrize(
    ("setup", "command", "expected"),
    [
        ("git branch -D topic", "git reset --hard v1", "It leaves behind 1 commit that no other branch has:"),
        ("git branch -D topic", "git reset --hard @~1", "It leaves behind 1 commit"),
        ("git branch -D topic", "git reset --hard @{u}", "It leaves behind 1 commit"),
        ("true", "for b in merged topic; do git branch -D $b; done", "The branch topic has 1 commit"),
        ("git branch twin topic", "git branch -D twin topic", "The branch twin has 1 commit that no other"),
        (
            "git stash -q; git rm -q a.txt; git commit -qm x; echo new >a.txt",
            "git checkout -f topic",
            "· a.txt",
        ),
        ("git switch -qc stale; git branch -qu origin/main", "git push -f", "origin/stale has 1 commit"),
        (
            "git switch -qc x; git branch -qu origin/stale; git config push.default upstream",
            "git push -f",
            "origin/stale has",
        ),
        (
            "git remote add fork ../remote.git; git fetch -q fork; git config remote.pushDefault fork",
            "git push -f",
            "fork/main has 1 commit",
        ),
    ],
)
def test_evidence_follows_the_repositorys_state_and_settings(work, setup, command, expected):
    repository.shell(setup, work.parent)
    assert expected in "\n".join(evidence(command, work))


def test_a_folder_is_measured_without_following_links(tmp_path):
    (tmp_path / "a").write_bytes(b"x" * 1_500)
    (tmp_path / "root").symlink_to("/")
    assert evidence("rm -rf .", tmp_path) == [f"{tmp_path} holds 1 file, 1.5 kB."]


def test_nothing_that_a_repository_configures_is_run_and_nothing_is_written(work):
    trap = f"touch {work.parent}/ran #"
    keys = ["core.fsmonitor", "core.pager", "core.sshCommand", "core.alternateRefsCommand", "diff.x.textconv"]
    keys += ["filter.x.clean", "filter.x.smudge", "filter.x.process", "credential.helper", "gpg.program"]
    setup = (
        "".join(f"git config {key} '{trap}';" for key in keys)
        + f"git config alias.go '!{trap}\ngit reset --hard'"
    )
    repository.shell(setup, work.parent)
    (work / ".gitattributes").write_text("* filter=x diff=x\n")
    for module in ("dulwich.py", "sitecustomize.py"):
        (work / module).write_text(f"open('{work.parent}/ran', 'w')")
    for hook in ("post-index-change", "reference-transaction"):
        (work / ".git/hooks" / hook).write_text(f"#!/bin/sh\n{trap}")
        (work / ".git/hooks" / hook).chmod(0o755)

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in work.parent.rglob("*")}

    before = snapshot()
    lines = evidence("git go; git clean -f; git push -f; git commit --amend; git stash drop", work)
    assert set(CHANGED + THEIRS) <= set(lines)
    assert snapshot() == before
    repository.shell("git status", work.parent)
    assert (work.parent / "ran").exists(), "git itself falls into the trap"


def test_a_repository_that_never_answers_costs_only_its_evidence(work):
    (work / ".git/index").unlink()
    os.mkfifo(work / ".git/index")
    assert evidence("git reset --hard", work) == ["More may be at stake: looking took too long."]


def test_a_folder_that_cannot_be_seen_has_no_evidence(tmp_path):
    assert evidence("git push -f", tmp_path / "missing") == evidence("git push -f", "") == []


@pytest.mark.parametrize(
    ("command", "cwd", "stopped"),
    [
        ("git ship", "work/out", True),
        ("git -C work SHIP", ".", True),
        ("cd tree && git outer", ".", True),
        ("mkdir new && cd new && git ship", "work", True),
        ("git --git-dir=work/.git ship", ".", True),
        ("git -C remote.git ship", ".", True),
        ("git ship --dry-run", "work", False),
        ("git ship", ".", False),
        ("git -c alias.ship=status ship", "work", False),
    ],
)
def test_aliases_come_from_the_repository_in_which_git_runs(work, command, cwd, stopped):
    os.mkfifo(work / ".git/pipe")
    setup = """git worktree add -q ../tree; git config -f .git/more alias.ship 'push -f'
        git config alias.outer '!git ship'; git config include.path more
        git -C ../remote.git config alias.ship 'push -f'
        git config -f .git/other alias.ship status; git config includeIf.onbranch:other.path other
        git config --add include.path pipe"""
    repository.shell(setup, work.parent)
    cwd = str(work.parent / cwd)
    request, facts = Request(Command(command), cwd), {}
    while (evaluation := evaluate(POLICY, request, facts)).questions:
        facts |= answer(evaluation.questions)
    assert (evaluation.verdict is Verdict.NEEDS_APPROVAL) == stopped


def test_a_built_in_subcommand_needs_no_look_at_the_disk():
    def questions(command):
        return evaluate(POLICY, Request(Command(command), "/p"), {}).questions

    assert questions("git status && git push -f; ls $x") == ()
    assert questions("git status && g'i't ship") == (GitAliases("/p"),)
