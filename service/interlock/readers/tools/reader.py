"""Reporting what a tool call would do."""

from interlock.model.requests import Request, ToolCall
from interlock.model.text import literal_arg
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Launch
from interlock.readers.limits import MAX_COMMAND_LENGTH, LimitError, NotQuickError
from interlock.readers.programs import sql
from interlock.readers.shell.evaluate.reader import follower
from interlock.readers.tools import catalog, known
from interlock.readers.tools.catalog import Kind
from interlock.readers.tools.unknown import read_unknown
from interlock.readers.tools.use import NO_SPAN, MalformedError, ToolUse, plain_key

_OWN_ARGUMENTS = (
    catalog.PATH | catalog.CONTENT | catalog.OLD_TEXT | catalog.EDITS | catalog.PATCH | catalog.COMMAND
)
_SQL_DIALECTS = ("postgres", "mysql")
"""They quote and comment differently, and a tool seldom says which it speaks, so either reading counts."""
_LONGEST_QUICK_SQL = 4096


def kind_of(call: ToolCall) -> Kind | None:
    """None for a tool that is not one of the agents' own."""
    name = plain_key(call.tool.removeprefix("MCP:").removeprefix("copilot_"))
    if name in catalog.COMMON_WORDS and call.input and _OWN_ARGUMENTS.isdisjoint(map(plain_key, call.input)):
        return None
    if call.tool.endswith(catalog.INTERLOCK_TOOLS):
        return Kind.TEXT
    return catalog.KINDS.get(name)


def use_of(request: Request) -> ToolUse:
    """What a tool call would do. Text that it only writes to a file is never looked at."""
    call = request.action
    assert isinstance(call, ToolCall)
    use = ToolUse(request)
    if call.tool in catalog.SCRATCH_TOOLS.get(request.agent, ()):
        return use
    try:
        if kind := kind_of(call):
            known.READERS[kind](use, call.input)
        else:
            read_unknown(use, call.tool, call.input)
    except MalformedError as error:
        use.problem = str(error)
    return use


def read(request: Request, inspector: Inspector, quick: bool = False) -> Request | None:
    """Show `inspector` what a tool call does. Returns the shell command that it carries, if any, unread."""
    use = use_of(request)
    if use.problem:
        inspector.unreadable(NO_SPAN, use.problem, "")
    if use.deletes:
        reason = f"the tool's name says that it deletes the {use.deletes}, which cannot be undone"
        inspector.raise_gate("tool.destructive", NO_SPAN, reason, "")
    for effect in use.files:
        inspector.touch(effect)
    for text in use.sql:
        _read_sql(text, inspector, quick)
    if use.programs:
        shell = follower(request, inspector, quick)
        for argv in use.programs:
            shell.follow(Launch([literal_arg(word, NO_SPAN) for word in argv]))
    return use.command


def _read_sql(text: str, inspector: Inspector, quick: bool) -> None:
    if quick and len(text) > _LONGEST_QUICK_SQL:
        raise NotQuickError
    if len(text) > MAX_COMMAND_LENGTH:
        raise LimitError(f"its SQL is longer than {MAX_COMMAND_LENGTH:,} characters")
    if drop := next((found for dialect in _SQL_DIALECTS for found in sql.drops(text, dialect)), None):
        inspector.raise_gate("db.drop", NO_SPAN, f"`{drop}` cannot be undone", "")
    writes = (found for dialect in _SQL_DIALECTS for found in sql.unfiltered_writes(text, dialect))
    if write := next(writes, None):
        reason = f"this `{write}` has no filter, so it changes every row"
        inspector.raise_gate("db.unfiltered-write", NO_SPAN, reason, "DELETE FROM TABLE_NAME WHERE CONDITION")
