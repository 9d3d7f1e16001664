"""Following one step of git: what it has done to the repository, if it succeeded."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, replace

from interlock.model.effects import Run
from interlock.model.facts import Kind, Setup
from interlock.model.text import UNKNOWN, Arg, has_glob
from interlock.policy.weighing import operands
from interlock.policy.weighing.operands import Ask, Switch, has, value_of
from interlock.policy.weighing.program_steps import is_fed_text
from interlock.policy.weighing.progress import TRACKED, UNKNOWN_TIP, Files, Progress, Tip
from interlock.readers.programs.git.pushes import BRANCHES, Push, is_push

_RESUMING = ("--continue", "--skip", "--abort", "--quit")
_ASKS_WHICH = ("--patch", "--interactive", "--edit", "--pathspec-from-file")
_ONLY_DISCARD = frozenset("clean checkout-index gc prune reflog repack maintenance submodule".split())
"""They make no new work and move no ref. What they lose is weighed when their own turn comes."""


@dataclass(slots=True)
class GitStep:
    run: Run
    setup: Setup
    ask: Ask
    progress: Progress

    def follow(self) -> None:
        verb = self.run.operands[0]
        if has(self.run, "--dry-run", "--help"):
            return
        self.progress.has_run_git = True
        self.progress.has_reset_files |= verb in ("stash", "reset", "checkout", "restore", "clean")
        if verb not in ("add", "commit"):
            self.progress.squashing = ()
        if verb in _ONLY_DISCARD:
            return
        if verb not in ("stash", "add", "commit"):
            self.progress.applied_stash = ""
        start = self.progress.head_tip
        _FOLLOWERS.get(verb, GitStep.doubt_all)(self)
        moves_head = self.progress.head_tip != start
        self.progress.orig_head = start if verb in ("merge", "reset") and moves_head else UNKNOWN_TIP

    @property
    def name(self) -> str:
        return f"git {self.run.operands[0]}"

    def doubt_all(self) -> None:
        self.progress.file_doubt = self.progress.ref_doubt = self.name

    def doubt_files(self) -> None:
        self.progress.file_doubt = self.name

    def _files(self, kinds: frozenset[Kind], pathspecs: list[Arg]) -> Files:
        """The files that the pathspecs surely cover. A glob or a magic word is given no credit."""
        if not pathspecs or pathspecs == [":/"]:
            return Files(kinds)
        if any(word.startswith(":") or UNKNOWN in word for word in pathspecs):
            return Files(kinds, ())
        plain = [word for word in pathspecs if not has_glob(word)]
        return Files(
            kinds, tuple(posixpath.normpath(posixpath.join(self.setup.folder, word)) for word in plain)
        )

    def _save(self, files: Files) -> None:
        """What was added is saved with what is staged, unless only some paths are."""
        self.progress.saved.append(files)
        if files.below == ("/",):
            self.progress.saved += self.progress.added
            self.progress.added = []
            self.progress.index_doubt = ""

    def add(self) -> None:
        run = self.run
        pathspecs = run.operands[1:]
        if has(run, *_ASKS_WHICH, "--intent-to-add", "--refresh"):
            self.progress.reshuffled.add(Kind.UNTRACKED)
        elif has(run, "--update"):
            self.progress.added.append(self._files(TRACKED, pathspecs))
        elif pathspecs or has(run, "--all"):
            ignored = {Kind.IGNORED} if has(run, "--force") else set()
            self.progress.added.append(self._files(TRACKED | {Kind.UNTRACKED} | ignored, pathspecs))

    def commit(self) -> None:
        run, progress = self.run, self.progress
        if has(run, "--short", "--porcelain", "--long"):
            return
        if run.operands[1:] and not has(run, *_ASKS_WHICH[:2]):
            self._save(self._files(TRACKED, run.operands[1:]))
        elif not (has(run, "--only", "--pathspec-from-file") or Kind.STAGED in progress.reshuffled):
            self._save(Files(TRACKED if has(run, "--all") else frozenset({Kind.STAGED})))
            progress.squashed += progress.squashing
        parent = progress.head_tip.back(1) if has(run, "--amend") else progress.head_tip
        progress.tips[progress.head] = parent.with_commit(run.step.number)

    def stash(self) -> None:
        run, progress = self.run, self.progress
        action, words = operands.read_stash(run)
        if action in ("list", "show", "create"):
            return
        progress.applied_stash = operands.stash_entry(words) if action == "apply" else ""
        progress.has_changed_stash |= action != "apply"
        progress.has_applied_stash |= action in ("apply", "pop")
        # What a stash puts in the files becomes unsaved work only once that stash is gone.
        if progress.has_applied_stash and action in ("pop", "drop", "clear"):
            self.doubt_files()
        elif action in ("push", "save") and not has(run, *_ASKS_WHICH):
            kinds = {Kind.STAGED} if has(run, "--staged") else set(TRACKED)
            if has(run, "--include-untracked", "--all"):
                kinds.add(Kind.UNTRACKED)
            if has(run, "--all"):
                kinds.add(Kind.IGNORED)
            if not progress.reshuffled:
                self._save(self._files(frozenset(kinds), words if action == "push" else []))
        elif action not in ("push", "save", "apply", "drop", "clear"):
            self.doubt_all()

    def checkout(self) -> None:
        progress = self.progress
        checkout = operands.read_checkout(self.run, progress, self.ask)
        if not isinstance(checkout, Switch):
            return
        if UNKNOWN in checkout.ref:
            progress.ref_doubt = self.name
            return
        if checkout.sets_ref:
            progress.tips[checkout.ref] = checkout.tip
        if checkout.ref != progress.head:
            progress.switch_to(checkout.ref)
        if has(self.run, "--merge", "--orphan"):
            self.doubt_files()

    def reset(self) -> None:
        progress = self.progress
        reset = operands.read_reset(self.run, progress, self.ask)
        if reset.target:
            progress.tips[progress.head] = reset.target
        if reset.mode in ("--soft", "--mixed") and reset.target:
            progress.index_doubt = self.name  # What the commits held is now uncommitted work.
        if reset.mode == "--mixed":
            self._unstage()

    def _unstage(self) -> None:
        self.progress.reshuffled.add(Kind.STAGED)
        self.progress.file_doubt = self.progress.file_doubt or self.progress.index_doubt
        if self.progress.added:
            self.progress.added = []
            self.progress.reshuffled |= {Kind.CHANGED, Kind.UNTRACKED}

    def restore(self) -> None:
        if has(self.run, "--staged") and not has(self.run, "--worktree"):
            self._unstage()

    def move_or_remove(self) -> None:
        if self.run.operands[0] == "mv" or has(self.run, "--cached"):
            self.progress.reshuffled |= TRACKED
        self.progress.has_moved_files |= self.run.operands[0] == "mv"

    def change_refs(self) -> None:
        progress = self.progress
        changes = operands.ref_changes(self.run, progress)
        if UNKNOWN in "".join(changes) or has(self.run, "--stdin"):
            progress.ref_doubt = self.name
            return
        progress.tips |= changes
        if progress.head in changes and changes[progress.head] is None:  # It was renamed.
            progress.head = next(reversed(changes))
        elif progress.head in changes:
            self.doubt_files()

    def push(self) -> None:
        progress = self.progress
        if not is_push(self.run):
            return
        for update in Push(
            self.run, self.setup, progress.branch(self.setup), progress.new_branches
        ).updates():
            tip = progress.resolve(update.source)
            if not update.source:
                progress.has_fetched = True  # The record of the deleted branch goes, as in a pruning fetch.
            elif tip == UNKNOWN_TIP or "*" in update.source:
                progress.ref_doubt = self.name
            else:
                progress.pushed.append(tip)
        if has(self.run, "--tags"):
            progress.ref_doubt = self.name

    def fetch(self) -> None:
        self.progress.has_fetched = True
        is_forced = has(self.run, "--force") or any(word.startswith("+") for word in self.run.operands)
        for ref in operands.fetched_refs(self.run):
            if "*" in ref or UNKNOWN in ref:
                self.progress.ref_doubt = self.name
            # Unless it is forced, a fetch only moves a ref forward.
            tip = None if is_forced else self.progress.tip(ref)
            self.progress.tips[ref] = replace(tip, is_exact=False) if tip else UNKNOWN_TIP

    def remote(self) -> None:
        if self.run.operands[1:2] in (["update"], ["prune"], ["remove"], ["rm"], ["rename"]):
            self.progress.has_fetched = True

    def pull(self) -> None:
        self.fetch()
        self.add_commits()

    def add_commits(self) -> None:
        """A merge, or anything else that puts commits from elsewhere on the branch."""
        run, progress = self.run, self.progress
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
            progress.ref_doubt = self.name

    def pick(self) -> None:
        """`git cherry-pick` and `git revert` make one commit for each that they name."""
        run, progress = self.run, self.progress
        named = run.operands[1:]
        is_plain = not has(run, *_RESUMING, "--no-commit", "--ff", "--empty")
        if not is_plain or len(named) != 1 or UNKNOWN in named[0] or ".." in named[0]:
            self.add_commits()
            return
        progress.tips[progress.head] = progress.head_tip.with_commit(run.step.number)
        progress.copied_commits |= {run.step.number}

    def apply(self) -> None:
        """A patch that is in a file is still there afterwards."""
        if is_fed_text(self.run) and not has(self.run, "--check", "--stat"):
            self.doubt_files()

    def rebase(self) -> None:
        run, progress = self.run, self.progress
        if has(run, *_RESUMING) and not progress.has_changed_refs:
            self._end_rebase()
            return
        if has(run, *_RESUMING, "--exec", "--update-refs") or UNKNOWN in "".join(run.operands[2:]):
            self.doubt_all()
            return
        base = value_of(run, "--onto") or next(iter(run.operands[1:]), "@{upstream}")
        onto = replace(progress.resolve(base), is_exact=False)
        if run.operands[2:]:
            progress.switch_to(BRANCHES + run.operands[2])
        progress.rebased[run.step.number] = progress.head_tip
        progress.tips[progress.head] = onto.with_commit(run.step.number)

    def _end_rebase(self) -> None:
        """It goes back to its branch, which an abort leaves unmoved. With none under way it does nothing."""
        run, progress, branch = self.run, self.progress, self.setup.paused_rebase
        if branch == "HEAD" or self.setup.has_autostash:
            self.doubt_all()
        elif branch and not has(run, "--quit"):
            progress.switch_to(branch)
            if not has(run, "--abort"):
                progress.rebased[run.step.number] = Tip(branch)
                progress.tips[branch] = Tip("HEAD", is_exact=False).with_commit(run.step.number)

    def worktree(self) -> None:
        if name := value_of(self.run, "-B"):
            self.progress.tips[BRANCHES + name] = UNKNOWN_TIP


_FOLLOWERS: dict[str, Callable[[GitStep], None]] = {
    "add": GitStep.add,
    "am": GitStep.add_commits,
    "apply": GitStep.apply,
    "branch": GitStep.change_refs,
    "checkout": GitStep.checkout,
    "cherry-pick": GitStep.pick,
    "commit": GitStep.commit,
    "fetch": GitStep.fetch,
    "merge": GitStep.add_commits,
    "mv": GitStep.move_or_remove,
    "pull": GitStep.pull,
    "push": GitStep.push,
    "rebase": GitStep.rebase,
    "remote": GitStep.remote,
    "reset": GitStep.reset,
    "restore": GitStep.restore,
    "revert": GitStep.pick,
    "rm": GitStep.move_or_remove,
    "stash": GitStep.stash,
    "switch": GitStep.checkout,
    "tag": GitStep.change_refs,
    "update-index": GitStep.doubt_files,
    "update-ref": GitStep.change_refs,
    "worktree": GitStep.worktree,
}
