"""What the git subcommands that change files or the index have done, if they succeeded."""

import posixpath

from interlock.model.facts import Kind
from interlock.model.text import UNKNOWN, Arg, has_glob
from interlock.policy.weighing import operands
from interlock.policy.weighing.git_step import GitStep
from interlock.policy.weighing.operands import Switch, has
from interlock.policy.weighing.program_steps import is_fed_text
from interlock.policy.weighing.progress import TRACKED, Files

_ASKS_WHICH = ("--patch", "--interactive", "--edit", "--pathspec-from-file")


def _files(step: GitStep, kinds: frozenset[Kind], pathspecs: list[Arg]) -> Files:
    """The files that the pathspecs surely cover. A glob or a magic word is given no credit."""
    if not pathspecs or pathspecs == [":/"]:
        return Files(kinds)
    if any(word.startswith(":") or UNKNOWN in word for word in pathspecs):
        return Files(kinds, ())
    plain = [word for word in pathspecs if not has_glob(word)]
    return Files(kinds, tuple(posixpath.normpath(posixpath.join(step.setup.folder, word)) for word in plain))


def _save(step: GitStep, files: Files) -> None:
    """What was added is saved with what is staged, unless only some paths are."""
    step.progress.saved.append(files)
    if files.below == ("/",):
        step.progress.saved += step.progress.added
        step.progress.added = []
        step.progress.index_doubt = ""


def add(step: GitStep) -> None:
    run = step.run
    pathspecs = run.operands[1:]
    if has(run, *_ASKS_WHICH, "--intent-to-add", "--refresh"):
        step.progress.reshuffled.add(Kind.UNTRACKED)
    elif has(run, "--update"):
        step.progress.added.append(_files(step, TRACKED, pathspecs))
    elif pathspecs or has(run, "--all"):
        ignored = {Kind.IGNORED} if has(run, "--force") else set()
        step.progress.added.append(_files(step, TRACKED | {Kind.UNTRACKED} | ignored, pathspecs))


def commit(step: GitStep) -> None:
    run, progress = step.run, step.progress
    if has(run, "--short", "--porcelain", "--long"):
        return
    if run.operands[1:] and not has(run, *_ASKS_WHICH[:2]):
        _save(step, _files(step, TRACKED, run.operands[1:]))
    elif not (has(run, "--only", "--pathspec-from-file") or Kind.STAGED in progress.reshuffled):
        _save(step, Files(TRACKED if has(run, "--all") else frozenset({Kind.STAGED})))
        progress.squashed += progress.squashing
    parent = progress.head_tip.back(1) if has(run, "--amend") else progress.head_tip
    progress.tips[progress.head] = parent.with_commit(run.step.number)


def stash(step: GitStep) -> None:
    run, progress = step.run, step.progress
    action, words = operands.read_stash(run)
    if action in ("list", "show", "create"):
        return
    progress.applied_stash = operands.stash_entry(words) if action == "apply" else ""
    progress.has_changed_stash |= action != "apply"
    progress.has_applied_stash |= action in ("apply", "pop")
    # What a stash puts in the files becomes unsaved work only once that stash is gone.
    if progress.has_applied_stash and action in ("pop", "drop", "clear"):
        step.doubt_files()
    elif action in ("push", "save") and not has(run, *_ASKS_WHICH):
        kinds = {Kind.STAGED} if has(run, "--staged") else set(TRACKED)
        if has(run, "--include-untracked", "--all"):
            kinds.add(Kind.UNTRACKED)
        if has(run, "--all"):
            kinds.add(Kind.IGNORED)
        if not progress.reshuffled:
            _save(step, _files(step, frozenset(kinds), words if action == "push" else []))
    elif action not in ("push", "save", "apply", "drop", "clear"):
        step.doubt_all()


def checkout(step: GitStep) -> None:
    progress = step.progress
    checkout = operands.read_checkout(step.run, progress, step.ask)
    if not isinstance(checkout, Switch):
        return
    if UNKNOWN in checkout.ref:
        progress.ref_doubt = step.name
        return
    if checkout.sets_ref:
        progress.tips[checkout.ref] = checkout.tip
    if checkout.ref != progress.head:
        progress.switch_to(checkout.ref)
    if has(step.run, "--merge", "--orphan"):
        step.doubt_files()


def reset(step: GitStep) -> None:
    progress = step.progress
    reset = operands.read_reset(step.run, progress, step.ask)
    if reset.target:
        progress.tips[progress.head] = reset.target
    if reset.mode in ("--soft", "--mixed") and reset.target:
        progress.index_doubt = step.name  # What the commits held is now uncommitted work.
    if reset.mode == "--mixed":
        _unstage(step)


def _unstage(step: GitStep) -> None:
    step.progress.reshuffled.add(Kind.STAGED)
    step.progress.file_doubt = step.progress.file_doubt or step.progress.index_doubt
    if step.progress.added:
        step.progress.added = []
        step.progress.reshuffled |= {Kind.CHANGED, Kind.UNTRACKED}


def restore(step: GitStep) -> None:
    if has(step.run, "--staged") and not has(step.run, "--worktree"):
        _unstage(step)


def move_or_remove(step: GitStep) -> None:
    if step.run.operands[0] == "mv" or has(step.run, "--cached"):
        step.progress.reshuffled |= TRACKED
    step.progress.has_moved_files |= step.run.operands[0] == "mv"


def apply(step: GitStep) -> None:
    """A patch that is in a file is still there afterwards."""
    if is_fed_text(step.run) and not has(step.run, "--check", "--stat"):
        step.doubt_files()
