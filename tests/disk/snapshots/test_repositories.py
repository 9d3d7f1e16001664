import pytest

from interlock.disk.snapshots import Origin
from interlock.model.stakes import RepositoryStake, Stake

FORGET = """
    for log in $(find .git/logs -type f ! -name stash); do : > $log; done
    rm -f .git/ORIG_HEAD; git gc -q --prune=now
"""
HARD = {"refs": ("HEAD",), "saves_index": True, "moves_files": True}
DIRTY = (
    "echo staged > kept; echo new > new; git add .; echo edited >> kept; echo later > later; git add -N later"
)
STASHES = "for n in a b c; do echo $n > kept; git stash -qm $n; done"
CONFLICT = "git switch -qc other HEAD^; echo x > one; git commit -qam x; git merge -q main || true"

CASES = {
    "hard reset": (DIRTY, ["kept", "new", "later"], HARD | {"keeps": ("HEAD^",)}, "git reset --hard HEAD^"),
    "split index": (
        f"git update-index --split-index; {DIRTY}",
        ["kept", "new", "later"],
        HARD,
        "git reset --hard HEAD^",
    ),
    "detached": (
        "git switch -qd; echo 3 > src/3; git add .; git commit -qm 3",
        [],
        HARD,
        "git checkout -qf main",
    ),
    "conflict": (CONFLICT, ["one", "src"], HARD, "git read-tree --reset -u HEAD"),
    "index that names lost trees": ("git reset -q --soft HEAD^", [], {"saves_index": True}, "git reset"),
    "mixed reset": (DIRTY, [], {"refs": ("HEAD",), "saves_index": True}, "git reset HEAD^"),
    "amend": (
        "echo fix > one; git add one",
        [],
        {"refs": ("HEAD",), "keeps": ("HEAD^", "no-such")},
        "git commit --amend -m other",
    ),
    "rebase": (
        "git switch -qc topic HEAD^; echo t > t; git add t; git commit -qm t",
        [],
        {"refs": ("HEAD",), "moves_files": True},
        "git rebase main",
    ),
    "branch and tag": (
        "git switch -qc topic; echo t > t; git add t; git commit -qm t; git tag -am v v1; git switch -q main",
        [],
        {"refs": ("refs/heads/topic", "refs/tags/v1", "refs/heads/made")},
        "git branch -D topic; git tag -d v1; git branch made",
    ),
    "middle stash": (STASHES, [], {"refs": ("refs/stash",)}, "git stash drop stash@{1}"),
    "top stash": (STASHES, [], {"refs": ("refs/stash",)}, "git stash drop"),
    "all stashes": (
        f"{STASHES}; echo u > u; git stash -qu",
        [],
        {"refs": ("refs/stash",)},
        "git stash clear",
    ),
    "no commit yet": (
        "rm -rf .git; git init -q; git add .",
        [],
        {"refs": ("HEAD",), "saves_index": True},
        "git rm -rq --cached .",
    ),
}


@pytest.mark.parametrize(("state", "paths", "in_git", "mistake"), CASES.values(), ids=CASES)
def test_an_undo_outlives_garbage_collection_and_can_be_undone(repository, state, paths, in_git, mistake):
    repository.run(state)
    before = repository.git_state()
    untouched = repository.files(with_git=True)
    repository.save(*paths, **in_git)
    assert repository.files(with_git=True) == untouched

    repository.run(f"{mistake}; {FORGET}")
    after = repository.git_state()
    assert after != before
    assert not repository.undo().refused
    assert repository.git_state() == before

    repository.run(FORGET)
    repository.undo()
    assert repository.git_state() == after


@pytest.mark.parametrize(("path", "mistake"), [(".git", "rm -rf .git"), (".", "rm -rf ../project")])
def test_a_deleted_repository_comes_back(repository, path, mistake):
    repository.run(f"{STASHES}; {DIRTY}")
    before = repository.git_state()
    repository.save(path, refs=("HEAD", "refs/stash"), saves_index=True)
    repository.run(mistake)
    assert not repository.undo().refused
    assert repository.git_state() == before


def test_a_repository_that_was_started_afresh_comes_back(repository):
    repository.run("git gc -q")
    before = repository.git_state()
    repository.save(".git")
    repository.run("rm -rf .git; git init -qb main; git add .; git commit -qm afresh; git branch team/new")
    after = repository.git_state()
    repository.undo()
    assert repository.git_state() == before
    repository.undo()
    assert repository.git_state() == after


