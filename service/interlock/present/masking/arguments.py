"""Masking the arguments of a tool call, by their names and by what they hold."""

from collections.abc import Mapping
from typing import Any

from interlock.present.masking.names import Secrecy, is_secret, secrecy_of
from interlock.present.masking.secret import MASK, Secret
from interlock.present.masking.spans import MaskedText
from interlock.present.masking.text import secrets_in
from interlock.readers.limits import MAX_NESTING

LONGEST_VALUE = 16_000
"""The characters of one string that are shown."""
MOST_VALUES = 2_000
_MOST_CHARACTERS = 100_000
_LOOK_AHEAD = 4_096
"""A secret may straddle a cut, so this much more is searched than is shown."""
_LABELS = ("name", "key", "Name", "Key", "element", "selector", "label")
"""In `{"name": "DB_PASSWORD", "value": ...}`, the first argument says what the second is."""
_LABELLED = frozenset({"value", "Value", "text"})


class ArgumentMasker:
    """Copies JSON values with their secrets masked, and with what is past its limits cut visibly."""

    def __init__(self, tool: str) -> None:
        self.secrets: set[str] = set()
        self._stores_secrets = "secret" in tool.lower()
        self._values_left = MOST_VALUES
        self._characters_left = _MOST_CHARACTERS

    def table(self, table: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
        masked: dict[str, Any] = {}
        for key, value in table.items():
            if self._values_left <= 0 and depth:
                masked["…"] = f"{len(table) - len(masked):,} more"
                break
            masked[self.text(key)] = self._value(value, self._secrecy(key, table), depth + 1)
        return masked

    def text(self, text: str) -> str:
        limit = max(min(LONGEST_VALUE, self._characters_left), _LOOK_AHEAD // 16)
        self._characters_left -= min(len(text), limit)
        found = [secret for secret in secrets_in(text[: limit + _LOOK_AHEAD]) if secret.start < limit]
        shown = self._cover(text[:limit], found)
        return shown if len(text) <= limit else f"{shown}… ({len(text) - limit:,} more characters)"

    def _secrecy(self, key: str, table: Mapping[str, Any]) -> Secrecy:
        if key not in _LABELLED:
            return secrecy_of(key)
        if self._stores_secrets:
            return Secrecy.ALWAYS
        labels = (table[label] for label in _LABELS if isinstance(table.get(label), str))
        return min(
            (secrecy_of(word) for label in labels for word in label[:256].split()), default=Secrecy.NEVER
        )

    def _value(self, value: Any, secrecy: Secrecy, depth: int) -> Any:
        self._values_left -= 1
        if depth > MAX_NESTING:
            return "…"
        if isinstance(value, Mapping):
            return self.table(value, depth)
        if isinstance(value, list | tuple):
            return self._items(value, secrecy, depth)
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # Protobuf carries every number as a float.
        if value is not None and is_secret(str(value)[:LONGEST_VALUE], secrecy):
            self.secrets.add(str(value)[:LONGEST_VALUE])
            return MASK
        return self.text(value) if isinstance(value, str) else value

    def _items(self, items: list[Any] | tuple[Any, ...], secrecy: Secrecy, depth: int) -> list[Any]:
        masked: list[Any] = []
        before = None
        for item in items:
            if self._values_left <= 0:
                return [*masked, f"… ({len(items) - len(masked):,} more)"]
            follows_option = isinstance(before, str) and before.startswith("-")
            masked.append(
                self._value(item, secrecy_of(str(before)) if follows_option else secrecy, depth + 1)
            )
            before = item
        return masked

    def _cover(self, text: str, secrets: list[Secret]) -> str:
        self.secrets.update(text[secret.start : secret.end] for secret in secrets)
        return MaskedText(text, ((secret.start, min(secret.end, len(text))) for secret in secrets)).text
