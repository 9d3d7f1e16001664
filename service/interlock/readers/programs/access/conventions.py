"""What a program is likely to write, going by the options that most programs share.

These are guesses. They are good enough to save files for an undo, and they never raise a gate.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interlock.model.effects import Run
from interlock.model.paths import resolve
from interlock.model.text import UNKNOWN, Quoted
from interlock.readers.programs.access import READERS

_RENAMERS = "rename prename file-rename perl-rename mmv"
_REWRITES_WITH = {
    "black isort rustfmt pyupgrade stylua ktfmt swiftformat yamlfmt mdformat nixfmt alejandra nbstripout"
    " optipng oxipng jpegoptim": "",
    _RENAMERS: "",
    "gofmt goimports gofumpt golines shfmt prettier codespell typos 2to3": "-w",
    "clang-format autopep8 yapf autoflake docformatter google-java-format cmake-format": "-i",
    "rubocop standardrb": "-a -A",
    "ktlint": "-F",
    "jest vitest": "-u",
    "pre-commit prek lefthook": "run",
}
"""Programs that change files in place, with the words that make them do so if they need one."""
REWRITERS = {
    program: frozenset(words.split()) for names, words in _REWRITES_WITH.items() for program in names.split()
}
_REWRITING_WORDS = frozenset(
    "--write --write-changes --fix --fix-only --autofix --auto-correct --autocorrect --autocorrect-all"
    " --in-place --inplace --apply --update-snapshots --updateSnapshot --snapshot-update".split()
)
_REWRITING_SUBCOMMANDS = frozenset({"fmt", "format", "fix"})
_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_ONLY_REPORTS = frozenset({"--check", "-check", "--check-only", "--diff", "--dry-run", "--help", "--version"})

_OUTPUT = r"(?:out|output|dest|destination|export|report|result|results|log|dump|junit|save|write)"
_OUTPUT_OPTION = rf"""
    (?P<names_path> --? (?:[a-z]++-)? {_OUTPUT} [-_]? (?:file|filename|path|dir|directory|folder|xml) )
  | --? (?:[a-z]++-)? (?:out|output) (?:-[a-z]++)?
  | --(?:dest|destination|export|report|log|save-to|save-as|write-to)
  | -(?:o|fprint[0f]?|fls|coverprofile)
"""
"""The value of the first kind is always a path. That of the others may be a format, as in `-o json`."""
_OUTPUT_WORD = re.compile(rf"(?:{_OUTPUT_OPTION}) (?: =(?P<value>.*) )?", re.VERBOSE | re.IGNORECASE)
_PATH = re.compile(rf"(?=[^=,:]*+\Z) .*? (?: / | \.[A-Za-z] | {UNKNOWN} ) .* | \.\.?", re.VERBOSE | re.DOTALL)
"""It has a slash or an extension, and is neither a setting nor a list."""
_MOST_OPERANDS = 200
"""For more, the whole working folder is saved, which takes one look at the disk."""
_MAY_WRITE = re.compile(
    rf"""
    [ ](?: {"|".join(sorted(_REWRITING_WORDS | _REWRITING_SUBCOMMANDS)).lower()} ) (?!\S)
  | [ ](?: {_OUTPUT_OPTION} ) (?: = | \s++[^-] )
    """,
    re.VERBOSE,
)


class LikelyWrite(NamedTuple):
    path: str
    """The absolute path of a file or a folder. It may hold globs and unknown text."""
    reaches_ignored: bool
    """Whether ignored files in a folder may be written too. Formatters leave them alone."""


def likely_writes(run: Run) -> Iterator[LikelyWrite]:
    if run.program == "sqlite3":
        yield from _database_given_unseen_sql(run)
    if run.program == "shx":  # It expands the globs that quotes have kept from the shell.
        globs = (word for word in run.argv if isinstance(word, Quoted))
        yield from (LikelyWrite(resolve(run.cwd, glob), reaches_ignored=True) for glob in globs)
    if not _follows_conventions(run.program):
        return
    words: list[str] = list(run.argv[1:])
    for output in _outputs(words):
        yield LikelyWrite(resolve(run.cwd, output), reaches_ignored=True)
    if _rewrites(run.program, words):
        # A file that is renamed may replace any other.
        for operand in ["."] if run.program in _RENAMERS.split() else _rewritten(words):
            yield LikelyWrite(resolve(run.cwd, operand), reaches_ignored=False)


def may_write(program: str, flat: str) -> bool:
    """A quick test. False promises that there is no likely write, given the arguments in lower case."""
    if not _follows_conventions(program):
        return False
    return program in REWRITERS or program == "shx" or _MAY_WRITE.search(flat.replace("\t", " ")) is not None


def _follows_conventions(program: str) -> bool:
    """The programs that are known to read files have tables, and other uses for an option such as `-o`."""
    return program not in READERS and program not in ("git", "unzip")


def _database_given_unseen_sql(run: Run) -> Iterator[LikelyWrite]:
    statements = [*run.operands[1:], run.stdin or ""]
    is_unseen = not any(statements) or UNKNOWN in "".join(statements)
    if run.operands and is_unseen and "--readonly" not in run.options:
        yield LikelyWrite(resolve(run.cwd, run.operands[0]), reaches_ignored=False)


def _outputs(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if option := _OUTPUT_WORD.fullmatch(word):
            value = following if option["value"] is None else option["value"]
            is_path = option["names_path"] or _PATH.fullmatch(value)
            if value and is_path and not value.startswith(("-", "/dev/")):
                yield value


def _rewrites(program: str, words: list[str]) -> bool:
    if not words or not _ONLY_REPORTS.isdisjoint(words):
        return False
    if words[0] in _REWRITING_SUBCOMMANDS or not _REWRITING_WORDS.isdisjoint(words):
        return True
    switches = REWRITERS.get(program)
    if switches is None:
        return False
    letters = (f"-{letter}" for word in words if _CLUSTER.fullmatch(word) for letter in word[1:])
    return not switches or not switches.isdisjoint([*words, *letters])


def _rewritten(words: list[str]) -> list[str]:
    """The operands, and the working folder unless the call seems to end with all the files that it means.

    A word with no slash or dot, such as `src`, may as well be a subcommand or an option's value.
    """
    operands = [word for word in words if not word.startswith("-")]
    if len(operands) > _MOST_OPERANDS:
        return ["."]
    paths = [word for word in operands if _PATH.fullmatch(word)]
    follows_option = len(words) > 1 and words[-2].startswith("--config")
    ends_with_path = bool(paths) and paths[-1] == operands[-1] and not follows_option
    return operands if ends_with_path else [*paths, "."]