@pytest.mark.parametrize(
    "mistake", [f"git worktree remove -f ../side; {FORGET}", "rm -r ../side"], ids=["git", "rm"]
)
def test_a_removed_work_tree_comes_back_with_its_commits_and_index(repository, mistake):
    repository.run("git worktree add -qd ../side; cd ../side; git commit -q --allow-empty -m detached")
    repository.run("cd ../side; echo staged > kept; git add kept; echo edited > kept")
    side = repository.folder.parent / "side"
    paths = [side, repository.folder / ".git/worktrees/side"] if "worktree" in mistake else [side]
    stake = Stake(tuple(map(str, paths)), (RepositoryStake(str(side), saves_index=True, refs=("HEAD",)),))
    repository.snapshots.save(stake, Origin(str(repository.folder), mistake))
    repository.run(mistake)
    assert not repository.undo().refused
    assert (
        repository.run("cd ../side; git log -1 --format=%s; git show :kept; cat kept")
        == "detached\nstaged\nedited\n"
    )


def test_refs_are_not_restored_into_an_enclosing_repository(repository):
    repository.save(refs=("HEAD",))
    repository.run("rm -rf .git; git init -q ..")
    assert repository.undo().refused == [(str(repository.folder), "its git repository is no longer there")]
    assert repository.run("git for-each-ref") == ""


def test_a_restored_index_does_not_revert_later_commits(repository):
    repository.run("echo staged > kept; git add kept")
    repository.save("kept", saves_index=True)
    repository.run("git checkout -q HEAD -- kept; echo later | tee one new; git rm -qr src; git add .")
    repository.run("git commit -qm later")
    repository.undo()
    assert repository.run("git status -s") == "M  kept\n"


def test_an_undo_says_where_each_ref_goes(repository):
    old, older = repository.run("git log --format=%h").split()
    repository.run("git tag v1; echo x > kept; git stash -q")
    repository.save(refs=("HEAD", "refs/tags/v1", "refs/stash"), moves_files=True)
    repository.run("git reset -q --hard HEAD^; git switch -qc other; git tag -d v1; git stash clear")
    assert [change.subject for change in repository.undo().changes if change.action == "reset"] == [
        f"branch main, from {older} to {old}",
        f"tag v1, from nothing to {old}",
        "the checkout, from branch other to branch main",
        "the list of stashes, from 0 to 1",
        "the tracked files, to match that commit",
    ]


def test_a_stash_made_since_stays_on_top(repository):
    repository.run(STASHES)
    repository.save(refs=("refs/stash",))
    repository.run("git stash clear; echo d > kept; git stash -qm d")
    repository.undo()
    assert repository.run("git stash list --format=%gs").split()[2::3] == ["d", "c", "b", "a"]


def test_history_that_a_later_call_dropped_is_taken_from_its_snapshot(repository):
    repository.run("git branch base; git commit -q --allow-empty -m third; git branch topic")
    repository.run("git reset -q --hard HEAD~2")
    first = repository.save(refs=("refs/heads/topic",))
    repository.run("git branch -D topic")
    repository.save(refs=("refs/heads/base",))
    repository.run(f"git branch -D base; {FORGET}")
    repository.undo(first.id)
    assert repository.run("git log --format=%s topic").split() == ["third", "second", "first"]


def test_a_commit_that_no_ref_held_comes_back_under_a_name(repository):
    commit = repository.run("git rev-parse HEAD; git reset -q --hard HEAD^").strip()
    repository.save(commits=(commit,))
    repository.run(FORGET)
    repository.undo()
    assert repository.run(f"git show recovered/{commit}:src/two") == "2\n"


def test_history_that_survives_is_not_copied(repository):
    repository.run("head -c 300000 /dev/urandom > big; git add big; git commit -qm big")
    repository.run("git commit -q --allow-empty -m last")
    assert repository.save(refs=("HEAD",), keeps=("HEAD^",), saves_index=True).size < 3000


def test_a_commit_cannot_carry_an_agents_settings_back(repository):
    repository.run(
        "mkdir .claude; echo off > .claude/settings.json; echo 3 > one; git add .; git commit -qm off"
    )
    repository.save(**HARD)
    repository.run("git reset --hard HEAD^")
    assert len(repository.undo().refused) == 1
    assert repository.run("cat one; ls .claude") == "3\n"


def test_nothing_that_the_repository_configures_is_run(repository):
    repository.run(f"{STASHES}; echo '* filter=x diff=x' > .gitattributes; git add .; git commit -qm third")
    trap = repository.folder.parent / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {trap}.ran\n")
    trap.chmod(0o755)
    repository.run(f"""
        cp .git/config ../plain
        for hook in reference-transaction post-index-change post-checkout; do
          ln -s {trap} .git/hooks/$hook
        done
        for key in core.fsmonitor core.pager filter.x.smudge filter.x.clean diff.x.textconv gpg.program; do
          git config $key {trap}
        done
        git config log.showSignature true; cp .git/config ../trapped
    """)
    repository.save(refs=("HEAD", "refs/stash"), moves_files=True)
    quietly = "git -c core.hooksPath=/dev/null"
    repository.run(f"cp ../plain .git/config; {quietly} reset --hard HEAD~2")
    repository.run(f"{quietly} stash clear; cp ../trapped .git/config")
    repository.undo()
    assert (repository.folder / "src/two").exists()
    assert not trap.with_suffix(".ran").exists()
