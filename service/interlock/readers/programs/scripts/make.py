"""The recipes that `make` runs."""

import re
from collections.abc import Iterator

from interlock.model.paths import resolve
from interlock.model.text import MARKERS, Arg
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs.options import Options
from interlock.readers.programs.scripts.make_variables import Variables
from interlock.readers.programs.scripts.makefile import Line, Makefile
from interlock.readers.programs.scripts.sources import (
    Source,
    is_running,
    launch_of,
    read_first,
    read_source,
)

PROGRAMS = frozenset({"make", "gmake"})

_OPTIONS = Options(
    "f|makefile|file= C|directory= I|include-dir= o|old-file= W|what-if= j|jobs? l|load-average? E|eval="
    " n|just-print|recon|dry-run q|question t|touch v|version h|help"
)
_DEFAULT_FILES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"([^\s:=]+):?=(.*)", re.DOTALL)
_PREFIXES = "\t @+-" + MARKERS
"""What may stand before a recipe's command. An unknown variable there is mostly `$(Q)` or `$(SUDO)`."""


def launches(invocation: Invocation, follower: Follower) -> list[Launch]:
    parsed = _OPTIONS.parse(invocation.argv[1:])
    if parsed.first("--dry-run", "--question", "--touch", "--version", "--help"):
        return []
    folder = invocation.cwd
    for word in parsed.all("--directory"):
        folder = resolve(folder, word)
    if names := parsed.all("--file"):
        paths = [name if name == "-" else resolve(folder, name) for name in names]
        found = [read_source(path, invocation, follower.inspector) for path in paths]
    else:
        found = [read_first([f"{folder}/{name}" for name in _DEFAULT_FILES], invocation, follower.inspector)]
    sources = [source for source in found if source]
    if not sources:
        return []
    return list(_launches(sources, parsed.operands, folder, invocation, follower))


def _launches(
    sources: list[Source], operands: list[Arg], folder: str, invocation: Invocation, follower: Follower
) -> Iterator[Launch]:
    def include(name: str) -> Source | None:
        return read_source(resolve(folder, name), invocation, follower.inspector)

    overrides = {found[1]: found[2] for word in operands if (found := _ASSIGNMENT.fullmatch(word))}
    goals = [str(word) for word in operands if "=" not in word and not word.isdecimal()]
    variables = Variables(overrides, goals, folder, invocation, follower.budget)
    makefile = Makefile(variables, follower.budget, include)
    for source in sources:
        makefile.read(source)

    for target, line in _scripts(makefile, goals):
        task = f"make {folder} {target} {sorted(overrides.items())}"
        script = line.text.lstrip(_PREFIXES)
        if script and not is_running(task, invocation):
            place = line.source.line(line.number, script)
            yield launch_of(task, script, place, folder, invocation, variables.exported())


def _scripts(makefile: Makefile, goals: list[str]) -> Iterator[tuple[str, Line]]:
    """Each script that is run, with the target that it is run for."""
    yield from (("", line) for line in makefile.shell_calls)
    for target, lines in makefile.recipes(goals):
        if makefile.has_one_shell and lines:
            script = "\n".join(line.text.lstrip(_PREFIXES) for line in lines)
            lines = [lines[0]._replace(text=script)]
        yield from ((target, line) for line in lines)
