"""An agent's settings file, edited in memory."""

import codecs
import json
import re
import shlex
from collections.abc import Iterator
from functools import reduce
from itertools import groupby, pairwise
from operator import getitem
from pathlib import Path
from typing import Any

import click

from interlock.cli.agents import jsontext
from interlock.cli.agents.catalog import HOOK, Agent, Entry
from interlock.cli.agents.jsontext import Keys
from interlock.cli.files import replace_file
from interlock.readers.programs.wrappers import WRAPPERS

_SERVER = "interlock"
_NOT_A_PROGRAM = re.compile(r"\w+=|[0-9]*[<>]|[0-9]+\Z")
"""An assignment, or a piece of a redirect."""


class Document:
    """`added` lists the keys that an install has had to create, so that an uninstall takes only those.

    The empty list stands for the file itself.
    """

    _EMPTY = ""

    def __init__(self, path: Path, added: list[list[str]]) -> None:
        self.path, self.added = path, added
        try:
            self._before = path.read_bytes() if path.exists() else None
            self._text = self._original = (self._before or b"").decode("utf-8-sig")
            if not self._text.strip():
                self._text = self._original = self._EMPTY
            self.read()
        except OSError as error:
            raise self._refusal(error.strerror) from None
        except UnicodeDecodeError:
            raise self._refusal("it is not UTF-8") from None
        except ValueError as error:
            raise self._refusal(error) from None

    def read(self) -> dict[str, Any]:
        raise NotImplementedError

    def set_server(self, entry: Entry | None) -> None:
        """Register Interlock's MCP server, or with None remove it. The user's additions to it are kept."""
        raise NotImplementedError

    def save(self) -> bool:
        """Say whether anything has changed."""
        if self._text == self._original:
            return False
        try:
            if self._before is None:
                self.added.append([])
            if [] in self.added and self._text.strip() == self._EMPTY.strip():
                self.path.resolve().unlink()
                self.added.clear()
            else:
                mark = codecs.BOM_UTF8 if (self._before or b"").startswith(codecs.BOM_UTF8) else b""
                replace_file(self.path, mark + self._text.encode())
        except OSError as error:
            raise click.ClickException(f"cannot write {self.path}: {error.strerror}") from None
        return True

    def _refusal(self, problem: object) -> click.ClickException:
        return click.ClickException(f"cannot use {self.path}: {problem}. Nothing was changed")


class JsonDocument(Document):
    _EMPTY = "{}\n"

    def read(self) -> dict[str, Any]:
        return jsontext.parse(self._text)

    def handlers(self, agent: Agent) -> Iterator[tuple[Keys, Entry]]:
        """Interlock's hook handlers, each with the keys that lead to it."""
        events = self.read().get("hooks")
        for event, entries in events.items() if isinstance(events, dict) else ():
            for index, entry in enumerate(entries if isinstance(entries, list) else ()):
                group = entry.get("hooks") if isinstance(entry, dict) else None
                if _is_ours(entry, agent):
                    yield ("hooks", event, index), entry
                for place, handler in enumerate(group if isinstance(group, list) else ()):
                    if _is_ours(handler, agent):
                        yield ("hooks", event, index, "hooks", place), handler

    def set_hooks(self, agent: Agent, entries: dict[str, Entry]) -> None:
        """Make these Interlock's only hook entries. One that is already there stays in its place."""
        missing = dict(entries)
        for keys, handler in reversed(list(self.handlers(agent))):
            event = str(keys[1])
            if len(_programs(handler, agent)) > 1:
                raise self._refusal(f"a {event} entry runs more than {HOOK.name}; take the hook out of it")
            if self._at(keys[:3]) == missing.get(event):
                del missing[event]
            else:
                has_company = len(keys) > 3 and len(self._at(keys[:4])) > 1
                self._text = jsontext.remove(self._text, keys if has_company else keys[:3])
        for key, value in agent.top_level.items() if entries else ():
            self._ensure([key], value)
        for event, entry in missing.items():
            self._ensure(["hooks"], {})
            self._ensure(["hooks", event], [])
            self._text = jsontext.append(self._text, ["hooks", event], None, entry)
        self._prune()
        # In a file that began as Interlock's, hooks that were added since rely on these.
        is_needed = entries or ([] in self.added and "hooks" in self.read())
        for key in () if is_needed else agent.top_level.keys() & self.read().keys():
            if [key] in self.added:
                self._text = jsontext.remove(self._text, [key])
                self.added.remove([key])

    def set_server(self, entry: Entry | None) -> None:
        keys = ["mcpServers", _SERVER]
        present = self._at(keys)
        wanted = present | entry if entry and isinstance(present, dict) else entry
        if present is not None and present != wanted:
            self._text = jsontext.remove(self._text, keys)
        if wanted and present != wanted:
            self._ensure(keys[:1], {})
            self._text = jsontext.append(self._text, keys[:1], _SERVER, wanted)
        self._prune()

    def _at(self, keys: Keys) -> Any:
        try:
            return reduce(getitem, keys, self.read())  # type: ignore[arg-type]  # lists and objects nest
        except (LookupError, TypeError):
            return None

    def _ensure(self, keys: list[str], empty: object) -> None:
        if keys[-1] not in self._at(keys[:-1]):
            self._text = jsontext.append(self._text, keys[:-1], keys[-1], empty)
            self.added += [keys] * (keys not in self.added)
        elif type(self._at(keys)) is not type(empty):
            raise self._refusal(f"`{'.'.join(keys)}` should have the form {json.dumps(empty)}")

    def _prune(self) -> None:
        for keys in sorted(filter(None, self.added), key=len, reverse=True):
            if self._at(keys) in ([], {}):
                self._text = jsontext.remove(self._text, keys)
                self.added.remove(keys)


class TomlDocument(Document):
    """Codex's `config.toml`."""

    _SERVERS = "mcp_servers"

    def read(self) -> dict[str, Any]:
        import tomlkit

        return tomlkit.parse(self._text)

    def set_server(self, entry: Entry | None) -> None:
        import tomllib

        import tomlkit

        document = self.read()
        servers = document.get(self._SERVERS, {})
        if not (isinstance(servers, dict) and isinstance(present := servers.get(_SERVER, {}), dict)):
            raise self._refusal(f"`{self._SERVERS}` should be a table of tables")
        if entry and all(present.get(key) == value for key, value in entry.items()):
            return
        if entry and not present:
            try:
                tomllib.loads(appended := self._text + self._block(entry))
                self._text = appended
                return
            except tomllib.TOMLDecodeError:  # The servers are in an inline table.
                servers[_SERVER] = entry
        elif entry:
            present.update(entry)
        elif present and self._text.endswith(block := self._block(present)):
            self._text = self._text.removesuffix(block)
            return
        elif present:
            del servers[_SERVER]
        self._text = tomlkit.dumps(document)

    def _block(self, entry: Entry) -> str:
        import tomlkit

        block = "\n" + tomlkit.dumps({self._SERVERS: {_SERVER: dict(entry)}}).replace("\r\n", "\n")
        return block.replace("\n", "\r\n") if "\r\n" in self._text else block


def _is_ours(handler: object, agent: Agent) -> bool:
    """Whether a handler runs Interlock's hook, as installed or as written by hand."""
    return HOOK.name in _programs(handler, agent)


def _programs(handler: object, agent: Agent) -> set[str]:
    command = handler.get(agent.command_key) if isinstance(handler, dict) else None
    lexer = shlex.shlex(command if isinstance(command, str) else "", posix=True, punctuation_chars=";&|\n")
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
    return not word.strip(";&|\n")
