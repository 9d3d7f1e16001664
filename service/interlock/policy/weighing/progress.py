"""What a command's earlier steps have done to a repository, which the disk cannot show yet."""

import copy
import re
from dataclasses import dataclass, field, replace

from interlock.model.facts import Kind, Setup, UnsavedFile
from interlock.model.paths import is_within
from interlock.model.text import UNKNOWN, Arg, Span
from interlock.readers.programs.git.pushes import BRANCHES

TAGS = "refs/tags/"
TRACKED = frozenset({Kind.CHANGED, Kind.STAGED})

_NAME = re.compile(r"[^~^]+")
_STEPS_BACK = re.compile(r"(?:~[0-9]{0,6}|\^1?)*")
_UPSTREAM = re.compile(r"(?:HEAD|@)?(@\{(?:u|upstream|push)\})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Tip:
    """Where a ref points once some steps have run."""

    revision: str
    """A revision that git can find today, and whose history it holds. It is empty if none is known."""
    new_commits: tuple[int, ...] = ()
    """The steps that have made commits on top of that, oldest first."""
    is_exact: bool = True
    """False if there are more commits on top, of unknown number, as after a pull."""
    merged: tuple[str, ...] = ()
    """More revisions of today whose history it holds."""

    def with_commit(self, step: int) -> "Tip":
        return replace(self, new_commits=(*self.new_commits, step))

    def back(self, count: int) -> "Tip":
        """The tip that lies `count` first parents behind this one."""
        if count == 0:
            return self
        if not self.is_exact:
            # However many commits are new, it is no further back than if none were.
            return Tip(self.revision and f"{self.revision}~{count}", is_exact=False)
        made = len(self.new_commits)
        if count <= made:
            return replace(self, new_commits=self.new_commits[: made - count])
        return Tip(f"{self.revision}~{count - made}")


UNKNOWN_TIP = Tip("", is_exact=False)


class Revision(Arg):
    """A word that git has printed for a commit. It goes on meaning that commit when refs move."""

    __slots__ = ("tip",)
    tip: Tip

    @classmethod
    def at(cls, tip: Tip, span: Span) -> "Revision":
        word = cls(f"{tip.revision}^0")  # With this ending, git takes no name for a branch.
        word.span, word.tip = span, tip
        return word


def steps_back(ending: str) -> int | None:
    """How many first parents an ending such as `~2^` goes back. None for any other ending."""
    if not _STEPS_BACK.fullmatch(ending):
        return None
    return sum(int(count or 1) for count in re.findall(r"[~^]([0-9]*)", ending))


@dataclass(frozen=True, slots=True)
class Files:
    """Some of the unsaved files in a work tree."""

    kinds: frozenset[Kind]
    below: tuple[str, ...] = ("/",)
    """Absolute paths, with their links resolved."""

    def include(self, file: UnsavedFile) -> bool:
        is_below = any(is_within(file.path, path) for path in self.below)
        return is_below and file.kind in self.kinds and not file.is_unwatched


@dataclass(frozen=True, slots=True)
class Copy:
    """Some unsaved files whose content a step has put in another place, by copying or moving them."""

    files: Files
    places: tuple[str, ...]
    is_move: bool = False


@dataclass(slots=True)
class Progress:
    """One way in which the earlier steps may have gone. A new one stands for no steps at all."""

    head: str = "HEAD"
    """The full name of the branch that is checked out. `HEAD` if none is, or if it is as on disk."""
    root: str = ""
    """The top of the work tree, if it had to be looked up."""
    previous_head: str = ""
    """What was checked out before the last switch, if there was one."""
    tips: dict[str, Tip | None] = field(default_factory=dict)
    """The refs that were made or moved, by their full names. A deleted one has None."""
    other_heads: dict[str, str] = field(default_factory=dict)
    """What earlier steps have checked out in the repository's other work trees, by their roots."""
    orig_head: Tip = UNKNOWN_TIP
    """What `ORIG_HEAD` names, if the last step has set it."""
    pushed: list[Tip] = field(default_factory=list)
    has_fetched: bool = False
    has_run_git: bool = False
    """Whether any step changed the repository."""
    has_run_programs: bool = False
    """Whether a step may have changed files that it does not name, as a build does."""
    has_moved_files: bool = False
    has_reset_files: bool = False
    """Whether any step may have taken uncommitted changes out of the work tree."""
    saved: list[Files] = field(default_factory=list)
    """What was committed or stashed."""
    copies: list[Copy] = field(default_factory=list)
    added: list[Files] = field(default_factory=list)
    """What was staged, and is not yet saved."""
    reshuffled: set[Kind] = field(default_factory=set)
    """The kinds of file that may be of another kind, or at another path, by now."""
    written: list[tuple[str, str]] = field(default_factory=list)
    """Each path where new work was written, with the program that wrote it."""
    copied_commits: frozenset[int] = frozenset()
    """The steps whose new commits hold no new work, as that of a cherry-pick."""
    rebased: dict[int, Tip] = field(default_factory=dict)
    """For each step that has rebased, the tip that it started from."""
    squashing: tuple[Tip, ...] = ()
    """What `git merge --squash` has staged."""
    squashed: tuple[Tip, ...] = ()
    """What has been staged in that way, and committed."""
    applied_stash: str = ""
    """The stash whose changes were just put back in the work tree."""
    has_applied_stash: bool = False
    has_changed_stash: bool = False
    file_doubt: str = ""
    """The step, if any, after which it is not known what the files hold."""
    index_doubt: str = ""
    """The step, if any, that has staged work which the disk does not show."""
    ref_doubt: str = ""
    """The step, if any, after which it is not known where the refs point."""

    def copy(self) -> "Progress":
        duplicate = copy.copy(self)
        duplicate.tips, duplicate.pushed = dict(self.tips), list(self.pushed)
        duplicate.saved, duplicate.added = list(self.saved), list(self.added)
        duplicate.reshuffled, duplicate.written = set(self.reshuffled), list(self.written)
        duplicate.copies, duplicate.rebased = list(self.copies), dict(self.rebased)
        duplicate.other_heads = dict(self.other_heads)
        return duplicate

    @property
    def has_changed_refs(self) -> bool:
        return bool(self.tips or self.previous_head or self.pushed or self.has_fetched or self.ref_doubt)

    def tip(self, ref: str) -> Tip | None:
        return self.tips.get(ref, Tip(ref))

    @property
    def head_tip(self) -> Tip:
        return self.tip(self.head) or UNKNOWN_TIP

    def branch(self, setup: Setup) -> str:
        """The short name of the branch that is checked out. It is empty if none is."""
        if self.head != "HEAD":
            return self.head.removeprefix(BRANCHES)
        return "" if "HEAD" in self.tips else setup.branch

    @property
    def new_branches(self) -> list[str]:
        return [
            ref.removeprefix(BRANCHES) for ref, tip in self.tips.items() if tip and ref.startswith(BRANCHES)
        ]

    def switch_to(self, ref: str) -> None:
        self.previous_head, self.head = self.head, ref

    def resolve(self, word: str) -> Tip:
        """What a revision means by now."""
        if isinstance(word, Revision):
            return word.tip
        if UNKNOWN in word or (self.has_fetched and word.startswith("FETCH_HEAD")):
            return UNKNOWN_TIP
        if not (self.tips or self.previous_head):
            return Tip("@{-1}" if word == "-" else word, is_exact=self._is_unmoved(word))
        name = _NAME.match(word)
        count = steps_back(word[name.end() :]) if name else None
        if name is None or count is None:
            return UNKNOWN_TIP
        return self._named(name[0]).back(count)

    def _named(self, name: str) -> Tip:
        if name in ("HEAD", "@"):
            return self.head_tip
        if name in ("-", "@{-1}") and self.previous_head:
            return self.tip(self.previous_head) or UNKNOWN_TIP
        if (upstream := _UPSTREAM.fullmatch(name)) and self.head.startswith(BRANCHES):
            return Tip(self.head.removeprefix(BRANCHES) + upstream[1], is_exact=not self.has_fetched)
        if name == "ORIG_HEAD":
            return self.orig_head
        if "@{" in name or ":" in name or name == "-":
            return UNKNOWN_TIP  # These read records that every move of a ref changes.
        for ref in (name, f"refs/{name}", TAGS + name, BRANCHES + name):
            if ref in self.tips:
                return self.tips[ref] or UNKNOWN_TIP
        return Tip(name, is_exact=self._is_unmoved(name))

    def _is_unmoved(self, word: str) -> bool:
        """Whether no fetch can have moved it. A remote's branch is named with a slash or an `@`."""
        return not (self.has_fetched and ("/" in word or "@{" in word or word == "origin"))

    def is_saved(self, file: UnsavedFile, in_index_too: bool = False) -> bool:
        savings = self.saved + self.added if in_index_too else self.saved
        return any(files.include(file) for files in savings)

    def is_copied(self, file: UnsavedFile) -> bool:
        return any(each.files.include(file) for each in self.copies)
