"""Following the redirects of a command."""

from msgspec import Struct
from msgspec.structs import replace

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.readers.invocation import Invocation, WrittenFile
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import Action
from interlock.readers.shell.evaluate.outcome import Outcome, both, either
from interlock.readers.shell.evaluate.substitutions import expand_string
from interlock.readers.shell.parse.syntax import Redirect

_NOWHERE = "/dev/null"


class _Sink(Struct):
    """Where standard output is sent."""

    target: Arg
    path: str
    """Empty if it is no file. It is found before the command runs, which may change the folder."""
    appends: bool


def redirected(redirects: list[Redirect], argv: list[Arg], action: Action, context: Context) -> Outcome:
    """Report each file that is opened for the command `argv`, and then follow `action`."""
    inner = context
    sinks: list[_Sink] = []
    for redirect in redirects:
        target = expand_string(redirect.target, context)
        access = _open(redirect, target, argv, context)
        if access:
            inner = replace(inner, after=both(inner.after, frozenset([access.step.number])))
        if redirect.operator.startswith("<"):
            inner = _with_input(redirect, target, access, inner)
        elif redirect.descriptor in ("", "1"):
            path = access.local_path(target) if access else ""
            sinks.append(_Sink(target, path, ">>" in redirect.operator))

    outcome = action(replace(inner, output_is_used=True, downstream="") if sinks else inner)
    printed = _write(sinks, outcome.printed, context) if sinks else outcome.printed
    on_failure = None if outcome.on_failure is None else either(context.after, outcome.on_failure)
    return Outcome(printed, outcome.on_success, on_failure)


def _is_descriptor(redirect: Redirect, target: Arg) -> bool:
    return redirect.operator.endswith("&") and (target.isdecimal() or target == "-")


def _open(redirect: Redirect, target: Arg, argv: list[Arg], context: Context) -> Invocation | None:
    """Report the redirect as a run of `<` or `>`, if it opens a file."""
    if redirect.operator.startswith("<<") or _is_descriptor(redirect, target) or target == _NOWHERE:
        return None
    program = "<" if redirect.operator == "<" else ">"
    access = context.invocation(program, [arg(redirect.operator, target.span), target])
    access.upstream = argv
    context.reading.inspector.inspect(access)
    return access


def _with_input(redirect: Redirect, target: Arg, access: Invocation | None, context: Context) -> Context:
    files = context.reading.files
    text: str | None = None
    if access:
        text = access.read(target)
    elif redirect.operator == "<<<":
        text = arg(target + "\n", target.span)
    elif redirect.operator.startswith("<<"):
        text = target
    elif target == "0":
        text = context.stdin
    elif target != _NOWHERE:
        opened = files.get(f"/dev/fd/{target}")
        text = opened.text if opened else UNKNOWN

    if redirect.descriptor in ("", "0"):
        return replace(context, stdin=text, stdin_file=access.file_on_disk(target) if access else None)
    if text is not None:
        files[f"/dev/fd/{redirect.descriptor}"] = WrittenFile([text])
    return context


def _write(sinks: list[_Sink], printed: str, context: Context) -> str:
    """Keep what goes to a file, and return what still reaches standard output. zsh writes to every sink."""
    if len(sinks) > 1:
        context.note_zsh_may_differ()
    for sink in sinks if context.is_zsh else sinks[-1:]:
        if sink.path:
            context.view([]).write(sink.path, printed, sink.appends)
    return printed if sinks[-1].target in ("1", "/dev/stdout") else ""
