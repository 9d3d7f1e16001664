"""Settings in TOML."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit

from interlock.agents.settings.documents import Document, Keys, SettingsError


class TomlDocument(Document):
    """A table is added as text at the end of the file where that is valid, and otherwise inline."""

    def read(self) -> dict[str, Any]:
        return tomlkit.parse(self.text).unwrap()

    def ensure(self, keys: list[str], initial: object) -> None:
        """A table's header makes its parents, so those that are there need only be checked."""
        if not isinstance(self.at(keys), type(initial) | None):
            form = "a list of tables" if isinstance(initial, list) else "a table"
            raise SettingsError(self.path, f"`{'.'.join(keys)}` should be {form}")

    def append(self, keys: Keys, name: str | None, value: object) -> None:
        assert isinstance(value, Mapping)
        appended = self.text + self._block(keys, name, value)
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended)
            self.text = appended
            return
        document, table = tomlkit.parse(self.text), tomlkit.inline_table()
        table.update(value)
        if name is None:
            _container(document, keys).append(table)
        else:
            _container(document, keys)[name] = table
        self.text = tomlkit.dumps(document)

    def remove(self, keys: Keys) -> None:
        name = keys[-1] if isinstance(keys[-1], str) else None
        before, block, after = self.text.rpartition(self._block(keys[:-1], name, self.at(keys)))
        is_whole_table = after.lstrip()[:1] in ("", "[")
        if block and is_whole_table:
            self.text = before + ("\n" if after.startswith("[") and not before.endswith("\n") else "") + after
            return
        document = tomlkit.parse(self.text)
        del _container(document, keys[:-1])[keys[-1]]
        self.text = tomlkit.dumps(document)

    def _block(self, keys: Keys, name: str | None, table: object) -> str:
        nested: Any = [table] if name is None else {name: table}
        for key in reversed(keys):
            nested = {key: nested}
        block = "\n" + tomlkit.dumps(nested).replace("\r\n", "\n")
        return block.replace("\n", "\r\n") if "\r\n" in self.text else block


def _container(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document[key]
    return document
