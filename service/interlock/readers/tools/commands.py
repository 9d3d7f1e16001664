"""The shell command that a tool call carries."""

import shlex
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from interlock.model.requests import Command, Dialect, ToolCall
from interlock.readers.tools import catalog
from interlock.readers.tools.use import ToolUse, keys, plain_key, texts_of

_ARGUMENTS = keys("args argv arguments")
_SHELL = keys("shell")
_DIALECTS = {"powershell": Dialect.POWERSHELL, "pwsh": Dialect.POWERSHELL, "cmd": Dialect.CMD}


def command_text(arguments: Mapping[str, Any], command_keys: frozenset[str]) -> str | None:
    """The text of the command, which may be given as a list of words or as several commands."""
    lines = []
    for key, value in arguments.items():
        if plain_key(key) not in command_keys:
            continue
        if isinstance(value, str):
            lines.append(value)
        elif isinstance(value, list | tuple) and value:
            words = [str(word) for word in value]
            is_script = plain_key(key) == "commands" or " " in words[0]
            lines.append("\n".join(words) if is_script else shlex.join(words))
    if not lines:
        return None
    return " ".join(["\n".join(lines), *further_words(arguments)])


def further_words(arguments: Mapping[str, Any]) -> list[str]:
    """The arguments of a command that the tool takes apart from it, as shell text."""
    words: list[str] = []
    for key, value in arguments.items():
        if plain_key(key) in _ARGUMENTS and isinstance(value, str):
            words.append(value)
        elif plain_key(key) in _ARGUMENTS and isinstance(value, list | tuple):
            words += (shlex.quote(str(word)) for word in value)
    return words


def carry(
    use: ToolUse,
    arguments: Mapping[str, Any],
    text: str,
    dialect: Dialect | None = None,
    *,
    cwd_is_assumed: bool = False,
) -> None:
    request = use.request
    assert isinstance(request.action, ToolCall)
    folders = [folder for folder in texts_of(arguments, catalog.FOLDER) if folder.strip()]
    for shell in texts_of(arguments, _SHELL):
        name = shell.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
        dialect = _DIALECTS.get(name, dialect)
    use.command = replace(
        request,
        action=Command(text, dialect or request.action.dialect),
        cwd=str(use.path(folders[0])) if folders else request.cwd,
        project=request.project or request.cwd,
        cwd_is_assumed=cwd_is_assumed or request.cwd_is_assumed,
    )
