"""Following shell text that a command runs: `eval`, `source`, traps, and the scripts given to a shell."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from interlock.model.effects import ScriptLine
from interlock.model.requests import Dialect
from interlock.model.text import DOWNLOADED, MARKERS, UNKNOWN, Arg, Span, arg, cover, is_exact, joined
from interlock.readers.invocation import STANDARD_INPUT, Invocation
from interlock.readers.shell.evaluate.context import Context, FileRun, Jump, Trap
from interlock.readers.shell.evaluate.disk import text_on_disk
from interlock.readers.shell.evaluate.jumps import Action, catching
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.parse.script import parse_file, parse_text
from interlock.readers.shell.scope import Kind, Scope

_SEARCH_WINDOW = 4096
"""How far before a shell to look for the text that it is given, so that its words keep their own spans."""
_SEARCH_COST = 256
_MAX_SELF_RUNS = 2
"""A script may run itself once with the same arguments. Any deeper, it would show the same lines again."""
_UNKNOWN_LINE_STARTS = re.compile(f"(?m)^[{MARKERS}]+")


class ScriptFile(NamedTuple):
    """What a file holds when it is run: text from the disk, and then text that the command has written."""

    path: str
    on_disk: str | None
    written: Arg | None
    span: Span
    """The words that run it."""

    @property
    def start(self) -> str:
        return self.on_disk or self.written or ""


def find_script(name: Arg, invocation: Invocation, context: Context) -> ScriptFile | None:
    span = cover(*invocation.argv, *(context.upstream if name == "-" else ()))
    written = invocation.read(name)
    if written is not None and not isinstance(written, Arg):
        if name != "-" and not name.startswith("/dev/") and DOWNLOADED not in written:
            written = _UNKNOWN_LINE_STARTS.sub(
                "", written
            )  # What other programs wrote is as good as on disk.
        written = arg(written, span)
    path = context.stdin_file if name in STANDARD_INPUT else invocation.file_on_disk(name)
    on_disk = text_on_disk(path, context) if path else None
    if on_disk is None and written is None:
        return None
    return ScriptFile(str(path or name), on_disk, written, span)


def run_file(file: ScriptFile, context: Context) -> Outcome:
    outcome = context.undecided()
    if file.on_disk is not None:
        this = FileRun(file.path, _exact_arguments(context.scope))
        most_runs = 1 if context.reading.repeats.is_late else _MAX_SELF_RUNS
        if context.running_files.count(this) < most_runs:
            inner = replace(context, running_files=(*context.running_files, this), caller=context.script)
            outcome = from_disk(ScriptLine(file.path, 1), partial(_run_on_disk, file), inner)
        outcome = replace(outcome, printed=UNKNOWN)
    return outcome if file.written is None else run_text(file.written, context)


def _exact_arguments(scope: Scope) -> tuple[str, ...] | None:
    arguments, *others = scope.choices("@")
    return arguments if not others and all(map(is_exact, arguments or ())) else None


def from_disk(line: ScriptLine, action: Action, context: Context) -> Outcome:
    """Follow something that comes from the disk. There tests are worked out."""
    outcome = action(replace(context, script=line, decides_tests=True, forks=0))
    on_success = context.after if outcome.on_success is None else outcome.on_success
    return Outcome(outcome.printed, on_success, context.after)


def run_text(script: Arg, context: Context) -> Outcome:
    reading = context.reading
    reading.budget.produce(len(script) + _SEARCH_COST)
    text, origin = str(script), _origin(script, context)
    if isinstance(origin, int):  # A heredoc's last newline may lie past the end of the command.
        text = text[: len(reading.text) - origin]
    with reading.budget:
        parsed = parse_text(text, origin, reading.budget, context.is_zsh)
        if parsed.zsh_may_differ or parsed.is_malformed:
            context.note_zsh_may_differ()
        if parsed.is_malformed and not context.script:
            reading.malformed.append(script)
        return reading.run(parsed.node, context)


def run_traps(context: Context) -> None:
    """Follow the traps of a shell that has reached its end."""
    for trap in context.traps:
        if trap.script:
            from_disk(trap.script, partial(run_text, trap.text), context)
        else:
            run_text(trap.text, context)


def _origin(script: Arg, context: Context) -> int | Span:
    """The offset of text that stands in the command as it is, or else the span of its source."""
    if context.script:
        return script.span
    start, end = script.span
    written = script.rstrip("\n")
    found = context.reading.text.rfind(written, max(0, start - len(written) - _SEARCH_WINDOW), end)
    return found if found >= 0 else script.span


def _run_on_disk(file: ScriptFile, context: Context) -> Outcome:
    reading, text = context.reading, file.on_disk or ""
    is_zsh = context.is_zsh or (context.dialect is None and file.path.endswith(".zsh"))
    source = (file.path, text, file.span, is_zsh)
    with reading.budget:
        if source not in reading.parsed_files:
            reading.budget.produce(len(text))
            reading.parsed_files[source] = parse_file(file.path, text, file.span, reading.budget, is_zsh)
        inner = replace(context, dialect=Dialect.ZSH if is_zsh else Dialect.BASH)
        return reading.run(reading.parsed_files[source], inner)


def _operands(argv: list[Arg]) -> list[Arg]:
    return argv[2:] if argv[1:2] == ["--"] else argv[1:]


def _eval(argv: list[Arg], context: Context) -> Outcome:
    words = _operands(argv)
    return run_text(joined(words), context) if words else context.undecided()


def _source(argv: list[Arg], context: Context) -> Outcome:
    words, scope = _operands(argv), context.scope
    file = find_script(words[0], context.view(argv), context) if words else None
    if file is None:
        return context.undecided()
    name = "0" if context.is_zsh else "BASH_SOURCE"
    hidden = {key: scope.choices(key) for key in ([name, "@"] if words[1:] else [name])}
    scope.set(name, words[0])
    if words[1:]:
        scope.set("@", *words[1:])
    try:
        return catching(Jump.RETURN, partial(run_file, file), context)
    finally:
        scope.values.update(hidden)


def _alias(argv: list[Arg], context: Context) -> Outcome:
    for word in argv[1:]:
        name, _, text = word.partition("=")
        if text:
            context.reading.defined_names.add(name)
            context.scope.set((Kind.ALIAS, name), text)
    return context.undecided()


def _trap(argv: list[Arg], context: Context) -> Outcome:
    words = _operands(argv)
    if words[1:] and not words[0].startswith("-"):
        context.traps.append(Trap(words[0], context.script))
    return context.undecided()


BUILTINS: dict[str, Callable[[list[Arg], Context], Outcome]] = {
    ".": _source,
    "alias": _alias,
    "eval": _eval,
    "source": _source,
    "trap": _trap,
}
