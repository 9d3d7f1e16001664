"""Settings in YAML. The parser gives the places, and the edits are made to the text."""

import json
import re
from typing import Any

import yaml

from interlock.agents.settings.documents import Document, Keys, SettingsError

_INDENT = 2
_COMMA = re.compile(r" *, *")


class YamlDocument(Document):
    """A member is written on one line, with its value as JSON. A key with no value is an empty container."""

    def read(self) -> dict[str, Any]:
        try:
            settings = yaml.safe_load(self.text)
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).replace('in "<unicode string>",', "at").split())) from None
        if not isinstance(settings, dict | None):
            raise ValueError("it is not a YAML mapping")
        return settings or {}

    def append(self, keys: Keys, name: str | None, value: object) -> None:
        key_node, node = self._find(keys)
        rendered = json.dumps(value, ensure_ascii=False)
        if isinstance(node, yaml.CollectionNode) and node.flow_style:
            member = rendered if name is None else f"{name}: {rendered}"
            at = _span(node.value[-1])[1] if node.value else node.end_mark.index - 1
            self._replace(at, at, f", {member}" if node.value else member)
        elif node is None:
            self._add_line(len(self.text), _block_member(name, value, rendered))
        elif isinstance(node, yaml.CollectionNode):
            line = " " * node.start_mark.column + _block_member(name, value, rendered)
            self._add_line(_span(node.value[-1])[1], line)
        elif key_node and not node.value:
            line = " " * (key_node.start_mark.column + _INDENT) + _block_member(name, value, rendered)
            self._add_line(key_node.end_mark.index, line)
        else:
            raise SettingsError(self.path, f"`{keys[-1]}` is set to null; take that line out")

    def remove(self, keys: Keys) -> None:
        parent = self._find(keys[:-1])[1]
        key_node, node = self._find(keys)
        start, end = _span((key_node, node) if key_node else node)
        if not parent.flow_style:
            line_break = self.text.rfind(self._newline, 0, start)
            self._replace(max(line_break, 0), self._line_end(end), "")
        elif self.text[:start].rstrip().endswith(","):
            self._replace(self.text.rindex(",", 0, start), end, "")
        else:
            comma = _COMMA.match(self.text, end)
            self._replace(start, comma.end() if comma else end, "")

    def _has_form(self, value: object, example: object) -> bool:
        return value is None or type(value) is type(example)

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _find(self, keys: Keys) -> tuple[Any, Any]:
        """The nodes of the last key, if it is a name, and of its value."""
        key_node = None
        node: Any = yaml.compose(self.text, yaml.SafeLoader)
        for key in keys:
            pairs = node.value if isinstance(key, str) else [(None, node.value[key])]
            found = [(name, value) for name, value in pairs if name is None or name.value == key]
            if len(found) != 1 or self.text.startswith("&", found[0][1].start_mark.index):
                raise SettingsError(self.path, f"`{key}` is repeated, merged in or shared by an anchor")
            key_node, node = found[0]
        return key_node, node

    def _line_end(self, at: int) -> int:
        """Where the line that ends at or after this place does so, before its line break."""
        if self.text.endswith(self._newline, 0, at):
            return at - len(self._newline)
        end = self.text.find(self._newline, at)
        return len(self.text) if end < 0 else end

    def _add_line(self, after: int, line: str) -> None:
        at = self._line_end(after)
        self._replace(at, at, self._newline + line if self.text else line + "\n")

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        try:
            self.read()
        except ValueError:
            raise SettingsError(self.path, "its layout is not one that can be edited safely") from None


def _block_member(name: str | None, value: object, rendered: str) -> str:
    if name is None:
        return f"- {rendered}"
    return f"{name}: {rendered}" if value else f"{name}:"


def _span(member: Any) -> tuple[int, int]:
    """Where a node, or a key with its value, starts and ends. Comments after it are left out."""
    first, last = member if isinstance(member, tuple) else (member, member)
    if isinstance(last, yaml.CollectionNode) and not last.flow_style:
        end = _span(last.value[-1])[1]
    else:
        end = last.end_mark.index
    # An alias has the place of its anchor, which comes earlier.
    return first.start_mark.index, max(end, first.end_mark.index if first is not last else end)
