"""Taking off what only sets the scene for a command: `A=1`, `export A=1`, `timeout 5` or `python -m`."""

import re

from msgspec import Struct

from interlock.model.text import UNKNOWN
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED
from interlock.readers.programs.git.config import COMMAND_VARIABLES
from interlock.readers.programs.inline import LANGUAGES, language_of
from interlock.readers.programs.inline.python import program_for
from interlock.readers.programs.launching import TASK_RUNNERS
from interlock.readers.programs.wrappers import PACKAGE_PROGRAMS, WRAPPERS, Wrapper
from interlock.readers.shell.evaluate.shells import USUAL_VARIABLES

_NEXT_WORD = re.compile(r" +([A-Za-z_][A-Za-z0-9_]*+=|[\w./+][\w./+-]*+(?![^ \t]))")
"""One that is no option and has no quotes. Of an assignment, it is only the start: `NAME=`."""
_VALUE = re.compile(r"""(?:[\w./:,@%+-]*+|'[\w./:,@%+= -]*+'|"[\w./:,@%+= -]*+")(?![^ \t])""")
_ONLY_ASSIGNMENTS = re.compile(rf"(?: ++[A-Za-z_][A-Za-z0-9_]*+={_VALUE.pattern})++ *")
_PYTHON_SCRIPT = re.compile(r" (?:-m (\w[\w.]*+)|([\w./][\w./-]*\.py))(?![^ \t])")
_NODE_SCRIPT = re.compile(r" (?:(test)|([\w./][\w./-]*\.[cm]?[jt]s))(?![^ \t])")
_SCRIPT_FORMS = {LANGUAGES["python"]: _PYTHON_SCRIPT, LANGUAGES["node"]: _NODE_SCRIPT}
"""To the readers, a script or a module is also a program of that name."""
_STEER_THE_READERS = frozenset(
    {*USUAL_VARIABLES, *COMMAND_VARIABLES, "HOME", "PWD", "OLDPWD", "CDPATH", "BASH_ENV", "argv"}
)
_RENAME_THEIR_COMMAND = ("runpy", "nix run", "hatch run")


class Rest(Struct):
    """The command that follows a prefix."""

    program: str
    arguments: str
    setting: str = ""
    """What the prefix puts in the environment, as one more argument: ` NAME=value`."""


def _steers_the_readers(variable: str) -> bool:
    """Whether the readers know its value, or read later commands differently once it is set."""
    return variable in _STEER_THE_READERS or variable.startswith("GIT_")


def may_be_prefix(program: str) -> bool:
    if program == "export" or program.endswith("="):
        return True
    return program in _MAY_PASS_ON or language_of(program) in _SCRIPT_FORMS


def after_prefix(program: str, arguments: str, fed: str, sees_disk: bool) -> Rest | None:
    """None unless the first words leave no doubt about the one command that is run."""
    if program.endswith("="):
        return _after_assignment(program, arguments)
    if program == "export":
        return _next_command(arguments) if _ONLY_ASSIGNMENTS.fullmatch(arguments) else None
    may_read_script = sees_disk or fed not in ("", ONLY_PIPED)
    if language := language_of(program):
        form = None if may_read_script else _SCRIPT_FORMS.get(language)
        found = form and form.match(arguments)
        return Rest(program_for(found[1] or found[2]), arguments[found.end() :]) if found else None
    # A file that lists tasks never counts as known text.
    may_read_tasks = sees_disk or (may_read_script and UNKNOWN in fed)
    return None if may_read_tasks and program in TASK_RUNNERS else _after_wrapper(program, arguments)


def _next_command(text: str) -> Rest | None:
    word = _NEXT_WORD.match(text)
    return Rest(word[1], text[word.end() :]) if word else None


def _after_assignment(start: str, text: str) -> Rest | None:
    name, value = start.removesuffix("="), _VALUE.match(text)
    if not value or _steers_the_readers(name):
        return None
    after = text[value.end() :]
    rest = _next_command(after) if after.strip() else Rest("true", "")
    return Rest(rest.program, rest.arguments, f" {start}{value[0]}") if rest else None


def _after_wrapper(program: str, arguments: str) -> Rest | None:
    name, rest = program, _next_command(arguments)
    while rest and f"{name} {rest.program}" in WRAPPERS:
        name, rest = f"{name} {rest.program}", _next_command(rest.arguments)
    wrapper = _PASS_ON.get(name)
    if wrapper is None:
        return None
    for _ in range(wrapper.skips or 0):
        rest = _next_command(rest.arguments) if rest and not rest.program.endswith("=") else None
    if rest is None or (rest.program.endswith("=") and not wrapper.assigns):
        return None
    if wrapper.names_package and (rest.program in PACKAGE_PROGRAMS or rest.program.endswith(".py")):
        return None
    return rest


def _only_passes_on(name: str, wrapper: Wrapper) -> bool:
    """Whether it runs its operands here, as they stand."""
    if name in _RENAME_THEIR_COMMAND or WRAPPERS[name.split()[0]].alias_of:
        return False
    if wrapper.skips is None or wrapper.is_remote or wrapper.starts_container:
        return False
    return not (wrapper.marks or wrapper.joins or wrapper.each or wrapper.program)


_PASS_ON = {name: wrapper for name, wrapper in WRAPPERS.items() if _only_passes_on(name, wrapper)}
_MAY_PASS_ON = {name.split()[0] for name in _PASS_ON}
