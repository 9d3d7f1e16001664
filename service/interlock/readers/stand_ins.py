"""The shell command that would do to a file what a tool does, so that one rule covers both."""

from interlock.model.effects import Access, FileEffect
from interlock.model.paths import home_of, project_of
from interlock.model.requests import Request
from interlock.model.text import arg
from interlock.readers.invocation import Invocation, Site
from interlock.readers.shell.scope import Scope

_COMMANDS = {
    Access.READ: ("<", "<"),
    Access.OVERWRITE: (">", ">"),
    Access.EDIT: (">", ">>"),
    Access.MOVE: ("mv", "mv"),
    Access.DELETE: ("rm", "rm"),
}
"""The program, and the word that names it."""


def stand_in(effect: FileEffect, request: Request) -> Invocation:
    program, name = _COMMANDS[effect.access]
    span = effect.path.span
    argv = [arg(name, span), effect.path]
    if effect.access is Access.DELETE and effect.is_recursive:
        argv.insert(1, arg("-r", span))
    project = project_of(request.project or request.cwd)
    site = Site(project, project_of(request.home) if request.home else home_of(project))
    return Invocation(program, argv, None, [], "", Scope(), {}, site, effect.step)
