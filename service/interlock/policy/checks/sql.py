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
_REDIS_FLUSH = re.compile(r"(?:^[ \t]*|call\(['\"])(flushall|flushdb)\b", re.IGNORECASE | re.MULTILINE)
_MONGO_TOKEN = re.compile(
    r"""
    Command\(\s*\{\s*["']?(drop\w*)                             # db.runCommand({dropDatabase: 1})
    | "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*'?                     # A string, which is passed over.
    | \.(dropDatabase|drop)\s*\(                                # db.users.drop()
    | \.(deleteMany|updateMany|remove)\(\s*(?:\{\s*\}|\))       # db.users.deleteMany({})
    """,
    re.VERBOSE,
)
_FRAMEWORK_WIPE = re.compile(
    r"""
    call\(\s*["'](?:migrate:(?:fresh|reset|refresh)|db:wipe)            # Laravel
    | (?:::|->)truncate\(\) | Schema::drop
    | \.objects\.all\(\)\.delete\(\) | call_command\(\s*["']flush     # Django
    | \.drop_all\(                                                    # SQLAlchemy
    | \b[A-Z]\w*+(?:\.all|\.unscoped)?\.(?:delete_all|destroy_all)\b  # Rails
    | \.truncate_tables\b
    """,
    re.VERBOSE,
)


def _scripts(command_line: CommandLine, operands: list[Arg]) -> Iterator[Arg]:
    """The text that a client is given by option, operand, file or standard input."""
    invocation = command_line.invocation
    yield from command_line.parsed.all("--command", "--execute")
    yield from (word for word in operands if re.search(r"[\s.]", word))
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
    if program in _OPENS_A_FILE:
        database = operands[0] if operands else ":memory:"
        if database == ":memory:" or is_scratch(command_line.invocation.path(database), project):
            return
    for script in _scripts(command_line, operands):
        if statement := next(find(script, _DIALECTS.get(program, "mysql")), None):
            yield arg(statement, script.span)


def _redis_flush(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    if command_line.parsed.first("--cluster") and operands[:1] == ["call"]:
        operands = operands[2:]  # The command follows an address.
    verb = operands[0].lower() if operands else ""
    if verb in ("del", "unlink") and _lists_every_key(command_line.invocation.upstream):
        yield operands[0]
    texts = operands[:2] if verb == "eval" else operands[:1]
    for text in texts or _scripts(command_line, []):
        if found := _REDIS_FLUSH.search(text):
            yield arg(found[1], text.span)


def _lists_every_key(argv: list[Arg]) -> bool:
    return argv[-1:] == ["*"] or ("--scan" in argv and "--pattern" not in argv)


def _framework_wipe(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    return (script for script in _scripts(command_line, operands) if _FRAMEWORK_WIPE.search(script))


def _mongo_drop(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    for script in _scripts(command_line, operands):
        for token in _MONGO_TOKEN.finditer(script):
            if token.lastindex:
                yield arg(token[token.lastindex], script.span)


CHECKS = {
    "sql-drop": Check(partial(_statements, sql.drops), mentions=sql.DROP_WORDS),
    "sql-unfiltered": Check(partial(_statements, sql.unfiltered_writes), mentions=sql.WRITE_WORDS),
    "redis-flush": Check(_redis_flush, mentions="flush|del|unlink"),
    "mongo-drop": Check(_mongo_drop, mentions="drop|many|remove"),
    "framework-wipe": Check(_framework_wipe),
}
