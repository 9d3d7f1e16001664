"""What Python code asks of a database or a web API, as the commands that would ask the same."""

import ast
from collections.abc import Iterator

from interlock.model.text import UNKNOWN
from interlock.readers.programs.access.irregular import LOSES_ROWS
from interlock.readers.programs.inline.acts import FileVerb, Runs, Touches
from interlock.readers.programs.inline.python_names import Names
from interlock.readers.programs.inline.python_values import Values

_SERVER_DRIVERS = ("psycopg", "asyncpg", "pymysql", "MySQLdb", "mysql.connector")
_EXECUTES_SQL = ("execute", "executescript", "executemany")
_SENDS_A_DELETE = ("requests.delete", "httpx.delete")
_IMPORTS_BY_OTHER_NAME = ("from {}", "{} as", "'{}')", '"{}")')
"""The last two are the end of a call of `__import__`."""

WORDS = (
    *(".execute", "sqlite3.connect", *_SENDS_A_DELETE),
    *(form.format(module) for module in ("sqlite3", "requests", "httpx") for form in _IMPORTS_BY_OTHER_NAME),
)


def client_commands(names: Names, values: Values) -> Iterator[Runs]:
    clients = _sql_clients(names, values)
    for call in names.calls:
        if not call.args:
            continue
        if names.full_name(call.func) in _SENDS_A_DELETE:
            for url in values.texts(call.args[0]):
                yield Runs(("curl", "-X", "DELETE", url), call.lineno)
        elif clients and isinstance(call.func, ast.Attribute) and call.func.attr in _EXECUTES_SQL:
            for sql in values.texts(call.args[0]):
                yield from (Runs((*client, sql), call.lineno) for client in clients)


def sqlite_losses(names: Names, values: Values) -> Iterator[Touches]:
    """Statements that replace rows, as a cause to save the project's work that raises no gate."""
    if "sqlite3" not in names.imported:
        return
    for run in client_commands(names, values):
        if (
            run.command[0] == "sqlite3"
            and run.command[1] != ":memory:"
            and LOSES_ROWS.search(run.command[-1])
        ):
            yield Touches(FileVerb.OVERWRITE, (UNKNOWN,), run.line)


def _sql_clients(names: Names, values: Values) -> list[tuple[str, str]]:
    """The start of a command for each database that the code opens. A statement may go to any of them."""
    clients = [
        ("sqlite3", path)
        for call in names.calls
        if call.args and names.full_name(call.func) == "sqlite3.connect"
        for path in values.texts(call.args[0])
    ]
    if any(module.startswith(_SERVER_DRIVERS) for module in names.imported):
        clients.append(("psql", "-c"))
    return list(dict.fromkeys(clients))
