"""A repository that the command itself makes holds no earlier work, unless the command brings some in."""

START = "echo a > a && git add . && git commit -m a"
CLONE = "git clone ../remote.git ../copy && cd ../copy"

PASS = [
    f"mkdir ../new && cd ../new && git init && {START} && git commit --amend && git reset --hard HEAD~1",
    f"mkdir demo\ncd demo\ngit init -b trunk\n{START}\necho b > a\ngit checkout a\ngit clean -fdx",
    f"cd $(mktemp -d) && git init && {START} && git rebase -i --root",
    "rm -rf plan; git init plan; git -C plan clean -fd",
    "cd ../empty && git init && git fetch ../remote.git main && git reset --hard FETCH_HEAD",
    "cd ../plain && git init && git add . && git commit -m a && git commit --amend && git branch -M trunk",
    f"{CLONE} && make && cd lib && git checkout -f main && git clean -fdx",
    f"{CLONE} && {START} && git commit --amend",
    "git clone ../remote.git\ncd remote\ngit reset --hard HEAD~1",
    f"{CLONE} && git checkout -b x && cd ../work && git checkout docs",
    "git init --bare ../new.git && cd ../new.git && git branch -D topic",
    "cp -r . ../copy && cd ../copy && git checkout .",
    "git worktree add -b trial ../try && git -C ../try merge main && git branch -D trial",
    "git worktree add --detach ../try && git -C ../try reset --hard main && git worktree remove -f ../try",
]
HELD = [
    "git init && git reset --hard",
    "cp -r . ../plain && cd ../plain && git clean -fd",
    "cp -r ../side ../copy && cd ../copy && git reset --hard",
    "git init lib && git -C lib clean -fd",
    "cd ../plain && git init && git clean -fd",
    "git init ../new && mv plan ../new && git -C ../new clean -fd",
    "ln -s work ../new && cd ../new && git init && git reset --hard",
    "git clone ../remote.git ../work; git reset --hard",
    f"{CLONE} && git commit --amend",
    f"{CLONE} && {START} && git push && git commit --amend",
    f"git init ../new && cd ../new && {START} && git push ../remote.git HEAD:x && git commit --amend",
    f"{CLONE} && cd ../work && git reset --hard",
    "git worktree add --detach ../try && git -C ../try branch -D topic",
    "git worktree add ../try topic && git -C ../try reset --hard main",
]


def test_a_gate_is_cleared_only_where_no_earlier_work_can_be(clone):
    clone.prepare("topic", "side", "edited", "untracked", "mkdir ../empty; put ../plain/notes.md KEEP-plain")
    assert [command for command in PASS if clone.outcome(command) == "held"] == []
    assert [command for command in HELD if clone.outcome(command) != "held"] == []
