"""What the operands of a git subcommand mean, where that takes more than their order to tell."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from interlock.model.effects import Run
from interlock.model.facts import Answer, Branch, CheckoutTarget, CurrentBranch, Question
from interlock.model.text import MARKERS, UNKNOWN, Arg, has_glob
from interlock.policy.weighing.progress import TAGS, UNKNOWN_TIP, Progress, Tip
from interlock.readers.programs.git.options import RESET_MODES
from interlock.readers.programs.git.pushes import BRANCHES
from interlock.readers.programs.git.reading import AFTER_SEPARATOR

Ask = Callable[[Question], Answer | None]

_STASH_ACTIONS = frozenset(
    "apply branch clear create drop export import list pop push save show store".split()
)
_BRANCH_QUERIES = (
    "--list --contains --no-contains --merged --no-merged --points-at --show-current --set-upstream-to"
    " --unset-upstream --edit-description --verify -n".split()
)


def has(run: Run, *options: str) -> bool:
    return any(option in run.options for option in options)


def value_of(run: Run, *options: str) -> Arg | None:
    values = [value for option in options for value in run.options.get(option, ())]
    return values[-1] if values else None


def split_at_separator(run: Run) -> tuple[list[Arg], list[Arg]]:
    """The subcommand's operands before `--`, and those after it."""
    after = run.options.get(AFTER_SEPARATOR, [])
    return run.operands[1 : len(run.operands) - len(after)], after


@dataclass(frozen=True, slots=True)
class Switch:
    """A checkout of a whole commit."""

    ref: str
    """The full name of the branch that is then checked out, `HEAD` if none is, or unknown."""
    tip: Tip
    sets_ref: bool = False
    """Whether the branch is made, or moved, to point at `tip`."""


@dataclass(frozen=True, slots=True)
class PathCheckout:
    source: Tip | None
    """None for the index."""
    paths: list[Arg]
    """If there are none, any path may be meant."""


def read_checkout(run: Run, progress: Progress, ask: Ask) -> Switch | PathCheckout:
    """What a `git checkout` or `git switch` does."""
    words, paths = split_at_separator(run)
    if run.operands[0] == "switch":
        words, paths = [*words, *paths], []
    start = progress.resolve(words[0]) if words else progress.head_tip
    if given := value_of(run, "-b", "-B", "--create", "--force-create", "--orphan"):
        name = given if has(run, "-B", "--force-create") else new_name(given)
        return Switch(BRANCHES + name, UNKNOWN_TIP if has(run, "--orphan") else start, sets_ref=True)
    if has(run, "--track") and words:
        return Switch(BRANCHES + words[0].partition("/")[2], start, sets_ref=True)
    if has(run, "--detach"):
        return Switch("HEAD", start, sets_ref=True)
    if paths or has(run, "--pathspec-from-file") or (has(run, "--patch") and not words):
        return PathCheckout(start if words else None, paths)
    if not words:
        return Switch(progress.head, start)
    switch = _switch_to(run, words[0], progress, ask)
    if switch is None:
        return PathCheckout(None, words)
    if words[1:] or has(run, "--patch"):
        return PathCheckout(switch.tip, [] if UNKNOWN in switch.ref else words[1:])
    return switch


def _switch_to(run: Run, word: Arg, progress: Progress, ask: Ask) -> Switch | None:
    """None if the word is no revision, and so is a path."""
    if word in ("HEAD", "@"):
        return Switch(progress.head, progress.head_tip)
    if word in ("-", "@{-1}") and progress.previous_head.startswith(BRANCHES):
        return Switch(progress.previous_head, progress.resolve(word))
    if progress.tips.get(BRANCHES + word):
        return Switch(BRANCHES + word, progress.resolve(word))
    if progress.tips.get(TAGS + word):
        return Switch("HEAD", progress.resolve(word), sets_ref=True)
    if has_glob(word) or word == "." or word.startswith(("./", "../", ":")):
        return None
    target = None if UNKNOWN in word else ask(CheckoutTarget(run.cwd, str(word)))
    if not isinstance(target, Branch):
        return Switch(UNKNOWN, UNKNOWN_TIP)
    if target.name:
        ref = BRANCHES + target.name
        return Switch(ref, progress.resolve(target.revision), sets_ref=target.revision != ref)
    if target.revision:
        return Switch("HEAD", progress.resolve(word), sets_ref=True)
    may_be_new_branch = (progress.has_fetched or progress.ref_doubt) and not target.is_path
    return Switch(UNKNOWN, UNKNOWN_TIP) if may_be_new_branch or run.operands[0] == "switch" else None


