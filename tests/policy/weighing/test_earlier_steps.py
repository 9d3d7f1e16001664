"""A command's earlier steps can save work, publish it, or make the disk out of date."""

import pytest

DIRTY = ("edited", "staged", "untracked")
LINKED = ("git worktree add -q ../linked", "put ../linked/README.md KEEP-linked")
PAUSED_REBASE = "commit lib/main.py ours; git rebase -q main || true"

HELD = {
    DIRTY: [
        "git stash; git reset --hard",
        "git stash && git clean -fd",
        "git stash push -- docs && git reset --hard",
        "git stash -u && git stash drop",
        "git stash -u && git stash pop && git reset --hard",
        "git commit -m wip && git reset --hard",
        "git add lib && git commit -m wip && git clean -fd",
        "git add -A && git reset && git checkout .",
        "git add -A || git checkout .",
        "make && git checkout .",
        "git stash push --staged && git reset --hard",
        "git mv lib/core.py docs && git checkout HEAD -- docs && git restore docs",
        "mv lib/new.py README.md && git checkout README.md",
        "mv plan old && mv old/todo.md README.md && git checkout README.md",
        "git diff --stat > ../changes && git checkout .",
        "git diff > /dev/null && git checkout .",
        "git diff > ../changes.patch && git reset --hard",
        "git diff docs > ../changes.patch && git checkout .",
        "cp README.md .. && git checkout lib/core.py",
    ],
    ("untracked",): ["git add -A && git reset --hard", "git add -N . && git checkout ."],
    ("ignored",): ["rm .gitignore && git clean -fd", ": > .gitignore && git clean -fd data"],
    ("put key KEEP-key; echo key >> .gitignore",): ["git stash && git clean -fd"],
    ("stash",): ["git stash apply && git stash drop && git checkout ."],
    (PAUSED_REBASE,): ["git rebase --abort && git reset --hard main"],
    ("git config rebase.autoStash true", "edited", PAUSED_REBASE): ["git rebase --abort && git checkout ."],
    LINKED: [
        "git commit -am x && git worktree remove -f ../linked",
        "git -C ../linked commit -am x && git worktree remove -f ../linked && git branch -D linked",
        "git -C ../linked push origin HEAD && git commit --amend",
        "git -C ../linked switch -d && git -C ../linked commit -am x && git worktree remove -f ../linked",
    ],
    ("nested",): ["mv tools/.git ../away && git clean -fd"],
    ("staged",): ["git reset && git checkout .", "git restore --staged . && git restore ."],
    ("submodule", "sub-edited"): [
        "git stash -u && git reset --hard",
        "git submodule foreach git reset --hard",
        "git submodule foreach git stash && git submodule foreach --recursive 'git checkout .'",
    ],
    ("submodule", "put sub/new.txt KEEP-sub"): ["git submodule foreach 'git add -A; git reset --hard'"],
    ("edited",): ["git diff > changes.patch && git checkout . && git clean -fd"],
    ("topic",): ["git merge --squash topic && git reset --hard && git commit -m x && git branch -D topic"],
    ("git branch twin",): ["git switch main && git branch -D twin && git branch -D feature"],
    ("topic-pushed",): [
        "git switch topic && git commit --amend",
        "git switch topic; git commit --amend",
        "git commit --allow-empty -m x && git reset --hard HEAD~1",
    ],
    (): [
        "git push origin HEAD && git commit --amend",
        "git commit -m x && git push origin HEAD && git commit --amend",
        "git push origin feature; git rebase main",
        "git checkout --detach && git branch -D feature && git reset --hard HEAD~2",
        "git switch main && git rebase origin/main && git commit --amend",
        "git filter-branch --msg-filter cat -- --all",
        "git filter-branch --msg-filter cat HEAD~2..main",
        "gh pr create --fill && git commit --amend",
        "git checkout main && git pull && git commit --amend",
        "git checkout $BRANCH && git commit --amend",
        "sed -i s/first/second/ README.md && make && git checkout README.md",
        "cat > lib/fresh.py <<E\nprint(1)\nE\ngit clean -fd",
        'python3 -c \'open(name(), "w").write("text")\' && git checkout .',
        "patch -p1 <<E\nsome text\nE\ngit checkout .",
        "vim README.md && git checkout .",
        "echo x >> README.md && git reset --hard",
        "git apply <<E\nsome text\nE\ngit checkout .",
        "git reset HEAD~1 && git checkout .",
        "git reset --soft HEAD~1 && git reset --hard",
        "git for-each-repo --config=repos reset --hard",
        "git merge --squash main && git commit -m x && git switch main && git branch -D feature",
        "git rebase --exec 'git reset --hard' main",
        "git -C lib stash pop && git reset --hard",
    ],
}
PASSES = {
    DIRTY: [
        "git stash && git reset --hard",
        "set -e; git stash -u; git reset --hard; git clean -fd",
        "git stash push -m wip -- lib && git checkout HEAD -- lib",
        "git add -A && git checkout . && git clean -fd",
        "git add . && git commit -m wip && git reset --hard",
        "git commit -am wip && git checkout .",
        "git stash && git stash apply && git stash drop",
        "git reset && git checkout -- docs",
        "mv lib/core.py ../core.py && git checkout lib/core.py",
        "mv README.md README.old && git clean -f README.old",
        "git stash && make test && git checkout . && git stash pop",
        "git diff > changes.patch && git checkout .",
        "git diff HEAD -- lib > ../changes.patch; git reset --hard",
        "cp lib/core.py ../core.py; git checkout lib/core.py; make; cp ../core.py lib",
        "git add -A && git commit --amend --no-edit",
        "git branch backup && git stash -u && git reset --hard origin/main",
        "git clone ../remote.git ../copy && cd ../copy && git reset --hard HEAD~1",
    ],
    ("submodule", "edited"): [
        "git commit -am x && git submodule foreach git reset --hard && git submodule foreach git clean -fd"
    ],
    ("staged",): ["git stash push --staged && git reset --hard"],
    (PAUSED_REBASE,): [
        "git rebase --abort && git rebase -X theirs main",
        "git add -A && git rebase --continue && git commit --amend",
    ],
    LINKED: [
        "git -C ../linked commit -am x && git worktree remove -f ../linked",
        "git -C ../linked commit -am x && git merge linked && git worktree remove -f ../linked"
        " && git branch -D linked",
        "git -C ../linked commit -am x && git commit --amend && git reset --hard",
    ],
    ("topic", "git switch -q main; git merge -q --squash topic; git commit -qm x; git switch -q -"): [
        "git branch -D topic"
    ],
    ("pushed",): [
        "git commit -m x && git commit --amend",
        "git commit --fixup HEAD && git commit -m y && git rebase -i HEAD~2",
        "git fetch && git reset --hard origin/feature",
        "git checkout main && git pull && git branch -D feature",
    ],
    ("git switch -q main; git merge -q --squash feature; git commit -qm x; git switch -q -",): [
        "git switch main && git branch -D feature"
    ],
    ("topic", "stash"): [
        "git merge topic && git branch -D topic",
        "git push origin topic && git branch -D topic",
        "git merge --squash topic && git commit -m x && git branch -D topic",
        "git merge --no-commit --no-ff topic; make; git reset --hard",
        "git cherry-pick topic && git commit --amend -m x",
        "git stash apply && git stash drop",
        "git stash apply; git checkout .",
    ],
    (): [
        "git commit --amend && git push origin HEAD",
        "git fetch origin && git rebase origin/main",
        "git fetch origin main:main && git rebase main",
        "git pull --rebase origin main && git commit --amend",
        "git merge main && git commit --amend",
        "git rebase main && git commit --amend",
        "git merge main && git reset --hard ORIG_HEAD",
        "git checkout --detach && git reset --hard HEAD~2",
        "git switch main && git pull && git commit -m x && git commit --amend",
        "git rebase main || git rebase --abort; git checkout .",
        "git merge --abort; git rebase --abort; git reset --hard; git clean -fd",
        "git checkout main && git reset --hard origin/main",
        "git checkout main && git pull && git checkout - && git rebase main",
        "npm test && git commit --amend",
        "npm run format && git checkout .",
        "sh -c 'timeout 5 prettier -w .' && git checkout .",
        "pytest > test.log 2>&1; make | tee build.log; git clean -fd",
        "cp ../mine.py lib/core.py && pytest; git checkout lib",
        "git apply ../fix.patch && pytest; git checkout .",
        "git revert --no-edit HEAD && git reset --hard HEAD~1",
        "git branch backup-$(date +%s) && git reset --hard main",
        "git submodule foreach git reset --hard",
        "git reset README.md && git commit --amend",
        "rm -rf dist && git status && git reset --hard",
        "git diff > ../changes.patch && git checkout .",
        "echo x > notes.txt && git checkout -- lib",
        "sh -c 'rm -rf dist'; timeout 5 ls; git clean -fdx",
        "sudo -u me bash -c 'git reset --hard'",
    ],
}


@pytest.mark.parametrize("states", HELD, ids=str)
def test_a_gate_stays_where_earlier_steps_may_leave_something_to_lose(clone, states):
    clone.prepare(*states)
    assert [command for command in HELD[states] if clone.outcome(command) != "held"] == []


@pytest.mark.parametrize("states", PASSES, ids=str)
def test_a_gate_is_cleared_where_they_surely_leave_nothing(clone, states):
    clone.prepare(*states)
    assert [command for command in PASSES[states] if clone.outcome(command) == "held"] == []


def test_files_that_a_fetch_may_put_in_the_way_are_saved(clone):
    clone.prepare("pushed", "remote-moved", "untracked")
    evaluation = clone.evaluate("git fetch && git reset --hard origin/main")
    assert not evaluation.findings
    assert f"{clone.work}/plan/todo.md" in evaluation.stake.paths


def test_too_many_steps_to_follow_keep_the_gate(clone):
    assert clone.outcome("git add -A && " * 3 + "git reset --hard") != "held"
    assert clone.outcome("git add -A && " * 150 + "git reset --hard") == "held"
    assert (
        clone.outcome("".join(f"git tag t{number}; " for number in range(9)) + "git commit --amend") == "held"
    )
