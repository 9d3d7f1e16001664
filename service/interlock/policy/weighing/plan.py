"""The questions that decide what one run of git would lose, given how the earlier steps left things."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from interlock.model.effects import Run
from interlock.model.facts import (
    CheckoutLoss,
    CleanLoss,
    Discards,
    Kind,
    LossQuestion,
    Pathspec,
    RefLoss,
    RewriteLoss,
    SomeRefsLoss,
)
from interlock.model.text import UNKNOWN, Arg
from interlock.policy.weighing.operands import Ask
from interlock.policy.weighing.paths import live_pattern, may_overlap
from interlock.policy.weighing.progress import TAGS, TRACKED, UNKNOWN_TIP, Copy, Progress, Tip
from interlock.readers.programs.git.pushes import BRANCHES

UNKNOWN_TARGET = "what it acts on is not known"

_NAMES_NO_ONE_REF = re.compile(rf"{UNKNOWN}|\*|@\{{|/-$")
"""A name that is unknown, is a glob, or stands for a branch that was checked out before."""


def after(step: str) -> str:
    name = step if " " in step and not step.startswith("git ") else f"`{step.replace(UNKNOWN, '*')}`"
    return f"it comes after {name}, which may change that"


@dataclass(slots=True)
class Plan:
    run: Run
    progress: Progress
    ask: Ask
    questions: list[LossQuestion] = field(default_factory=list)
    harmless: list[LossQuestion] = field(default_factory=list)
    """Those of the questions whose answer is to be saved, but is no loss."""
    doubts: list[str] = field(default_factory=list)
    """Why the answers cannot be the whole truth."""
    wary_of: set[Kind] = field(default_factory=set)
    """Kinds of file that earlier steps may have put in its way, wherever they are today."""
    discards_files: bool = False
    """Whether it throws uncommitted changes away."""
    spares_index: bool = False
    """Whether what is staged is safe from it."""
    written: list[tuple[str, str]] = field(default_factory=list)
    """What earlier steps wrote that it may discard, each with the program that wrote it."""
    copies: list[Copy] = field(default_factory=list)
    """Those that earlier steps may have put in its way."""
    is_widened: bool = False
    """Whether the whole work tree stands in for words that are surely paths, though not known ones."""
    is_disguised: bool = False
    """Whether it checks out paths, where its text alone could as well name a branch."""
    needs_precaution: bool = False
    """Whether it may lose files that no question covers."""
    brings_unknown_files: bool = False
    """Whether it checks out commits that are yet to be fetched, whose files overwrite any ignored ones."""
    _reaches: list[tuple[Pathspec, ...]] = field(default_factory=list)
    """The pathspecs of each discard."""

    def may_discard(self, path: str) -> bool:
        """Whether a file that is at `path` today may be among those that it acts on."""
        progress = self.progress
        if progress.has_moved_files or self.run.cwd != progress.root:
            return True
        return any(self._may_reach(pathspecs, path) for pathspecs in self._reaches)

    def pathspecs(self, words: Iterable[Arg]) -> tuple[Pathspec, ...]:
        """With an unknown word there are none, so that the whole work tree is looked at."""
        words = list(words)
        unknown = [word for word in words if UNKNOWN in word]
        if not all(word.startswith("./") for word in unknown) or "--pathspec-from-file" in self.run.options:
            self.doubts.append(UNKNOWN_TARGET)
            return ()
        if unknown:
            self.is_widened = True
            return ()
        return tuple(Pathspec(str(word), live_pattern(word)) for word in words)

    def lose_files(
        self, question: LossQuestion, pathspecs: tuple[Pathspec, ...] = (), spares_index: bool = False
    ) -> None:
        progress = self.progress
        self.questions.append(question)
        self.discards_files = True
        self._reaches.append(pathspecs)
        self.spares_index = spares_index
        self.wary_of |= progress.reshuffled
        self.written += (each for each in progress.written if self._may_reach(pathspecs, each[0]))
        # A copy is taken to be a new file, which only a clean deletes. A move may land on any.
        copies = (each for each in progress.copies if each.is_move or isinstance(question, CleanLoss))
        self.copies += (
            each for each in copies if any(self._may_reach(pathspecs, path) for path in each.places)
        )
        if progress.file_doubt:
            self.doubts.append(after(progress.file_doubt))
        if spares_index:
            return
        if progress.index_doubt:
            self.doubts.append(after(progress.index_doubt))
        # Once they are staged, untracked files are discarded with the rest.
        self.wary_of |= {kind for files in progress.added for kind in files.kinds} - TRACKED

    def _may_reach(self, pathspecs: tuple[Pathspec, ...], written: str) -> bool:
        if not pathspecs or any(each.text.startswith(":") for each in pathspecs):
            return True
        paths = (posixpath.normpath(posixpath.join(self.run.cwd, each.text)) for each in pathspecs)
        return any(may_overlap(path, written) for path in paths)

    def check_out(
        self, discards: Discards, source: Tip | None, paths: Iterable[Arg] = (), is_overlay: bool = False
    ) -> None:
        """Replace files, or index entries, with those of `source`, which is None for the index."""
        pathspecs = self.pathspecs(paths)
        revision = "" if source is None else source.revision or "HEAD"
        if revision == self.progress.head and not self.progress.previous_head:
            revision = "HEAD"  # The same commit, but one that the disk need not compare with the index.
        if source and (source.new_commits or not source.is_exact):
            is_overlay = False  # It may have files by then that it lacks today.
        question = CheckoutLoss(self.run.cwd, discards, revision, pathspecs, is_overlay, self._recursion())
        if discards is Discards.NOTHING:
            if source and source.revision and source != self.progress.head_tip:
                self.questions.append(question)
            self.brings_unknown_files |= self.progress.has_fetched and not (source and source.is_exact)
            return
        if source == UNKNOWN_TIP and not self.progress.has_fetched:
            self.doubts.append(UNKNOWN_TARGET)
        self.lose_files(question, pathspecs, spares_index=discards is Discards.FILES and source is None)

    def _recursion(self) -> bool | None:
        if "--recurse-submodules" in self.run.options:
            return True
        if "--no-recurse-submodules" in self.run.argv:
            return False
        return (
            None if self.run.operands[0] in ("checkout", "switch", "restore", "reset", "read-tree") else False
        )

    def move_refs(self, changes: dict[str, Tip | None], moves_files: bool = False) -> None:
        """Point refs elsewhere, or delete them (None)."""
        progress = self.progress
        if any(_NAMES_NO_ONE_REF.search(ref) for ref in changes):
            self.doubts.append(UNKNOWN_TARGET)
            prefix = TAGS if self.run.operands[0] == "tag" else BRANCHES
            self.questions.append(SomeRefsLoss(self.run.cwd, prefix, bool(progress.previous_head)))
            return
        old_tips = [tip for ref in changes if (tip := progress.tip(ref))]
        # A HEAD that an earlier step has detached no longer stands for today's branch.
        refs = tuple(ref for ref in changes if not (ref == "HEAD" and ref in progress.tips))
        self._leave(refs, old_tips, changes, moves_files)

    def leave_head(self, target: Tip) -> None:
        """Check something else out, which leaves behind the commits that only a detached HEAD holds."""
        if self.progress.head == "HEAD" and target != self.progress.head_tip:
            self._leave((), [self.progress.head_tip], {"HEAD": target}, moves_files=True)

    def _leave(
        self, refs: tuple[str, ...], old_tips: list[Tip], changes: dict[str, Tip | None], moves_files: bool
    ) -> None:
        progress = self.progress
        if progress.ref_doubt:
            self.doubts.append(after(progress.ref_doubt))
        if UNKNOWN in "".join(self.run.operands):
            self.doubts.append(UNKNOWN_TARGET)
        holders = [*progress.pushed, *filter(None, (progress.tips | changes).values())]
        if progress.previous_head and progress.head not in changes:
            holders.append(progress.head_tip)
        held_commits = {step for tip in holders for step in tip.new_commits} | progress.copied_commits
        if any(not held_commits.issuperset(tip.new_commits) for tip in old_tips):
            self.doubts.append("it drops a commit that the command itself makes")
        target, *others = changes.values()
        is_sure = target and target.is_exact and not others
        self.questions.append(
            RefLoss(
                self.run.cwd,
                refs,
                _revisions(old_tips),
                target.revision if target and is_sure else "",
                _revisions(holders),
                tuple(progress.tips),
                moves_files,
            )
        )

    def rewrite(self, ref: str, base: Tip, is_plain_rebase: bool = False, tip: Tip | None = None) -> None:
        """Replace the commits of `ref` that `base` lacks. A `tip` stands in for the ref's own."""
        progress = self.progress
        tip = tip or progress.tip(ref) or UNKNOWN_TIP
        if progress.ref_doubt:
            self.doubts.append(after(progress.ref_doubt))
        if not tip.is_exact:
            self.doubts.append("it rewrites commits that the command itself brings in")
        rewritten_steps = set(tip.new_commits) - set(base.new_commits)
        if any(rewritten_steps.intersection(each.new_commits) for each in progress.pushed):
            self.doubts.append("it rewrites a commit that the command itself pushes")
        is_rebase, is_commit = self.run.operands[0] == "rebase", self.run.operands[0] == "commit"
        self.questions.append(
            RewriteLoss(
                self.run.cwd,
                ref,
                tip.revision or ref,
                base.revision,
                _revisions(progress.pushed),
                is_amend=is_commit and not tip.new_commits,
                skips_if_based=is_plain_rebase
                and base.is_exact
                and not (base.new_commits or tip.new_commits),
                moves_files=not is_commit,
                moves_stacked_branches=("--update-refs" in self.run.options or None) if is_rebase else False,
            )
        )


def _revisions(tips: Iterable[Tip]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(each) for tip in tips for each in (tip.revision, *tip.merged) if each))
