"""Finding Interlock's entries in an agent's settings, and replacing them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from pathlib import Path

from interlock.agents.settings.documents import Document, Keys, SettingsError
from interlock.agents.settings.layout import HOOK, SERVER_NAME, InstalledHook, Json, Layout
from interlock.readers.programs.wrappers import WRAPPERS

_NOT_A_PROGRAM = re.compile(r"\w+=|[0-9]*[<>]|[0-9]+\Z")
"""An assignment, or a piece of a redirect."""
_SEPARATORS = ";&|\n"


def installed_hooks(layout: Layout, document: Document) -> Iterator[InstalledHook]:
    """The handlers that run Interlock's hook, as installed or as written by hand."""
    for keys, entry in _entries(document):
        event = str(entry.get("event", keys[1]))
        group = entry.get("hooks")
        candidates = [(keys, entry)]
        if isinstance(group, list):
            candidates += [((*keys, "hooks", place), handler) for place, handler in enumerate(group)]
        for handler_keys, handler in candidates:
            if isinstance(handler, dict) and HOOK.name in _programs(layout.shell_line(handler)):
                yield InstalledHook(event, handler_keys, handler, entry.get("matcher"))


def set_hooks(layout: Layout, document: Document, entries: Mapping[str, Json]) -> None:
    """Make these Interlock's only hook entries. One that is already there stays in its place."""
    missing = dict(entries)
    for hook in reversed(list(installed_hooks(layout, document))):
        if len(_programs(layout.shell_line(hook.handler))) > 1:
            problem = f"a {hook.event} entry runs more than {HOOK.name}; take the hook out of it"
            raise SettingsError(document.path, problem)
        entry_keys = hook.keys[: len(layout.entries_at(hook.event)) + 1]
        if document.at(entry_keys) == missing.get(hook.event):
            del missing[hook.event]
        elif hook.keys != entry_keys and len(document.at(hook.keys[:-1])) > 1:
            document.remove(hook.keys)
        else:
            document.remove(entry_keys)
    if entries:
        for key, value in layout.top_level.items():
            document.ensure([key], value)
    for event, entry in missing.items():
        document.add(layout.entries_at(event), None, entry)
    document.prune()
    if not entries:
        _remove_top_level(layout, document)


def set_tools(layout: Layout, document: Document, server: Json | None) -> None:
    """Register Interlock's MCP server, or with None remove it. The user's additions to it are kept."""
    keys = [layout.tools_key, SERVER_NAME]
    present = document.at(keys)
    wanted = present | server if server and isinstance(present, dict) else server
    if present == wanted:
        return
    if present is not None:
        document.remove(keys)
    if wanted:
        document.add([layout.tools_key], SERVER_NAME, wanted)
    document.prune()


def _remove_top_level(layout: Layout, document: Document) -> None:
    began_as_ours = [] in document.added
    if began_as_ours and "hooks" in document.read():
        return  # Hooks that were added since rely on these keys.
    for key in layout.top_level.keys() & document.read().keys():
        if [key] in document.added:
            document.remove([key])
            document.added.remove([key])


def _entries(document: Document) -> Iterator[tuple[Keys, Json]]:
    """`hooks` is either a list of entries, or has such a list for each event."""
    hooks = document.at(["hooks"])
    lists: dict[tuple[str, ...], object] = {("hooks",): hooks}
    if isinstance(hooks, dict):
        lists = {("hooks", event): entries for event, entries in hooks.items()}
    for keys, entries in lists.items():
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, dict):
                yield (*keys, index), entry


def _programs(line: str) -> set[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        commands = [list(words) for is_break, words in groupby(lexer, _is_separator) if not is_break]
    except ValueError:
        return set()
    return {_program(words) for words in commands} - {"", "exit"}


def _program(words: list[str]) -> str:
    words = [word for before, word in pairwise(["", *words]) if not before.endswith(">")]
    names = [Path(word).name for word in words if not _NOT_A_PROGRAM.match(word)] or [""]
    is_wrapped = names[0] in WRAPPERS or "-IS" in names
    return HOOK.name if is_wrapped and HOOK.name in names else names[0]


def _is_separator(word: str) -> bool:
    return not word.strip(_SEPARATORS)
