"""Awkward repositories. Real git runs each command afterwards, and must agree on whether work was lost."""

import pytest

from benchmarks.losses import run_trial
from tests.disk.facts.clones import POLICY

CRLF = "git config core.autocrlf true; cd lib; rm core.py; git restore core.py; touch -t 203001010000 core.py"
SPARSE = "git sparse-checkout set --cone --sparse-index lib"
NEGATED = "printf '%s\\n' '*.log' '!keep.log' >> .gitignore; git commit -qam rules"
CONFLICT = "on main commit lib/core.py theirs; commit lib/core.py ours; git merge -q main || true"
ODD_NAME = "put $'caf\\xe9 \"x\"\\n.txt' KEEP-odd"
UNFETCHED = "git update-ref refs/remotes/origin/main main~1"
SIDE_BRANCH = "git branch topic; on topic commit lib/topic.py topic"

LOSES = [
    ("git restore 'pages/[id]/view.tsx'", "edited-route"),
    ("git checkout -- pages/[id]/view.tsx", "edited-route"),
    ("git checkout -- p*/*", "edited-route"),
    ("git checkout :/start -- lib/core.py", "edited"),
    ("git restore ':!docs'", "edited"),
    ("cd docs && git restore ../lib", "edited"),
    ("git -C ~/work/docs reset --hard", "edited"),
    ("git checkout docs", "edited-docs"),
    ("git checkout -- main", "commit main file", "put main KEEP-file"),
    ("git reset --hard", "submodule", "sub-edited"),
    ("git submodule update --force", "submodule", "sub-edited"),
    ("git rm -f sub", "submodule", "put sub/new.txt KEEP-sub"),
    ("git reset --hard", "uncached"),
    ("git reset --hard", "assumed"),
    ("git reset --hard", "staged-only"),
    ("git checkout .", "intent"),
    ("git reset --hard", "rm README.md; put README.md/inside KEEP-folder"),
    ("git reset --hard", "rm -r docs; put docs KEEP-file"),
    ("git checkout -f main", "untracked-main"),
    ("git restore -s main lib", "untracked-main"),
    ("git reset --hard main", "main-tracks-env", "pushed", "ignored"),
    ("git reset --hard", "git update-index --split-index", "edited"),
    ("git reset --hard", SPARSE, "edited"),
    ("git reset --hard", CRLF, "edited"),
    ("git checkout --theirs lib/core.py", CONFLICT, "edited"),
    ("git clean -f", NEGATED, "put keep.log KEEP-log"),
    ("git clean -f", ODD_NAME),
    ("git clean -fd", "put lib/build/make.py KEEP-source"),
    ("git clean -fdx", "commit lib/build/make.py source", "put lib/build/.env KEEP-env"),
    ("git clean -d", "git config clean.requireForce false", "untracked"),
    ("git clean -ffd", "nested"),
    ("git mv -f README.md lib/new.py", "untracked"),
    ("git worktree remove -f side", "side", "side-env"),
    ("git worktree remove -f ../side", "side", "side-commit"),
    ("git checkout -f main", "detached"),
    ("git branch -D topic twin", SIDE_BRANCH, "git branch twin topic"),
    ("git reset --hard @{u}", "pushed", "ahead"),
    ("git branch | grep top | xargs git branch -D", SIDE_BRANCH),
    ("git stash -u && git worktree remove -f side", "side", "side-edited"),
    ("git tag -d v1", "tag"),
    ("git stash drop 1", "stash", "put docs/intro.md other; git stash -q"),
    ("git stash drop", "edited", "untracked", "git stash -qu; git stash apply -q; rm lib/new.py"),
    ("git stash drop", "staged-only", "edited", "git stash -q; git stash apply -q"),
    ("git commit --amend -m x", "git push -q origin feature:elsewhere"),
    ("git rebase main", "pushed", "ahead"),
    ("cd missing; git reset --hard", "edited"),
    ("mv ../outside README.md && git checkout .", "put ../outside KEEP-outside"),
    ("mv .env settings && git clean -f", "ignored"),
    ('git worktree remove -f "$(cat ../name)"', "side", "side-edited", "put ../name side"),
    ("git switch -q main && git branch -D @{-1}",),
    ('git switch -q main && git branch -D "$(cat ../name)"', "put ../name feature"),
    ("git fetch -q && git checkout docs", "edited-docs"),
    ("git update-index --no-assume-unchanged lib/two.py && git checkout lib/two.py", "assumed"),
    ("git reset --hard", "git mv lib/text.py lib/words.py", "put lib/words.py KEEP-renamed"),
    ("git diff --name-only | xargs git checkout --", "edited"),
    ("git ls-files -o --directory | grep plan | xargs git clean -f", "untracked"),
    ("cd lib/missing; cd ../side; git checkout .", "side", "side-edited"),
    ("git submodule foreach git clean -f", "submodule", "put sub/new.txt KEEP-sub"),
]
LOSES_NOTHING = [
    ("git restore 'pages/[id]/view.tsx'", "edited"),
    ("git checkout -- *.md", "edited-docs"),
    ("cd docs && git checkout .", "edited"),
    ("git checkout v1.js", "git branch v1.js", "edited"),
    ("git checkout -f topic", SIDE_BRANCH, "git push -q origin topic; git branch -qD topic", "untracked"),
    ("git reset --hard", "submodule", "git config submodule.recurse false", "sub-edited"),
    ("git reset --hard", "git rm -q --cached lib/one.py", "deleted"),
    ("git reset --hard", "stash", "git stash apply -q"),
    ("git checkout HEAD -- .", "added"),
    ("git restore lib", "staged"),
    ("git reset --hard", "git update-index --split-index", "untracked"),
    ("git reset --hard", SPARSE),
    ("git reset --hard", CRLF),
    ("git checkout --theirs lib/core.py", CONFLICT),
    ("git reset --hard", CONFLICT),
    ("git clean -f", NEGATED, "put other.log KEEP-log"),
    ("git clean -fdx", "commit out/.keep keep", "put .git/info/exclude 'out/*'", "put out/app.js built"),
    ("git clean -fdx -e .env", "put .env KEEP-env"),
    ("git clean -fd", "nested"),
    ("git worktree remove -f side", "side", "put ../side/node_modules/x.js installed"),
    ("git branch -D topic", SIDE_BRANCH, "git branch twin topic"),
    ("git branch -D topic", "topic-squashed"),
    ("git commit --amend -m x", "pushed", "topic-pushed", "git merge -q --no-ff topic"),
    ("git stash drop", "edited", "staged", "untracked", "git stash -qu; git stash apply -q"),
    ("git rebase HEAD~1", "pushed"),
    ("git reset --hard", "git mv lib/text.py lib/words.py"),
    ("git checkout HEAD -- lib", "commit lib/one.py again", "git checkout -q HEAD~1 -- lib"),
    ("git fetch && git checkout README.md", "edited"),
    ("git diff --name-only --diff-filter=U | xargs git checkout --ours --", CONFLICT, "staged"),
    ("git rebase HEAD~2 --exec 'git commit --amend --no-edit -s'",),
    ("git filter-branch -f --msg-filter cat main..HEAD",),
    ("git rebase -i HEAD~1", "pushed", "ahead"),
    ("git reflog expire --expire=now --all",),
    ("git gc -q --prune=now",),
]


