"""Reading a call of one of the agents' own tools."""

from collections.abc import Callable, Mapping
from typing import Any

from interlock.model.effects import Access, FileEffect
from interlock.model.requests import Dialect
from interlock.model.text import FOUND, arg, pattern_of, with_pattern
from interlock.readers.patches import patch_changes
from interlock.readers.programs.access.searches import source_globs
from interlock.readers.tools import catalog
from interlock.readers.tools.catalog import Kind
from interlock.readers.tools.commands import carry, command_text
from interlock.readers.tools.use import NO_SPAN, MalformedError, ToolUse, keys, texts_of, values_of

Arguments = Mapping[str, Any]

_MODE = keys("mode edit_mode edit_type output_mode target")
_ONLY_NAMES_FILES = frozenset({"files_with_matches", "files_only", "files", "count"})
_EDITOR_COMMANDS = {
    "view": Access.READ,
    "create": Access.OVERWRITE,
    "str_replace": Access.EDIT,
    "insert": Access.EDIT,
}


def edits_of(arguments: Arguments) -> list[Arguments]:
    """The separate edits of a tool that takes several."""
    edits = []
    for value in values_of(arguments, catalog.EDITS):
        items = value if isinstance(value, list | tuple) else [value]
        edits += [item for item in items if isinstance(item, Mapping)]
    return edits


def _given_paths(arguments: Arguments) -> list[str]:
    paths = []
    for value in values_of(arguments, catalog.PATH):
        for path in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(path, str):
                raise MalformedError("a path in it is not text")
            if path.strip():
                paths.append(path)
    return paths


def _touch_each(use: ToolUse, arguments: Arguments, access: Access) -> None:
    for path in _given_paths(arguments):
        use.touch(access, path)
    if not use.files:
        raise MalformedError("it names no file")


def _read(use: ToolUse, arguments: Arguments) -> None:
    _touch_each(use, arguments, Access.READ)


def _read_many(use: ToolUse, arguments: Arguments) -> None:
    patterns = texts_of(arguments, catalog.GLOBS)
    if not patterns:
        raise MalformedError("it names no file")
    for pattern in patterns:
        use.touch(Access.READ, pattern, is_recursive=True)
        use.files[-1].path = arg(use.files[-1].path.replace("**/", FOUND), NO_SPAN)


def _search(use: ToolUse, arguments: Arguments) -> None:
    """A search that only names or counts files shows nothing of them, as `grep -l` does not."""
    if not _ONLY_NAMES_FILES.isdisjoint(texts_of(arguments, _MODE)):
        return
    for path in _given_paths(arguments) or ["."]:
        use.touch(Access.READ, path, is_recursive=True)
        searched = use.files[-1]
        globs = texts_of(arguments, catalog.FILE_FILTER)
        searched.is_recursive = not source_globs(globs)
        for glob in globs:
            below = "/" + FOUND + glob.replace("**/", "")
            found = with_pattern(searched.path + below, pattern_of(searched.path) + below, NO_SPAN)
            use.files.append(FileEffect(Access.READ, found, searched.step))


def _write(use: ToolUse, arguments: Arguments) -> None:
    appends = texts_of(arguments, _MODE) == ["append"]
    _touch_each(use, arguments, Access.EDIT if appends else Access.OVERWRITE)


def _edit(use: ToolUse, arguments: Arguments) -> None:
    edits = edits_of(arguments)
    # With no text to look for, an edit tool writes the whole file.
    is_whole = any("" in values_of(edit, catalog.OLD_TEXT) for edit in (arguments, *edits))
    access = Access.OVERWRITE if is_whole or values_of(arguments, catalog.CONTENT) else Access.EDIT
    for edit in edits:
        for path in _given_paths(edit):
            use.touch(access, path)
    _touch_each(use, arguments, access)


def _edit_notebook(use: ToolUse, arguments: Arguments) -> None:
    """A cell is replaced or deleted by its number, so what it held is not known."""
    loses_nothing = texts_of(arguments, _MODE) == ["insert"] or any(values_of(arguments, catalog.OLD_TEXT))
    _touch_each(use, arguments, Access.EDIT if loses_nothing else Access.OVERWRITE)


def _delete(use: ToolUse, arguments: Arguments) -> None:
    paths = _given_paths(arguments)
    if not paths:
        raise MalformedError("it names no file")
    for path in paths:
        is_tree = bool(arguments.get("recursive")) or path.endswith(("/", "~"))
        use.touch(Access.DELETE, path, is_recursive=is_tree)


def _patch(use: ToolUse, arguments: Arguments) -> None:
    for patch in texts_of(arguments, catalog.PATCH):
        for access, path in patch_changes(patch):
            use.touch(access, path)
    _edit(use, arguments)


def _editor(use: ToolUse, arguments: Arguments) -> None:
    _touch_each(use, arguments, _EDITOR_COMMANDS.get(str(arguments.get("command")), Access.OVERWRITE))


def _fetch(use: ToolUse, arguments: Arguments) -> None:
    for url in texts_of(arguments, catalog.URL):
        if url.lower().startswith("file://"):
            use.touch(Access.READ, url)


def _shell(use: ToolUse, arguments: Arguments, dialect: Dialect | None = None) -> None:
    text = command_text(arguments, catalog.COMMAND)
    if text is None:
        raise MalformedError("it has no command that is text")
    carry(use, arguments, text, dialect)


READERS: dict[Kind, Callable[[ToolUse, Arguments], None]] = {
    Kind.SHELL: _shell,
    Kind.POWERSHELL: lambda use, arguments: _shell(use, arguments, Dialect.POWERSHELL),
    Kind.READ: _read,
    Kind.READ_MANY: _read_many,
    Kind.SEARCH: _search,
    Kind.WRITE: _write,
    Kind.EDIT: _edit,
    Kind.NOTEBOOK_EDIT: _edit_notebook,
    Kind.DELETE: _delete,
    Kind.PATCH: _patch,
    Kind.EDITOR: _editor,
    Kind.FETCH: _fetch,
    Kind.TEXT: lambda use, arguments: None,
}
