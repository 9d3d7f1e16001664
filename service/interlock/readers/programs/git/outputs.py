"""The files that git is told to write its output to."""

from collections.abc import Iterator

from interlock.model.effects import Access, FileEffect
from interlock.model.text import Arg, arg
from interlock.readers.programs.access.usage import inside
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.options import Options

_DIFF = Options("output=")
_ARCHIVE = Options("o|output= format= prefix= add-file= remote= exec=", abbreviates=True)
_BUNDLE = Options("version=")
_MERGE_FILE = Options("p|stdout L= marker-size= diff-algorithm= object-id", abbreviates=True)
_TAKE_DIFF_OPTIONS = frozenset(
    "diff diff-files diff-index diff-tree format-patch log range-diff reflog rev-list shortlog show"
    " stash".split()
)


def overwritten_outputs(command_line: CommandLine) -> Iterator[FileEffect]:
    invocation = command_line.invocation
    verb = command_line.parsed.operands[0]
    args = invocation.argv[invocation.argv.index(verb) + 1 :] if verb in invocation.argv else []
    for word in _output_words(verb, args):
        if word not in ("-", "/dev/null", "/dev/stdout"):
            folder = None if word.startswith("/") else arg(command_line.folder, word.span)
            yield FileEffect(Access.OVERWRITE, invocation.file(inside(folder, word)), invocation.step)


def _output_words(verb: str, args: list[Arg]) -> list[Arg]:
    if verb in _TAKE_DIFF_OPTIONS:
        return _DIFF.parse(args).all("--output")
    if verb == "archive":
        return _ARCHIVE.parse(args).all("--output")
    if verb == "bundle":
        operands = _BUNDLE.parse(args).operands
        return operands[1:2] if operands[:1] == ["create"] else []
    if verb == "merge-file":
        parsed = _MERGE_FILE.parse(args)
        return [] if parsed.first("--stdout", "--object-id") else parsed.operands[:1]
    return []


def may_write_output(verb: str, arguments: str) -> bool:
    """False promises that there is no such file. `arguments` is the text after `git`, without its quotes."""
    return verb in ("archive", "bundle", "merge-file") or "--output" in arguments
