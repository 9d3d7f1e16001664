"""Destructive statements in what a database client is given."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from interlock.model.text import UNKNOWN, Arg, arg, cover
from interlock.policy.checks.check import Check
from interlock.policy.checks.places import is_scratch
from interlock.readers.programs.command_line import CommandLine

_DIALECTS = {"psql": "postgres", "pgcli": "postgres", "sqlite3": "sqlite", "duckdb": "duckdb"}
_SQL_SUBCOMMANDS = {"manage.py": {"dbshell"}, "prisma": {"execute"}, "rails": {"db", "dbconsole"}}
_CLIENT_COMMAND = re.compile(r"^[ \t]*(?:\\|\.[a-z]).*$|\\[gG]\b", re.MULTILINE)
_BODY_QUOTE = re.compile(r"\$\w*\$|\A'|'\Z")
_RUN_BY_MYSQL = re.compile(r"/\*!\d*")
_ONLY_EXPLAINS = re.compile(r"\bexplain\s*\((?:(?!analy)[\w\s,]){1,128}\)", re.IGNORECASE)
_STARTS = {"(", ")", ";", "ANALYZE", "VERBOSE", "BEGIN", "THEN", "ELSE", "LOOP"}
"""A statement may start after one of these."""
_LIMITS = {"WHERE", "LIMIT", "JOIN"}
_ALWAYS = (["TRUE"], ["1"], ["1", "=", "1"])
_REDIS_FLUSH = re.compile(r"^[ \t]*(flushall|flushdb)\b", re.IGNORECASE | re.MULTILINE)
_MONGO_STRING_OR_DROP = re.compile(
    r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\.(dropDatabase|drop|(?:(?:delete|update)Many|remove)(?=\(\s*(?:\{\s*\}|\))))\s*\("""
    r"|Command\(\s*\{\s*(drop\w*)"
)


def _scripts(command_line: CommandLine, operands: list[Arg]) -> Iterator[Arg]:
    """The text that a client is given by option, operand, file or standard input."""
    invocation = command_line.invocation
    yield from command_line.parsed.all("--command")
    if command_line.program in ("sqlite3", "duckdb"):
        yield from operands[1:]
    if invocation.upstream[:1] == [command_line.program]:
        yield from map(_generated, invocation.upstream)
    for name in [*command_line.parsed.all("--file"), "-"]:
        if text := invocation.read(name):
            text = text if isinstance(text, Arg) else arg(text, cover(*invocation.argv, *invocation.upstream))
            yield from (text, _generated(text)) if "\\gexec" in text else (text,)


def _generated(query: Arg) -> Arg:
    """The statement that a query may build from its strings."""
    return arg(" _ ".join(query.split("'")[1::2]), query.span)


def _words(sql: str, dialect: str) -> list[str]:
    """Keywords, names and punctuation in upper case, with comments dropped and each string as `'`."""
    from sqlglot import Dialect, TokenType  # It takes 100 ms to import, and few commands need it.
    from sqlglot.errors import TokenError

    tokenizer = Dialect.get_or_raise(dialect).tokenizer()
    try:
        tokens = tokenizer.tokenize(sql)
    except TokenError:  # The client runs the statements before the fault.
        return re.findall(r"\w+|\S", sql.upper())
    words: list[str] = []
    for token in tokens:
        if token.token_type in (TokenType.STRING, TokenType.HEREDOC_STRING):
            # The tokenizer leaves what follows these as one string, and each may run it.
            runs = words[-1:] in (["DO"], ["EXPLAIN"], ["EXECUTE"]) and len(token.text) < len(sql)
            body = "_ " + token.text if words[-1:] == ["EXPLAIN"] else ";" + _BODY_QUOTE.sub(";", token.text)
            words += _words(body, dialect) if runs else ["'"]
        else:
            words += ["_"] if token.token_type == TokenType.IDENTIFIER else token.text.upper().split()
    return words


def _drops(words: list[str]) -> Iterator[str]:
    altering = False
    for before, word, after in zip([";", *words], words, [*words[1:], ";"], strict=False):
        altering = word == "ALTER" or (altering and word != ";")
        if word in ("DROP", "TRUNCATE") and before in _STARTS and after not in "()":
            yield f"{word} {after}" if word == "DROP" else word
        elif (
            word == "DROP" and altering and after not in ("CONSTRAINT", "DEFAULT", "NOT", "INDEX", "FOREIGN")
        ):
            yield "DROP COLUMN"


def _unfiltered(words: list[str]) -> Iterator[str]:
    verbs = [""]  # At each depth of parentheses, the DELETE or UPDATE that nothing has limited yet.
    for at, word in enumerate(words := [";", *words, ";"]):
        if word == "(":
            verbs.append("")
        elif word in (")", ";"):
            if verb := verbs.pop():
                yield verb
            verbs = verbs or [""]
        elif word in ("DELETE", "UPDATE") and words[at - 1] in _STARTS and words[at + 1] != "SET":
            verbs[-1] = word
        elif word in _LIMITS:
            after = words[at + 1 : at + 5]
            if word != "WHERE" or not any(after[: len(test) + 1] == [*test, ";"] for test in _ALWAYS):
                verbs[-1] = ""


def _statements(
    find: Callable[[list[str]], Iterator[str]],
    keywords: str,
    command_line: CommandLine,
    operands: list[Arg],
    project: str,
) -> Iterator[Arg]:
    if command_line.program in _SQL_SUBCOMMANDS and not _SQL_SUBCOMMANDS[command_line.program].intersection(
        operands[:2]
    ):
        return
    if command_line.program in ("sqlite3", "duckdb"):
        database = operands[0] if operands else ":memory:"
        if database == ":memory:" or is_scratch(command_line.invocation.path(database), project):
            return
    for script in _scripts(command_line, operands):
        if re.search(keywords, script, re.IGNORECASE):
            sql = _RUN_BY_MYSQL.sub(" ", _CLIENT_COMMAND.sub(";", script.replace(UNKNOWN, "_")))
            sql = _ONLY_EXPLAINS.sub("EXPLAIN ", sql)
            if statement := next(find(_words(sql, _DIALECTS.get(command_line.program, "mysql"))), None):
                yield arg(statement, script.span)


def _redis_flush(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    for text in operands[: 3 if command_line.parsed.first("--cluster") else 1] or _scripts(command_line, []):
        if found := _REDIS_FLUSH.search(text.strip()):
            yield arg(found[1], text.span)


def _mongo_drop(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    for script in _scripts(command_line, operands):
        yield from (
            arg(name, script.span)
            for names in _MONGO_STRING_OR_DROP.findall(script)
            for name in names
            if name
        )


CHECKS = {
    "sql-drop": Check(partial(_statements, _drops, "drop|truncate"), mentions="drop|truncate"),
    "sql-unfiltered": Check(partial(_statements, _unfiltered, "delete|update"), mentions="delete|update"),
    "redis-flush": Check(_redis_flush),
    "mongo-drop": Check(_mongo_drop),
}
