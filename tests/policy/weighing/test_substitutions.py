"""Words that git itself prints for a later run of git."""

import pytest

from interlock.model.evaluation import ORDINARY
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from tests.disk.facts.clones import POLICY

BRANCHES = "git branch done HEAD~1; git branch old/one main; git branch docs; on docs commit docs/a.md docs"

CASES = {
    ("pushed", "ahead", "git remote set-head origin main; git tag v1"): {
        "git reset --hard $(git rev-parse --short HEAD)": "passes",
        "git reset --hard $(git rev-parse HEAD)~1": "saved",
        "git reset --hard $(git rev-parse HEAD~1)": "saved",
        "git tag -d v1 && git reset --hard $(git rev-parse HEAD~1)": "held",
        "git rebase -i $(git rev-parse HEAD~1)": "saved",
        "git rebase -i $(git rev-parse HEAD)^^": "held",
        "git rebase -i $(git merge-base HEAD main)": "held",
        "git rebase -i $(git merge-base HEAD origin/$(git branch --show-current))": "saved",
        "git rebase -i HEAD~$(git rev-list --count @{u}..)": "saved",
        "git rebase -i HEAD~$(git rev-list --count main..)": "held",
        "git rebase -i $(git describe --tags --abbrev=0)": "saved",
        "git rebase -i $(git rev-parse nothing)": "held",
        "git rebase -i $(git log -1 --format=%s)": "held",
        "AT=$(git rev-parse HEAD); git commit -m x; git reset --hard $AT": "held",
        "for at in HEAD~3 HEAD; do OLD=$NEW; NEW=$(git rev-parse $at); done; git rebase -i $OLD": "held",
        "AT=$(git rev-parse HEAD); cd ../other && git reset --hard $AT": "held",
    },
    ("git remote set-head origin main",): {
        "git rebase $(git merge-base HEAD main)": "passes",
        "git reset --hard $(git rev-parse --short HEAD~1)": "held",
        "git fetch && git rebase -i $(git merge-base HEAD origin/main)": "saved",
        "git fetch && git rebase origin/$(git symbolic-ref refs/remotes/origin/HEAD | cut -d/ -f4)": "saved",
        "B=$(git branch --show-current); git switch main && git branch -D $B": "held",
        "B=$(git branch --show-current); git push origin $B && git switch main && git branch -D $B": "saved",
        "git branch --merged | grep -v feature | xargs -r git branch -D": "passes",
    },
    (BRANCHES,): {
        "git branch --merged | grep -v '^\\*' | xargs git branch -D": "saved",
        "git branch --merged | xargs -n1 git branch -D": "saved",
        "git branch -D $(git branch --merged)": "held",
        "git branch | grep old/ | xargs git branch -D": "saved",
        "git branch | grep -v old/ | xargs git branch -D": "held",
        "git branch | grep -P 'old(?=/)' | xargs git branch -D": "held",
        "git branch | head -1 | xargs git branch -D": "held",
        "git branch --no-merged | xargs git branch -D": "held",
        "git branch --merged | sed s/ne/cs/ | xargs git branch -D": "held",
        "git switch main && git pull && git branch --merged | grep -v main | xargs git branch -D": "saved",
        "git switch main && git branch | grep -v '[*]' | xargs git branch -D": "held",
        "git fetch -p && git branch -vv | awk '/: gone]/{print $1}' | xargs git branch -D": "saved",
        "git branch | grep -e old | while read b; do git branch -D $b; done; ls": "saved",
        "for b in $(git for-each-ref --format='%(refname:short)'); do git branch -D $b; done": "held",
    },
    ("deleted", "edited"): {
        "git ls-files -d | xargs git checkout --": "passes",
        "git restore $(git ls-files --deleted)": "passes",
        "git ls-files -m | xargs git checkout --": "held",
    },
}


@pytest.mark.parametrize("states", CASES, ids=str)
def test_a_listing_is_weighed_as_what_it_would_print(clone, states):
    clone.prepare(*states)
    assert {command: clone.outcome(command) for command in CASES[states]} == CASES[states]


def test_a_listing_is_not_asked_for_unless_something_may_be_lost():
    command = 'echo "$(git rev-parse HEAD)"; git checkout -b "fix-$(git rev-parse --short HEAD)"'
    assert evaluate(POLICY, Request(Command(command), "/srv/shop"), {}) is ORDINARY


def test_a_listing_with_a_fallback_can_be_read(clone):
    command = "git rebase -i $(git merge-base HEAD main || git rev-parse HEAD~3)"
    assert [finding.gate for finding in clone.evaluate(command).findings] == ["git.history-rewrite"]


def test_a_push_of_the_current_branch_by_name_is_held_only_where_that_is_protected(clone):
    policy, command = (
        load_policy('protected_branches = ["main"]'),
        "git push origin $(git branch --show-current)",
    )
    assert clone.outcome(command, policy) == "passes"
    assert clone.prepare("git switch -q main").outcome(command, policy) == "held"
