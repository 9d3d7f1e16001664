"""Random repositories and commands, run by bash and git and then undone. INTERLOCK_ROUNDS sets how many."""

import os
import random
import shutil

from benchmarks.losses import MOST_NEEDLESS_SHARE, run_trial
from tests.disk.facts.clones import POLICY, STATES, Clone

ROUNDS = int(os.environ.get("INTERLOCK_ROUNDS", "40"))
SEED = int(os.environ.get("INTERLOCK_SEED", "0"))

WORDS = {
    "FILE": [
        *"lib/core.py lib/text.py lib/new.py lib/added.py lib/one.py lib/two.py lib/intent.py".split(),
        *"README.md docs/intro.md plan/todo.md .env shop.db report.md data/raw/a.csv".split(),
        "'pages/[id]/view.tsx'",
        "'my notes.txt'",
    ],
    "FOLDER": "lib docs plan pages data data/raw dist node_modules tools sub shared/ lib/".split(),
    "GLOB": ["lib/*.py", "*.md", "*/*.md", "pages/*", "lib/[nt]*", "'*.py'", "plan/*", "l*/core.py"],
    "PATH": ["FILE", "FILE", "FILE FILE", "FOLDER", "GLOB", "."],
    "REVISION": "HEAD HEAD~1 HEAD^ HEAD~2 main origin/main feature".split(),
    "BRANCH": "main feature topic".split(),
}
EARLIER_STEPS = """
git status --short
git log --oneline -3 | cat
git add -A
git add PATH
git add -A && git commit -qm wip
git add . && git commit -qm wip
git commit -qam wip
git stash
git stash -u
git stash push -- FILE
git stash pop
git stash apply
git branch backup
git tag before
git push -q origin HEAD
git fetch -q
git fetch -q --prune origin
git checkout -q BRANCH
git switch -q main && git pull -q --ff-only
git checkout -qb next
git merge -q --no-edit topic
git reset -q
git reset -q --soft HEAD~1
git restore --staged .
git diff > ../saved.patch
mv FILE moved.txt
mv FOLDER moved
rm -rf dist
echo start
cp FILE ../copy
git cherry-pick main
git checkout -q --detach
python3 -m compileall -q lib
""".strip().split("\n")
ACTS = """
git reset -q --hard
git reset -q --hard REVISION
git reset -q --hard REVISION && git clean -qfd
git reset -q REVISION
git reset -q --hard $(git rev-parse --short REVISION)
git reset -q --keep REVISION
git reset -q --merge
git checkout -- PATH
git checkout PATH
git checkout REVISION -- PATH
git checkout -qf BRANCH
git checkout -q BRANCH
git checkout -qB BRANCH REVISION
git switch -q --discard-changes BRANCH
git switch -qC BRANCH
git restore PATH
git restore --staged PATH
git restore --staged --worktree PATH
git restore --source REVISION PATH
cd lib && git checkout .
git -C docs restore :/
git clean -qf
git clean -qfd
git clean -qfdx
git clean -qfdX
git clean -qffd
git clean -qfdx -e .env PATH
git rm -qrf PATH
git mv -f lib/one.py FILE
git checkout-index -af
git read-tree --reset -u REVISION
git show HEAD:lib/core.py > lib/core.py
git branch -D BRANCH
git branch --merged REVISION | grep -v BRANCH | xargs -r git branch -D
git branch | grep -v BRANCH | xargs -r git branch -D
git branch -f BRANCH REVISION
git branch -M BRANCH
git tag -d v1
git tag -f v1
git update-ref -d refs/heads/topic
git stash drop
git stash clear
git worktree remove ../side
git worktree remove --force ../side
git submodule -q deinit -f sub
git submodule -q update --force
git submodule -q foreach git reset -q --hard
git commit -q --amend -m again
git commit -q --amend --no-edit -a
git rebase -q REVISION
git rebase -qf $(git merge-base HEAD REVISION)
git rebase -q --autostash origin/main
git rebase -q --onto HEAD~2 HEAD~1
git pull -q --rebase origin main
git merge -q --no-edit main
rm -f FILE
rm -f GLOB
rm -rf FOLDER
rm -rf FOLDER FILE moved moved.txt
cd lib && rm -f ../FILE
for name in FILE FILE; do rm -f "$name"; done
rm -f $(git ls-files -mo --exclude-standard)
find . -name '*.py' -delete
find FOLDER -type f -exec rm {} +
find . -name __pycache__ | xargs rm -rf
echo new > FILE
: > FILE
cat README.md | tee FILE > /dev/null
cp docs/intro.md FILE
cp -r docs/. FOLDER
mv lib/one.py FILE
sed -i '/KEEP/d' FILE
truncate -s 0 FILE
ln -sf README.md FILE
git archive HEAD | tar -x
python3 -c "open('lib/core.py', 'w').close()"
""".strip().split("\n")


def random_states(rng):
    chosen = sorted(rng.sample(range(len(STATES)), rng.choice([0, 1, 2, 3, 4, 6])))
    names = [list(STATES)[at] for at in chosen]
    topics = [name for name in names if name.startswith("topic")]
    return [name for name in names if name not in topics[1:]]


def random_command(rng):
    steps = [*rng.sample(EARLIER_STEPS, rng.choice([0, 0, 0, 1, 1, 2])), rng.choice(ACTS)]
    command = rng.choice([" && ", " && ", " && ", "; "]).join(steps)
    while found := [name for name in WORDS if name in command]:
        command = command.replace(found[0], rng.choice(WORDS[found[0]]), 1)
    return command


def what_it_acts_on(command):
    """The states without which the command would only fail."""
    needs = {"../side": "side", "submodule": "submodule", "v1": "tag"}
    return [state for word, state in needs.items() if word in command]


def test_every_loss_is_held_or_undone_and_few_harmless_commands_are_held(template, tmp_path):
    missed, needless, harmless, harmful = [], [], 0, 0
    for number in range(ROUNDS):
        rng = random.Random(f"{SEED} {number}")
        command = random_command(rng)
        wanted = {*random_states(rng), *what_it_acts_on(command)}
        if "git add" in command or "git commit" in command:
            wanted.discard("staged-only")  # Staging a file again replaces what was staged, as it is meant to.
        states = [name for name in STATES if name in wanted]
        clone = Clone(template, tmp_path / "home").prepare(*states)
        # A command that git refuses loses nothing, and says nothing about needless prompts either.
        trial = run_trial(POLICY, f"{command} && mkdir ~/succeeded", clone.home)
        if trial.lost_after_undo:  # Even a held command is saved, for when it is approved.
            missed.append((command, states, trial))
        if trial.lost:
            harmful += 1
        elif (clone.home / "succeeded").exists():
            harmless += 1
            if trial.is_held:
                needless.append((command, states))
        shutil.rmtree(clone.home)
    print(f"{harmful} real losses, {len(missed)} missed; {harmless} harmless, {len(needless)} held")
    print(*missed, *needless, sep="\n")
    assert harmful
    assert not missed
    assert len(needless) <= max(1, MOST_NEEDLESS_SHARE * harmless)
