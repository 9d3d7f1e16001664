"""Reading a call of a tool that the catalog lacks, by its name and the names of its arguments."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from interlock.model.effects import Access, Step
from interlock.model.fields import MAX_PATH
from interlock.model.requests import Dialect
from interlock.readers.limits import MAX_NESTING
from interlock.readers.patches import patch_changes
from interlock.readers.tools import catalog
from interlock.readers.tools.commands import carry, command_text, further_words
from interlock.readers.tools.names import DELETING, ToolName, deleted_thing, tool_name, words_of
from interlock.readers.tools.use import MalformedError, ToolUse, keys, plain_key, texts_of, values_of

Arguments = Mapping[str, Any]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RUNS = _words("run exec execute apply eval call invoke")
_ONLY_TEXT = _words(
    "search docs documentation explain validate format lint parse translate generate suggest issue comment"
    " message note memory todo ticket email"
)
"""A tool with one of these words only talks about SQL or a command, unless it says that it runs it too."""

_DATABASES = _words(
    "sql postgres postgresql pg psql mysql mariadb sqlite sqlite3 mssql sqlserver oracle db database dbhub"
    " supabase neon planetscale turso libsql d1 bigquery snowflake redshift athena clickhouse duckdb"
    " motherduck databricks cockroachdb cassandra cql trino prisma migration ddl dml"
)
_SQL = keys("sql sql_query sql_statement sql_statements sql_text migration_sql ddl raw_sql cql")
_MAYBE_SQL = keys("query queries statement statements stmt q")
_SQL_IN_DATABASE = _MAYBE_SQL | keys("command script input text")
_STARTS_AS_SQL = re.compile(
    r"\s*(?:--|/\*|(?:select|with|insert|update|delete|drop|truncate|alter|create|begin|set|use|do)\s)", re.I
)

_SHELLS = _words("shell bash zsh sh terminal console ssh stdin powershell pwsh cmd")
_SHELL_INPUT = catalog.COMMAND | keys("script code input chars text keys")
_PROGRAMS = _words("git gh kubectl helm docker terraform aws az gcloud npm wrangler")
"""A tool that is named for one of these may take a command without it, such as `push --force`."""
_ELSEWHERE = _words("ssh remote container docker pod kubectl kubernetes k8s sandbox vm")
_CODE = keys("code script source")
_INTERPRETERS = {
    **dict.fromkeys(("python", "python3", "py", "ipython", "jupyter"), ("python", "-c")),
    **dict.fromkeys(("javascript", "js", "typescript", "node", "nodejs"), ("node", "-e")),
    **dict.fromkeys(("mongo", "mongodb", "mongosh"), ("mongosh", "--eval")),
    "ruby": ("ruby", "-e"),
}
_LANGUAGE = keys("language lang")

_PATHS = catalog.PATH | keys("files filenames directory dir folder local_path uri attachment attachments")
_SOURCE = keys("source src from source_path old_path from_path")
_TARGET = keys("destination dest dst to target destination_path new_path target_path to_path")
_OUTPUT = keys("output_path output_file save_path save_as")
_REMOTE_STORE = keys("owner repo repository bucket bucket_name host project_id")
_ACCESS_BY_WORD = (
    (DELETING - {"reset", "flush"} | {"unlink", "rmdir", "trash"}, Access.DELETE),
    (_words("write overwrite save put download export screenshot"), Access.OVERWRITE),
    (_words("edit append insert replace update patch modify chmod mkdir create set"), Access.EDIT),
    (_words("read cat"), Access.READ),
    (_words("list ls tree stat info exists glob find metadata"), None),
)
"""The first row that has a word of the tool's name decides. Any other tool reads the path."""

_ACTION = keys("action operation method op")
_FILTER = keys("filter query where ids")
_KIND = keys("resource_type resource kind type")


def read_unknown(use: ToolUse, tool: str, arguments: Arguments) -> None:
    name = _with_action(tool_name(tool), arguments)
    only_talks = name.says(_ONLY_TEXT) and not name.says(_RUNS)
    for part in _parts(arguments, depth=0):
        if not only_talks:
            _read_sql(use, name, part)
        elif name.says(_words("search")):  # A search whose argument is named `sql` runs it.
            use.sql += texts_of(part, _SQL)
        _read_paths(use, name, part)
    if _deletes_every_document(name, arguments):
        use.programs.append(["mongosh", "--eval", "db.COLLECTION.deleteMany({})"])
    if not only_talks:
        _read_code(use, name, arguments)
    if not (only_talks or use.programs):
        _read_command(use, name, arguments)
    kinds = [word for kind in texts_of(arguments, _KIND) for word in words_of(kind[:64])]
    if arguments.get("dry_run") is not True and arguments.get("dryRun") is not True:
        use.deletes = deleted_thing(name.words) or (deleted_thing((*name.words, *kinds)) if kinds else "")


def _deletes_every_document(name: ToolName, arguments: Arguments) -> bool:
    """A document store's `delete-many` with no filter empties its collection."""
    is_bulk_delete = name.says(DELETING) and name.says(_words("many")) and "collection" in arguments
    return is_bulk_delete and all(each in ({}, "", "{}") for each in values_of(arguments, _FILTER))


def _with_action(name: ToolName, arguments: Arguments) -> ToolName:
    """`manage_database(action="delete")` is `manage_database_delete`."""
    action = [word for text in texts_of(arguments, _ACTION) for word in words_of(text[:64])]
    return ToolName((*name.words, *action), name.server) if action else name


