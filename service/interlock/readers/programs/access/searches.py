"""Programs that search the content of files, and which of a folder's files they leave out."""

import re
from collections.abc import Iterator, Sequence

from interlock.model.effects import Access
from interlock.model.text import FOUND, Arg, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import READS, Touch, Usage, by_program, each, inside
from interlock.readers.programs.options import Options, Parsed

_COMMON = "e|f|regexp|file|expression= A|after-context= B|before-context= C|context= m|max-count="
_GREP = Options(
    f"{_COMMON} r|R|dereference-recursive|recursive include= exclude= exclude-dir= d|directories="
    " D|devices= label= q|c|l|L|quiet|silent|count|files-with-matches|files-without-match|quiet-match"
)
_RIPGREP = Options(
    f"{_COMMON} g|iglob|glob= t|type= T|type-not= r|replace= j|threads= M|max-columns= d|max-depth="
    " E|encoding= color= sort= ignore-file= max-filesize= type-add= .|u|unrestricted|hidden"
    " q|c|l|quiet|count|count-matches|files-with-matches|files-without-match|files|quiet-match"
)
_SOURCE_SUFFIXES = frozenset(
    "c cc cpp cs css dart ex go h hpp html java js jsx kt lua md mjs php py rb rs rst scala scss svelte swift"
    " ts tsx vue".split()
)
_BY_SUFFIX = re.compile(r"(?:\*\*/)?\*\.(?:(\w+)|\{([\w,]+)\})")
"""Such as `*.py` or `**/*.{ts,tsx}`."""


def source_globs(globs: Sequence[str]) -> list[str]:
    """The globs of a search that reads only source code, which is neither a key nor a store. Else none."""
    suffixes: list[str] = []
    for glob in globs:
        found = _BY_SUFFIX.fullmatch(glob)
        suffixes += (found[1] or found[2]).split(",") if found else [""]
    return [f"*.{suffix}" for suffix in suffixes] if _SOURCE_SUFFIXES.issuperset(suffixes) else []


def _searched(parsed: Parsed, invocation: Invocation, is_recursive: bool) -> list[Arg]:
    if parsed.first("--quiet-match"):
        return []
    places = parsed.operands if parsed.first("--expression") else parsed.operands[1:]
    if is_recursive and not places and invocation.stdin is None:
        return [arg(".", invocation.argv[0].span)]
    return places


def _search_below(place: Arg, globs: list[str]) -> Iterator[Touch]:
    yield Touch(Access.READ, place, is_recursive=not globs)
    yield from each(Access.READ, (inside(place, arg(FOUND + glob, place.span)) for glob in globs))


def _grep(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    if not parsed.first("--recursive", "--directories"):
        yield from each(Access.READ, _searched(parsed, invocation, is_recursive=False))
        return
    # After an `--exclude`, grep reads every file that no glob matches.
    globs = [] if parsed.first("--exclude") else source_globs(parsed.all("--include"))
    for place in _searched(parsed, invocation, is_recursive=True):
        yield from _search_below(place, globs)


def _ripgrep(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    is_ripgrep = invocation.program == "rg"
    filters = [*parsed.all("--glob"), *(f"*.{name}" for name in parsed.all("--type"))]
    globs = source_globs(filters) if is_ripgrep and not parsed.first("--type-add") else []
    skips_hidden = is_ripgrep and not filters and not parsed.first("--hidden")
    for place in _searched(parsed, invocation, is_recursive=True):
        if skips_hidden and invocation.path(place) == invocation.site.home:
            yield Touch(Access.READ, inside(place, arg("*", place.span)), is_recursive=True)
        else:
            yield from _search_below(place, globs)


USAGES = by_program(
    {
        "grep egrep fgrep zgrep": Usage(_GREP, _grep, READS),
        "rg ag ack": Usage(_RIPGREP, _ripgrep, READS),
    }
)
