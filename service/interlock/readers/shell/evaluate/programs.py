"""Reporting a program, and following it into the programs that it starts."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

from msgspec.structs import replace

from interlock.model.effects import Step
from interlock.model.paths import basename
from interlock.model.text import UNKNOWN, Arg, arg, has_glob, is_unknown
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.limits import ITEM_SIZE, Budget, LimitError
from interlock.readers.other_shells import OTHER_SHELLS
from interlock.readers.programs.launching import is_launcher, launches
from interlock.readers.programs.outputs import WRITES_FILES, output
from interlock.readers.shell import detours
from interlock.readers.shell.evaluate import scripts
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.folders import folder_value, move_detours
from interlock.readers.shell.evaluate.outcome import Outcome, both
from interlock.readers.shell.evaluate.shells import SHELLS, run_shell
from interlock.readers.shell.scope import Scope

MAX_FORKS = 3
_ARGUMENT_COST = 64
"""What matching the rules against one argument counts towards the limit on expansion."""
_SHEBANG = re.compile(r"\ufeff?#!([^\n]{1,256})")
_SHELL_SCRIPT_NAME = re.compile(r"\.?[^.]*|.*\.(?:ba|z)?sh")


class Launcher:
    """The `Follower` through which other readers have their programs followed."""

    __slots__ = ("_context",)

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def inspector(self) -> Inspector:
        return self._context.reading.inspector

    @property
    def budget(self) -> Budget:
        return self._context.reading.budget

    def follow(self, launch: Launch) -> str:
        return _follow(launch, replace(self._context, output_is_used=True)).printed

    def next_step(self) -> Step:
        return self._context.next_step()


@lru_cache(maxsize=1024)
def is_modelled(program: str) -> bool:
    """Whether the reader knows how `program` starts others."""
    return program in SHELLS or program in OTHER_SHELLS or is_launcher(program)


def run_program(argv: list[Arg], context: Context) -> Outcome:
    reading = context.reading
    size = sum(map(len, argv)) + _ARGUMENT_COST * len(argv) + ITEM_SIZE * len(context.scope.exported)
    reading.budget.produce(size + len(context.stdin or ""))
    program = _program_of(argv[0])
    invocation = context.invocation(program, argv)
    own_step = frozenset((invocation.step.number,))
    named = reading.inspector.inspect(invocation)
    reading.last_argv = argv
    on_success, printed = both(context.after, own_step), ""
    if named or "/" in argv[0] or is_modelled(program):
        started = _follow_started(invocation, named, replace(context, parents=context.parents | own_step))
        on_success, printed = both(on_success, started.on_success or own_step), started.printed
        if program in SHELLS:
            return Outcome(printed, on_success, context.after)
        reading.last_argv = argv
    if not printed and (context.output_is_used or program in WRITES_FILES):
        printed = output(invocation)
    if printed:
        reading.budget.produce(len(printed))
    return Outcome(printed, on_success, context.after)


def _program_of(word: Arg) -> str:
    name = word.lower().removesuffix(".exe")
    if "/" not in name:
        return ">" if name == ">>" else name
    name = name.rpartition("/")[2]
    return UNKNOWN if word.startswith("/") and has_glob(name) and " " not in word else name


def _follow_started(invocation: Invocation, named: Iterable[Launch], context: Context) -> Outcome:
    """Follow all that a program starts. `named` is what the inspector has found."""
    program = invocation.program
    started = [*named]
    if "/" in invocation.argv[0] and (interpreter := _script_launch(invocation, context)):
        started.append(interpreter)
        context = replace(context, interpreted=invocation.argv[0])
    if program in SHELLS:
        _follow_all(started, context)
        return run_shell(invocation, context)
    if program in OTHER_SHELLS:
        OTHER_SHELLS[program](invocation, Launcher(context))
        return context.undecided(UNKNOWN)
    first = _follow_all(started, context)
    rest = _follow_all(launches(invocation, Launcher(context)), context)
    on_success = both(first.on_success or context.after, rest.on_success or context.after)
    return Outcome(first.printed + rest.printed, on_success, context.after)


def _follow_all(started: Iterable[Launch], context: Context) -> Outcome:
    printed = []
    on_success = context.after
    for at, launch in enumerate(started):
        outcome = _follow(launch, _forked(context) if at else context)
        printed.append(outcome.printed)
        if launch.is_awaited and outcome.on_success:
            on_success = both(on_success, outcome.on_success)
    return Outcome("".join(printed), on_success, context.after)


def _forked(context: Context) -> Context:
    """A wrapper with an unknown option starts a program for each way to read it, and that may nest."""
    if context.forks >= MAX_FORKS:
        raise LimitError(f"it nests more than {MAX_FORKS} programs that may each start several others")
    return replace(context, forks=context.forks + 1)


def _follow(launch: Launch, context: Context) -> Outcome:
    budget = context.reading.budget
    budget.step()
    inner = replace(context, scope=_scope_of(launch, context))
    if launch.cwd:
        move_detours(detours.starting_in(launch.cwd), inner)
    if launch.stdin is not None or not launch.inherits_stdin:
        inner = replace(inner, stdin=launch.stdin, stdin_file=None)
    if launch.is_remote or launch.mounts is not None:
        mounts = context.site.mounts if launch.mounts is None else launch.mounts
        is_remote = launch.is_remote or context.site.is_remote
        inner = replace(inner, site=replace(context.site, is_remote=is_remote, mounts=mounts))
    with budget:
        if launch.script:
            return scripts.from_disk(launch.script, partial(run_program, launch.argv), inner)
        return run_program(launch.argv, inner)


def _scope_of(launch: Launch, context: Context) -> Scope:
    scope = Scope(context.scope)
    for name, value in launch.env.items():
        scope.values[name] = (() if value is None else (value,),)
        scope.export(name)
    if launch.cwd:
        cwd = "/" if launch.cwd.startswith("/") else context.scope.scalar("PWD") or UNKNOWN
        scope.values["PWD"] = (folder_value(cwd, launch.cwd),)
    return scope


def _script_launch(invocation: Invocation, context: Context) -> Launch | None:
    """The run of its interpreter that a path such as `./build.sh` stands for, if the file is a script."""
    name = invocation.argv[0]
    if name is context.interpreted:
        return None
    file = scripts.find_script(name, invocation, context)
    if file is None:
        return None
    if shebang := _SHEBANG.match(file.start):
        interpreter = shebang[1].split()
    elif _runs_in_sh(file, basename(name), context):
        interpreter = ["sh"]
    else:
        return None
    return Launch([arg(word, name.span) for word in interpreter] + invocation.argv, is_awaited=True)


def _runs_in_sh(file: scripts.ScriptFile, name: str, context: Context) -> bool:
    """Whether a file with no `#!` line is shell text. One that the command wrote must be executable too."""
    if file.on_disk is not None:
        return bool(_SHELL_SCRIPT_NAME.fullmatch(name))
    return name.endswith(".sh") or ("chmod" in context.reading.text and not is_unknown(file.start))
