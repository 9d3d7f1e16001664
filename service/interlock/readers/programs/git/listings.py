"""The runs of git that only print names, as in `git rebase $(git merge-base HEAD main)`.

Reading does not ask what they print, since most commands that use them destroy nothing. Their output is
unknown text that says where in the command they stand, and weighing works it out if a verdict depends on it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from interlock.model.text import STEP_DIGITS, UNKNOWN
from interlock.readers.invocation import Invocation

STEP_OUTPUT = re.compile(f"{UNKNOWN}([{STEP_DIGITS}]+)")
LINE_FILTERS = frozenset("awk cut egrep grep head sed sort tail tr uniq".split())

_TO_DIGITS = str.maketrans("01", STEP_DIGITS)
_FROM_DIGITS = str.maketrans(STEP_DIGITS, "01")


@dataclass(frozen=True, slots=True)
class _Listing:
    options: str
    """A pattern for the options that it may be given. None of them writes a file or runs a program."""
    forced: tuple[str, ...] = ()
    """Options that keep it from changing anything, and from running what the repository configures."""
    needed: str = ""
    """A pattern for an option without which it prints something other than names."""


_OF_REFS = (
    r"--(?:no-)?(?:merged|contains)(?:=.*)?|--format=%\(refname(?::short)?\)"
    r"|--sort=-?(?:refname|v:refname|version:refname|committerdate|creatordate|authordate)"
)
_OF_COMMITS = (
    r"-n|-n?[0-9]+|--(?:max-count|skip|max-parents|before|until|since|after|grep|author)=.*"
    r"|--first-parent|--reverse|--(?:no-)?merges"
)
_ONLY_IDS = r"--(?:format|pretty)=(?:t?format:)?%[Hh]"
_LISTINGS = {
    "branch": _Listing(
        rf"{_OF_REFS}|--list|--show-current|--no-color|-vv?", ("--list", "--no-color", "--no-column")
    ),
    "describe": _Listing(r"--tags|--always|--exact-match|--(?:abbrev|match)=.*"),
    "for-each-ref": _Listing(_OF_REFS, needed="--format=.*"),
    "log": _Listing(f"{_OF_COMMITS}|{_ONLY_IDS}", ("--no-show-signature",), needed=_ONLY_IDS),
    "ls-files": _Listing("-d|--deleted", needed="-d|--deleted"),
    "merge-base": _Listing("--fork-point"),
    "rev-list": _Listing(f"{_OF_COMMITS}|--count"),
    "rev-parse": _Listing(r"--short(?:=[0-9]+)?|--verify|-q|--quiet|--abbrev-ref|--symbolic-full-name"),
    "symbolic-ref": _Listing("--short"),
    "tag": _Listing(f"{_OF_REFS}|-l|--list", ("--list", "--no-column")),
}


def is_listing(args: Sequence[str]) -> bool:
    """Whether git, given these words, only prints the names of commits, refs or files."""
    listing = _LISTINGS.get(args[0]) if args else None
    if listing is None:
        return False
    options = [word for word in args[1:] if word.startswith("-")]
    operand_count = len(args) - len(options) - 1
    if args[0] == "symbolic-ref" and operand_count != 1:  # A second operand sets the ref.
        return False
    if listing.needed and not any(re.fullmatch(listing.needed, option) for option in options):
        return False
    return all(re.fullmatch(listing.options, option) for option in options)


def safe_to_run(args: Sequence[str]) -> list[str]:
    """The words with which to run a listing. Raises `ValueError` for anything else."""
    if not is_listing(args):
        raise ValueError("git was asked for something that is no listing")
    return [args[0], *_LISTINGS[args[0]].forced, *args[1:]]


def listed_output(invocation: Invocation) -> str:
    """What a listing prints, or a filter that is fed one. For any other run it is empty."""
    if invocation.program == "git":
        is_followed = is_listing(invocation.argv[1:])
    else:
        is_fed_listing = STEP_OUTPUT.fullmatch((invocation.stdin or "").rstrip("\n")) is not None
        is_followed = is_fed_listing and invocation.program in LINE_FILTERS
    if not is_followed or invocation.step.script:  # All the steps of a script stand in one place.
        return ""
    # INVARIANT: the text is the same each time, since the reader follows a command again until it is.
    return UNKNOWN + f"{invocation.argv[0].span[0]:b}".translate(_TO_DIGITS)


def printer_offset(output: re.Match[str]) -> int:
    """Where the program that has printed a match of `STEP_OUTPUT` starts, in the command's text."""
    return int(output[1].translate(_FROM_DIGITS), 2)
