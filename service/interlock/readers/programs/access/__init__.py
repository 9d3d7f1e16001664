"""What a program does to the files that it names.

In the path of an effect, `UNKNOWN` stands for names that the command does not show, such as those in an
archive, and `FOUND` stands for any depth of folders that `find` walks through.
"""

import re
from collections.abc import Iterable, Iterator

from interlock.model.effects import Access, FileEffect
from interlock.model.text import FOUND, UNKNOWN, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access import archives, copying, editors, irregular, network, searches, simple
from interlock.readers.programs.access.usage import Touch, Usage
from interlock.readers.programs.command_line import CommandLine

_USAGES: dict[str, Usage] = {
    program: usage
    for family in (simple, searches, copying, archives, network, editors, irregular)
    for program, usage in family.USAGES.items()
}


def _programs_that(*accesses: Access) -> frozenset[str]:
    return frozenset(name for name, usage in _USAGES.items() if not usage.accesses.isdisjoint(accesses))


READERS = _programs_that(Access.READ)
"""The programs that can show or send a file."""
WRITERS = _programs_that(Access.OVERWRITE, Access.EDIT, Access.MOVE, Access.DELETE)
"""The programs that can change a file in any way."""
DESTROYERS = _programs_that(Access.OVERWRITE, Access.DELETE)
"""The programs that can lose a file's content."""
SENDERS = frozenset({*network.USAGES, *copying.USAGES} & READERS - {"cp"})
"""The programs whose reads go to another host."""
OPTIONS = {name: usage.options for name, usage in _USAGES.items()}
"""The option table of each of these programs."""

_KEEPS_SECRETS = frozenset({"ssh-add", "ssh-keygen", "wc", "sha256sum", "shasum", "md5sum"})
"""Programs that show nothing of their standard input."""
NOT_A_FILE = re.compile(r"/dev/(?:null|zero|u?random|tty|std(?:in|out|err)|fd/[0-9]+)")
_UNNAMED_MATCH = re.compile(rf"(?<={FOUND})\((?:match|i?regex|xtype)\)")
"""How the readers of `find` and `fd` label files that are picked by something other than a glob."""


def file_effects(command_line: CommandLine) -> Iterator[FileEffect]:
    """What a program does to files. A program that is in none of the sets above gives nothing."""
    invocation = command_line.invocation
    for access, word, is_recursive in _touches(command_line):
        if word in ("", "-") or (access is Access.READ and _reader_of(invocation) in _KEEPS_SECRETS):
            continue
        path = invocation.file(word)
        if NOT_A_FILE.fullmatch(path):
            continue
        if FOUND in path:
            path = arg(_UNNAMED_MATCH.sub(UNKNOWN, path), word.span)
            # `find -path '*/build/*'` is read as finding `build`, and reaches the files below it.
            is_recursive = is_recursive or access in (Access.DELETE, Access.OVERWRITE)
        yield FileEffect(access, path, invocation.step, is_recursive)


def _touches(command_line: CommandLine) -> Iterable[Touch]:
    usage = _USAGES.get(command_line.program)
    if usage is None:
        return ()
    parsed, invocation = command_line.parsed, command_line.invocation
    if command_line.options is not usage.options:
        parsed = usage.options.parse(invocation.argv[1:])
    if not usage.has_more_options:
        return usage.touches(parsed, invocation)
    touches: list[Touch] = []
    for reading in parsed.readings():
        earlier = set(touches)
        touches += (touch for touch in usage.touches(reading, invocation) if touch not in earlier)
    return touches


def _reader_of(invocation: Invocation) -> str:
    """The program that is given what this one reads."""
    if invocation.program == "<":
        return "".join(invocation.upstream[:1])
    return "" if invocation.program in SENDERS else invocation.downstream


def may_change(program: str, flat: str) -> bool:
    """A quick test. False promises that a program changes no file, given its arguments in lower case."""
    usage = _USAGES.get(program)
    if usage is None or program not in WRITERS:
        return False
    return usage.changes_with is None or usage.changes_with.search(flat) is not None