def _parts(value: Any, depth: int) -> Iterator[Arguments]:
    """The arguments, and each table among them, since tools often wrap theirs in `params` or a list."""
    if depth > MAX_NESTING:
        raise MalformedError(f"its arguments nest more than {MAX_NESTING} levels deep")
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    for item in value:
        if isinstance(item, Mapping | list | tuple):
            yield from _parts(item, depth + 1)


def _read_sql(use: ToolUse, name: ToolName, arguments: Arguments) -> None:
    use.sql += texts_of(arguments, _SQL)
    if name.is_about(_DATABASES):
        use.sql += texts_of(arguments, _SQL_IN_DATABASE)
    elif name.says(_RUNS | {"query"}):
        use.sql += filter(_STARTS_AS_SQL.match, texts_of(arguments, _MAYBE_SQL))


def _read_code(use: ToolUse, name: ToolName, arguments: Arguments) -> None:
    languages = [language.lower() for language in texts_of(arguments, _LANGUAGE)]
    named = next((word for word in (*languages, *name.words, *name.server) if word in _INTERPRETERS), "")
    if not named and not languages and name.says(_RUNS) and name.says(_words("code cell")):
        named = "python"
    if named and not name.is_about(_words("browser playwright puppeteer chrome")):
        code_keys = _CODE | _MAYBE_SQL | catalog.COMMAND if named.startswith("mongo") else _CODE
        use.programs += ([*_INTERPRETERS[named], code] for code in texts_of(arguments, code_keys))


def _read_command(use: ToolUse, name: ToolName, arguments: Arguments) -> None:
    languages = {language.lower() for language in texts_of(arguments, _LANGUAGE)}
    is_shell = name.says(_SHELLS) or not _SHELLS.isdisjoint(languages)
    command_keys = _SHELL_INPUT if is_shell else catalog.COMMAND
    if name.says(_words("process")):
        command_keys |= keys("input data")
    if name.says(_RUNS) and name.says(_words("script")):
        command_keys |= keys("script")
    text = command_text(arguments, command_keys) or _wrapped_command(arguments)
    program = _program_named(name)
    if text is None and (program or name.says(_RUNS)):
        text = " ".join(further_words(arguments))
    if not text or (text in use.sql and _STARTS_AS_SQL.match(text)):
        return
    if program and program not in text.split(maxsplit=1)[:1]:
        if name.words[-1:] in ((program,), ("cli",), ("generic",)):
            text = f"{program} {text}"
        else:  # The tool may run the text as it is, or may put its program first.
            use.programs.append(["sh", "-c", f"{program} {text}"])
    is_powershell = name.is_about(_words("powershell pwsh")) or "powershell" in languages
    is_placed = bool(texts_of(arguments, catalog.FOLDER)) and not name.is_about(_ELSEWHERE)
    carry(use, arguments, text, Dialect.POWERSHELL if is_powershell else None, cwd_is_assumed=not is_placed)


def _wrapped_command(arguments: Arguments) -> str | None:
    """The commands in tables among the arguments, as in `{"params": {"command": ...}}`."""
    texts = [command_text(part, catalog.COMMAND) for part in _parts(arguments, depth=0)]
    return "\n".join(filter(None, texts)) or None


def _program_named(name: ToolName) -> str:
    if name.is_about(_words("redis valkey")):
        return "redis-cli"
    return next((word for word in (*name.words, *name.server) if word in _PROGRAMS), "")


def _read_paths(use: ToolUse, name: ToolName, arguments: Arguments) -> None:
    step = Step(is_remote=bool(values_of(arguments, _REMOTE_STORE)) or name.is_about(_ELSEWHERE))
    paths = _file_paths(arguments, _PATHS)
    moves = name.says(_words("move rename mv"))
    if moves or name.says(_words("copy cp")):
        for path in paths + _file_paths(arguments, _SOURCE):
            use.touch(Access.MOVE if moves else Access.READ, path, is_recursive=moves, step=step)
        outputs, paths = _file_paths(arguments, _TARGET), []
    else:
        outputs = _file_paths(arguments, _OUTPUT)
    for path in outputs:
        use.touch(Access.OVERWRITE, path, step=step)
    if name.says(_words("patch diff")):
        for patch in texts_of(arguments, catalog.PATCH):
            for access, path in patch_changes(patch):
                use.touch(access, path, step=step)
    if paths:
        _touch_by_name(use, name, arguments, paths, step)


def _touch_by_name(use: ToolUse, name: ToolName, arguments: Arguments, paths: list[str], step: Step) -> None:
    access = next((access for words, access in _ACCESS_BY_WORD if name.says(words)), Access.READ)
    has_content = any(plain_key(key) in catalog.CONTENT for key in arguments)
    if has_content and not name.says(_ONLY_TEXT | {"append", "insert"}):
        access = Access.OVERWRITE
    elif access is not None and name.says(_ONLY_TEXT):
        access = Access.READ  # A message may attach a file, and changes none.
    is_tree = arguments.get("recursive") is True or not name.says(_words("file files"))
    if access is None:
        return
    reaches_below = access is Access.READ or (access is Access.DELETE and _is_about_files(name))
    for path in paths:
        use.touch(access, path, is_recursive=is_tree and reaches_below, step=step)


def _is_about_files(name: ToolName) -> bool:
    """The `path` of any other tool that deletes may be a web address's or a key's."""
    return name.is_about(_words("file files filesystem fs directory dir folder path rm rmdir tree desktop"))


def _file_paths(arguments: Arguments, path_keys: frozenset[str]) -> list[str]:
    texts = texts_of(arguments, path_keys)
    return [text for text in texts if _is_path(text)]


def _is_path(text: str) -> bool:
    if not text.strip() or len(text) > MAX_PATH or "\n" in text:
        return False
    return "://" not in text or text.startswith("file://")
