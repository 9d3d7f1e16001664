"""What the git subcommands that move refs have done, if they succeeded."""

from dataclasses import replace

from interlock.model.text import UNKNOWN
from interlock.policy.weighing import operands
from interlock.policy.weighing.git_step import GitStep
from interlock.policy.weighing.operands import has, value_of
from interlock.policy.weighing.progress import UNKNOWN_TIP, Tip
from interlock.readers.programs.git.pushes import BRANCHES, Push, is_push

_RESUMING = ("--continue", "--skip", "--abort", "--quit")


def change_refs(step: GitStep) -> None:
    progress = step.progress
    changes = operands.ref_changes(step.run, progress)
    if UNKNOWN in "".join(changes) or has(step.run, "--stdin"):
        progress.ref_doubt = step.name
        return
    progress.tips |= changes
    if progress.head in changes and changes[progress.head] is None:  # It was renamed.
        progress.head = next(reversed(changes))
    elif progress.head in changes:
        step.doubt_files()


def push(step: GitStep) -> None:
    progress = step.progress
    if not is_push(step.run):
        return
    for update in Push(step.run, step.setup, progress.branch(step.setup), progress.new_branches).updates():
        tip = progress.resolve(update.source)
        if not update.source:
            progress.has_fetched = True  # The record of the deleted branch goes, as in a pruning fetch.
        elif tip == UNKNOWN_TIP or "*" in update.source:
            progress.ref_doubt = step.name
        else:
            progress.pushed.append(tip)
    if has(step.run, "--tags"):
        progress.ref_doubt = step.name


def fetch(step: GitStep) -> None:
    step.progress.has_fetched = True
    is_forced = has(step.run, "--force") or any(word.startswith("+") for word in step.run.operands)
    for ref in operands.fetched_refs(step.run):
        if "*" in ref or UNKNOWN in ref:
            step.progress.ref_doubt = step.name
        # Unless it is forced, a fetch only moves a ref forward.
        tip = None if is_forced else step.progress.tip(ref)
        step.progress.tips[ref] = replace(tip, is_exact=False) if tip else UNKNOWN_TIP


def remote(step: GitStep) -> None:
    if step.run.operands[1:2] in (["update"], ["prune"], ["remove"], ["rm"], ["rename"]):
        step.progress.has_fetched = True


def pull(step: GitStep) -> None:
    fetch(step)
    add_commits(step)


def add_commits(step: GitStep) -> None:
    """A merge, or anything else that puts commits from elsewhere on the branch."""
    run, progress = step.run, step.progress
    if has(run, "--squash") and run.operands[0] == "merge":
        progress.squashing = tuple(map(progress.resolve, run.operands[1:]))
    if has(run, "--no-commit", "--squash") or "--no-commit" in run.argv:
        return  # What it puts in the files is in the commits that it comes from.
    if has(run, "--abort", "--quit") and run.operands[0] == "merge":
        return
    tip = replace(progress.head_tip, is_exact=False)
    for word in run.operands[1:] if run.operands[0] == "merge" else ():
        other = progress.resolve(word)
        merged = (*tip.merged, other.revision, *other.merged)
        tip = replace(tip, new_commits=tip.new_commits + other.new_commits, merged=merged)
    progress.tips[progress.head] = tip
    if has(run, *_RESUMING) and run.operands[0] != "merge":
        progress.ref_doubt = step.name


def pick(step: GitStep) -> None:
    """`git cherry-pick` and `git revert` make one commit for each that they name."""
    run, progress = step.run, step.progress
    named = run.operands[1:]
    is_plain = not has(run, *_RESUMING, "--no-commit", "--ff", "--empty")
    if not is_plain or len(named) != 1 or UNKNOWN in named[0] or ".." in named[0]:
        add_commits(step)
        return
    progress.tips[progress.head] = progress.head_tip.with_commit(run.step.number)
    progress.copied_commits |= {run.step.number}


def rebase(step: GitStep) -> None:
    run, progress = step.run, step.progress
    if has(run, "--abort") and not step.setup.paused_rebase:
        return  # At most it takes back an earlier step that failed, and so is taken to have done nothing.
    if has(run, *_RESUMING) and not progress.has_changed_refs:
        _end_rebase(step)
        return
    if has(run, *_RESUMING, "--exec", "--update-refs") or UNKNOWN in "".join(run.operands[2:]):
        step.doubt_all()
        return
    base = value_of(run, "--onto") or next(iter(run.operands[1:]), "@{upstream}")
    onto = replace(progress.resolve(base), is_exact=False)
    if run.operands[2:]:
        progress.switch_to(BRANCHES + run.operands[2])
    progress.rebased[run.step.number] = progress.head_tip
    progress.tips[progress.head] = onto.with_commit(run.step.number)


def _end_rebase(step: GitStep) -> None:
    """It goes back to its branch, which an abort leaves unmoved. With none under way it does nothing."""
    run, progress, branch = step.run, step.progress, step.setup.paused_rebase
    if branch == "HEAD" or step.setup.has_autostash:
        step.doubt_all()
    elif branch and not has(run, "--quit"):
        progress.switch_to(branch)
        if not has(run, "--abort"):
            progress.rebased[run.step.number] = Tip(branch)
            progress.tips[branch] = Tip("HEAD", is_exact=False).with_commit(run.step.number)


def worktree(step: GitStep) -> None:
    if name := value_of(step.run, "-B"):
        step.progress.tips[BRANCHES + name] = UNKNOWN_TIP
