"""A settings file, edited in memory."""

import codecs
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from interlock.agents.settings import json_text
from interlock.agents.settings.files import replace_file

Keys = Sequence[str | int]


class SettingsError(click.ClickException):
    def __init__(self, path: Path, problem: object) -> None:
        self.reason = f"cannot use {path}: {problem}"
        super().__init__(f"{self.reason}. Nothing was changed")


class Document:
    """A subclass knows one format: how to read it, and how to change a member and no other byte."""

    empty_text = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.added: list[list[str]] = []
        """The keys that installs have had to create, so that an uninstall takes only those.

        No keys at all stand for the file itself.
        """
        try:
            self._before = path.read_bytes() if path.exists() else None
            self._original = self._unpacked((self._before or b"").decode("utf-8-sig"))
            if not self._original.strip():
                self._original = self.empty_text
            self.text = self._original
            self.read()
        except OSError as error:
            raise SettingsError(path, error.strerror) from None
        except UnicodeDecodeError:
            raise SettingsError(path, "it is not UTF-8") from None
        except RecursionError:
            raise SettingsError(path, "it is nested too deeply") from None
        except ValueError as error:
            raise SettingsError(path, error) from None

    def read(self) -> dict[str, Any]:
        """Raises `ValueError`, with a message for the file's owner."""
        raise NotImplementedError

    def append(self, keys: Keys, name: str | None, value: object) -> None:
        """Add a member to the object at `keys` or, with no name, an item to the list there."""
        raise NotImplementedError

    def remove(self, keys: Keys) -> None:
        raise NotImplementedError

    def at(self, keys: Keys) -> Any:
        """The value that the keys lead to, or None."""
        value: Any = self.read()
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def add(self, keys: list[str], name: str | None, value: object) -> None:
        """As `append`, but first make any container that is missing."""
        for length in range(1, len(keys) + 1):
            is_list = name is None and length == len(keys)
            self.ensure(keys[:length], [] if is_list else {})
        self.append(keys, name, value)

    def ensure(self, keys: list[str], initial: object) -> None:
        if keys[-1] not in (self.at(keys[:-1]) or {}):
            self.append(keys[:-1], keys[-1], initial)
            if keys not in self.added:
                self.added.append(keys)
        elif not self._has_form(self.at(keys), initial):
            raise SettingsError(self.path, f"`{'.'.join(keys)}` should have the form {json.dumps(initial)}")

    def prune(self) -> None:
        """Remove the containers that an install made, and that are now empty."""
        for keys in sorted(filter(None, self.added), key=len, reverse=True):
            parent = self.at(keys[:-1])
            if isinstance(parent, dict) and keys[-1] in parent and not parent[keys[-1]]:
                self.remove(keys)
                self.added.remove(keys)

    def save(self) -> bool:
        """Say whether anything has changed."""
        if not self._has_changed():
            return False
        try:
            if self._before is None:
                self.added.append([])
            if [] in self.added and self.text.strip() == self.empty_text.strip():
                self.path.resolve().unlink()
                self.added.clear()
            else:
                mark = codecs.BOM_UTF8 if (self._before or b"").startswith(codecs.BOM_UTF8) else b""
                replace_file(self.path, mark + self._packed(self.text).encode())
        except OSError as error:
            raise click.ClickException(f"cannot write {self.path}: {error.strerror}") from None
        return True

    def _has_changed(self) -> bool:
        return self.text != self._original

    def _has_form(self, value: object, example: object) -> bool:
        return type(value) is type(example)

    def _unpacked(self, content: str) -> str:
        """The part of the file that holds settings."""
        return content

    def _packed(self, text: str) -> str:
        return text


class JsonDocument(Document):
    empty_text = "{}\n"

    def __init__(self, path: Path, *, comments: bool = False, trailing_commas: bool = False) -> None:
        self._allows = (comments, trailing_commas)
        super().__init__(path)

    def read(self) -> dict[str, Any]:
        return json_text.parse(self.text, *self._allows)

    def append(self, keys: Keys, name: str | None, value: object) -> None:
        self.text = json_text.append(self.text, keys, name, value)

    def remove(self, keys: Keys) -> None:
        self.text = json_text.remove(self.text, keys)