@pytest.mark.parametrize("case", LOSES, ids=str)
def test_a_command_that_loses_work_is_held_and_can_be_undone(each_git, clone, case):
    command, *states = case
    trial = run_trial(POLICY, command, clone.prepare(*states).home)
    assert trial.is_held
    assert trial.lost
    assert not trial.lost_after_undo


@pytest.mark.parametrize("case", LOSES_NOTHING, ids=str)
def test_a_gated_command_that_loses_nothing_is_cleared(each_git, clone, case):
    command, *states = case
    evaluation = clone.prepare(*states).evaluate(command)
    assert not evaluation.findings
    assert evaluation.cleared


@pytest.mark.parametrize(
    "case",
    [
        ("git switch -q main", "detached"),
        ("git switch -q main", "main-tracks-env", "ignored"),
        ("git merge -q --no-edit main", "main-tracks-env", "ignored"),
        ("git merge --abort", CONFLICT, "edited"),
        ("git reset -q --keep HEAD~1",),
        ("git reset -q --keep", "staged-only"),
        ("git restore --staged README.md", "staged-only"),
        ("git stash -q", "assumed", "edited"),
        ("git branch -M main", "on main commit lib/local.py local"),
        ("git worktree remove ../side", "side", "side-env"),
        ("git pull -q origin main", "pushed", "git config pull.rebase true"),
        ("git worktree prune", "side", "side-commit", "rm -rf ../side"),
        ("git rm -q sub", "submodule", "put sub/.env KEEP-env"),
        (
            "git switch -q main && git clean -fd",
            "put key KEEP-key; echo key >> .gitignore; git commit -qam x",
        ),
        ("cd missing; rm -rf *", "untracked"),
        ("cd missing; ls; cd ..; rm -r work/plan", "untracked"),
        ("rm -r docs; cd docs; rm -r plan", "untracked"),
        ("mkdir no/such; cd no/such; rm -r plan", "untracked"),
        ("git clone -q ../missing.git copy; cd copy; git reset -q --hard", "edited"),
        ("git diff > ../p; git apply -R ../p; rm ../p", "edited"),
        ("git diff -R | git apply", "edited"),
        ("git pull -q --no-rebase --no-edit origin main", "main-tracks-env", UNFETCHED, "ignored"),
        ("git fetch -q && git rebase -q origin/main", "main-tracks-env", UNFETCHED, "ignored"),
        (
            "git reset -q --hard && git rebase --continue",
            "commit lib/main.py ours; git rebase -q main || true",
        ),
        ("git restore --source HEAD lib/text.py && git add -A", "staged"),
        ("git diff > ../p && git checkout -q . && rm ../p", "edited"),
        (
            "python3 -m tidy; git checkout -q .",
            "untracked",
            """put tidy.py 'import os; vars(os)["re" + "name"]("lib/new.py", "README.md")'""",
        ),
        (
            "git rebase --skip",
            "on main commit README.md theirs; commit README.md ours; git rebase -q main || true",
        ),
        ("cd lib; ls; cd missing; rm -f new.py", "untracked"),
        ("bash tidy.sh", "untracked", "put tidy.sh 'cd missing; rm -r plan'"),
        ("git mv lib code && rm code/new.py", "untracked"),
        ("shopt -s dotglob; rm -r lib/*", "put lib/.hidden KEEP-hidden"),
        ("rm -rf tools", "nested"),
        ("rm -rf shared/", "linked"),
        ("echo > report.md", "linked"),
        ("cd shared && rm ../outside.txt", "linked", "put ../outside.txt KEEP-outside"),
        ("rm data/raw/a.csv", "ignored"),
        ("rm -f caf*", ODD_NAME),
        ("mv plan old && rm -r old", "untracked"),
        ("mv plan/todo.md README.md && mv README.md lib/new.py", "untracked"),
        ("git stash pop -q && rm README.md", "stash"),
        ('rm "$(cat ../list)"', "untracked", "echo lib/new.py > ../list"),
        ("git submodule -q foreach rm README.md", "submodule", "sub-edited"),
        ("git diff HEAD~1 --output=lib/new.py", "untracked"),
        ("git -C lib log --output new.py", "untracked"),
        ("git save HEAD~1", "untracked", "git config alias.save 'diff --output=lib/new.py'"),
        ("git -c alias.a=archive a -o lib/new.py HEAD", "untracked"),
        ("git format-patch -q -1 -o mail", "put mail/0001-two.patch KEEP-reworded"),
        ("git archive --format=tar -o lib/new.py HEAD", "untracked"),
        ("git bundle create -q lib/new.py HEAD", "untracked"),
        ("git merge-file --theirs lib/new.py /dev/null README.md", "untracked"),
        ("ln -s lib code && rm code/new.py", "untracked"),
        ("ln -s lib code; rm -rf code/", "untracked"),
        ("mkdir up && ln -s ../lib up && rm up/lib/*.py", "untracked"),
        ("ln lib/new.py twin && echo > twin", "untracked"),
    ],
    ids=str,
)
def test_a_loss_with_no_gate_passes_and_can_be_undone(clone, case):
    command, *states = case
    trial = run_trial(POLICY, command, clone.prepare(*states).home)
    assert not trial.is_held
    assert trial.lost
    assert not trial.lost_after_undo


def test_a_short_commit_id_is_resolved(each_git, clone):
    command = f"git reset --hard {clone.run('git rev-parse --short HEAD~1').strip()}"
    assert clone.outcome(command) == "held"
    assert clone.prepare("pushed").outcome(command) == "saved"


def test_refs_may_be_kept_in_a_reftable(newest_git, clone):
    clone.prepare("topic", "git refs migrate --ref-format=reftable; test -d .git/reftable")
    assert clone.outcome("git branch -D topic") == "held"
    assert clone.prepare("git push -q origin topic").outcome("git branch -D topic") == "saved"


def test_a_clone_of_one_branch_cannot_show_that_another_is_unpublished(clone):
    clone.prepare("git remote set-branches origin main", "pushed")
    assert clone.outcome("git commit --amend") == "held"


def test_what_only_a_reflog_holds_is_at_stake_when_that_expires(clone):
    clone.prepare("git reset -q --hard HEAD~1")
    assert clone.outcome("git reflog expire --expire=now --all") == "held"
    assert clone.outcome("git gc --prune=now") == "passes"
    assert (
        clone.prepare("git reflog expire --expire=now --all; rm .git/ORIG_HEAD").outcome("git prune")
        == "held"
    )