@dataclass(frozen=True, slots=True)
class Reset:
    mode: str
    target: Tip | None
    """Where the branch moves to, if it does."""
    paths: list[Arg]


def read_reset(run: Run, progress: Progress, ask: Ask) -> Reset:
    modes = [option for option in run.options if option in RESET_MODES]
    mode = modes[-1] if modes else "--mixed"
    words, paths = split_at_separator(run)
    if paths or words[1:] or has(run, "--patch", "--pathspec-from-file"):
        return Reset(mode, None, paths)
    if not words or words[0] in ("HEAD", "@", "."):
        return Reset(mode, None, [])
    may_be_path = mode == "--mixed" and not words[0].startswith(("HEAD~", "HEAD^"))
    if may_be_path and _switch_to(run, words[0], progress, ask) is None:
        return Reset(mode, None, words)
    return Reset(mode, progress.resolve(words[0]), [])


def read_stash(run: Run) -> tuple[str, list[Arg]]:
    """The action of a `git stash`, and that action's operands."""
    words, paths = split_at_separator(run)
    if words and (words[0] in _STASH_ACTIONS or UNKNOWN in words[0]):
        return words[0], [*words[1:], *paths]
    return "push", [*words, *paths]


def stash_entry(operands: list[Arg]) -> str:
    if not operands:
        return "stash@{0}"
    return f"stash@{{{operands[0]}}}" if operands[0].isdecimal() else str(operands[0])


def current_branch(run: Run, progress: Progress, ask: Ask) -> str:
    """Its short name. It is empty if none is checked out, or if that is not known."""
    if progress.head != "HEAD":
        return progress.head.removeprefix(BRANCHES)
    answer = None if "HEAD" in progress.tips else ask(CurrentBranch(run.cwd))
    return answer.name if isinstance(answer, Branch) else ""


def deletes_refs(run: Run) -> bool:
    return run.operands[0] in ("branch", "tag") and has(run, "--delete", "-D") and not has(run, "--remotes")


def ref_changes(run: Run, progress: Progress) -> dict[str, Tip | None]:
    """The refs that a `git branch`, `tag` or `update-ref` sets, or deletes (None)."""
    verb, *names = run.operands
    if not names or has(run, "--remotes", *_BRANCH_QUERIES):
        return {}
    if verb == "update-ref":
        ref = progress.head if names[0] == "HEAD" else str(names[0])
        return {ref: None if has(run, "-d") or not names[1:] else progress.resolve(names[1])}
    prefix = TAGS if verb == "tag" else BRANCHES
    if has(run, "--delete", "-D"):  # Git does not delete the branch that is checked out.
        refs = (
            progress.previous_head if name == "@{-1}" and progress.previous_head else prefix + name
            for name in names
        )
        return {ref: None for ref in refs if ref != progress.head}
    if verb == "branch" and has(run, "--move", "-M", "--copy", "-C"):
        old = BRANCHES + names[0] if names[1:] else progress.head
        renamed: dict[str, Tip | None] = {old: None} if has(run, "--move", "-M") else {}
        return renamed | {BRANCHES + names[-1]: progress.tip(old)}
    name = names[0] if has(run, "--force") else new_name(names[0])
    return {prefix + name: progress.resolve(names[1]) if names[1:] else progress.head_tip}


def new_name(word: str) -> str:
    """For a ref that is not there yet, such as `backup-$(date +%s)`, any name that no other has will do."""
    return word if word.startswith(UNKNOWN) else re.sub(f"[{MARKERS}]+", "(unknown)", word)


def fetched_refs(run: Run) -> list[str]:
    """The local refs, other than a remote's own, that a fetch or a pull names as destinations."""
    names = [word.partition(":")[2] for word in run.operands[2:]]
    refs = [name if name.startswith("refs/") else BRANCHES + name for name in names if name]
    return [ref for ref in refs if not ref.startswith("refs/remotes/")]
