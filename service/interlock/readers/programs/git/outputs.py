"""The files that git is told to write its output to."""

from collections.abc import Iterator

from interlock.model.effects import Access, FileEffect
from interlock.model.text import Arg, arg
from interlock.readers.programs.access import NOT_A_FILE
from interlock.readers.programs.access.usage import inside
from interlock.readers.programs.git.reading import GitCommandLine
from interlock.readers.programs.options import Options

WRITING_SUBCOMMANDS = frozenset({"archive", "bundle", "format-patch", "merge-file"})
OUTPUT_OPTION = "--output"
"""With neither this option nor one of `WRITING_SUBCOMMANDS`, git writes its output to no file."""

_DIFF = Options("output=")
_ARCHIVE = Options("o|output= format= prefix= add-file= remote= exec=", abbreviates=True)
_BUNDLE = Options("version=")
_FORMAT_PATCH = Options("o|output-directory= output= stdout")
_NUMBERED_PATCHES = "*[0-9][0-9][0-9][0-9]-*.patch"
_MERGE_FILE = Options("p|stdout L= marker-size= diff-algorithm= object-id", abbreviates=True)
_TAKE_DIFF_OPTIONS = frozenset(
    "annotate blame diff diff-files diff-index diff-tree log range-diff reflog rev-list"
    " shortlog show stash whatchanged".split()
)


def overwritten_outputs(command_line: GitCommandLine) -> Iterator[FileEffect]:
    invocation = command_line.invocation
    verb, *args = command_line.args
    for word in _output_words(verb, args):
        folder = None if word.startswith("/") else arg(command_line.folder, word.span)
        path = invocation.file(inside(folder, word))
        if word not in ("", "-") and not NOT_A_FILE.fullmatch(path):
            yield FileEffect(Access.OVERWRITE, path, invocation.step)


def _output_words(verb: str, args: list[Arg]) -> list[Arg]:
    if verb == "format-patch":
        return _patch_files(args)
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


def _patch_files(args: list[Arg]) -> list[Arg]:
    """`git format-patch` names its files itself, and replaces those of an earlier run, edited or not."""
    parsed = _FORMAT_PATCH.parse(args)
    if not args or parsed.first("--stdout", "--output"):
        return parsed.all("--output")
    return [inside(parsed.last("--output-directory"), arg(_NUMBERED_PATCHES, args[-1].span))]
