"""Destructive statements in what a database client is given."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from interlock.model.text import Arg, arg, cover
from interlock.policy.checks.check import Check
from interlock.policy.checks.places import is_scratch
from interlock.readers.programs import sql
from interlock.readers.programs.command_line import CommandLine

_DIALECTS = {
    "psql": "postgres",
    "pgcli": "postgres",
    "sqlite3": "sqlite",
    "duckdb": "duckdb",
    "sqlcmd": "tsql",
}
_OPENS_A_FILE = ("sqlite3", "duckdb")
_SQL_SUBCOMMANDS = {"manage.py": {"dbshell"}, "prisma": {"execute"}, "rails": {"db", "dbconsole"}}
_REDIS_FLUSH = re.compile(r"^[ \t]*(flushall|flushdb)\b", re.IGNORECASE | re.MULTILINE)
_MONGO_TOKEN = re.compile(
    r"""
    "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*'?                     # A string, which is passed over.
    | \.(dropDatabase|drop)\s*\(                                # db.users.drop()
    | \.(deleteMany|updateMany|remove)\(\s*(?:\{\s*\}|\))       # db.users.deleteMany({})
    | Command\(\s*\{\s*(drop\w*)                                # db.runCommand({dropDatabase: 1})
    """,
    re.VERBOSE,
)


def _scripts(command_line: CommandLine, operands: list[Arg]) -> Iterator[Arg]:
    """The text that a client is given by option, operand, file or standard input."""
    invocation = command_line.invocation
    yield from command_line.parsed.all("--command")
    if command_line.program in _OPENS_A_FILE:
        yield from operands[1:]
    if invocation.upstream[:1] == [command_line.program]:
        yield from map(_generated, invocation.upstream)
    for name in [*command_line.parsed.all("--file"), "-"]:
        if text := invocation.read(name):
            script = (
                text if isinstance(text, Arg) else arg(text, cover(*invocation.argv, *invocation.upstream))
            )
            yield script
            if "\\gexec" in script:
                yield _generated(script)


def _generated(query: Arg) -> Arg:
    """The statement that a query may build from its strings."""
    return arg(" _ ".join(query.split("'")[1::2]), query.span)


def _statements(
    find: Callable[[str, str], Iterator[str]], command_line: CommandLine, operands: list[Arg], project: str
) -> Iterator[Arg]:
    program = command_line.program
    if program in _SQL_SUBCOMMANDS and _SQL_SUBCOMMANDS[program].isdisjoint(operands[:2]):
        return
    if program in _OPENS_A_FILE:
        database = operands[0] if operands else ":memory:"
        if database == ":memory:" or is_scratch(command_line.invocation.path(database), project):
            return
    for script in _scripts(command_line, operands):
        if statement := next(find(script, _DIALECTS.get(program, "mysql")), None):
            yield arg(statement, script.span)


def _redis_flush(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    # With --cluster, the command follows `call` and an address.
    commands = operands[2:3] if command_line.parsed.first("--cluster") else operands[:1]
    for text in commands if operands else _scripts(command_line, []):
        if found := _REDIS_FLUSH.search(text.strip()):
            yield arg(found[1], text.span)


def _mongo_drop(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    for script in _scripts(command_line, operands):
        for token in _MONGO_TOKEN.finditer(script):
            if token.lastindex:
                yield arg(token[token.lastindex], script.span)


CHECKS = {
    "sql-drop": Check(partial(_statements, sql.drops), mentions=sql.DROP_WORDS),
    "sql-unfiltered": Check(partial(_statements, sql.unfiltered_writes), mentions=sql.WRITE_WORDS),
    "redis-flush": Check(_redis_flush),
    "mongo-drop": Check(_mongo_drop),
}
