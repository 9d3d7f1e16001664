"""The parse tree of a script's outline."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from interlock.model.text import Span
from interlock.readers.powershell.syntax import Command, Script, Template

if TYPE_CHECKING:
    import tree_sitter

_WRAPPERS = (
    "_expression",
    "pipeline",
    "pipeline_chain",
    "unary_operator",
    "_condition",
    "_initializer",
    "_iterator",
)
"""A node of such a kind that has one child means only that child."""


@cache
def _language() -> tree_sitter.Language:
    import tree_sitter  # Most installations never see PowerShell.
    import tree_sitter_powershell

    return tree_sitter.Language(tree_sitter_powershell.language())


def parse(script: Script) -> Node | None:
    """None if the grammar rejects the script."""
    import tree_sitter

    # A last statement keeps an empty script valid, and makes the grammar end the one before.
    root = tree_sitter.Parser(_language()).parse(script.outline.encode() + b"\n;\n").root_node
    return None if _has_fault(root) else Node(root, script)


def _has_fault(root: tree_sitter.Node) -> bool:
    """The grammar misses a `;` in an empty block, which is no fault."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.is_error or (node.is_missing and node.type != ";"):
            return True
        waiting += (child for child in node.children if child.has_error)
    return False


class Node:
    __slots__ = ("_node", "kind", "script")

    def __init__(self, node: tree_sitter.Node, script: Script) -> None:
        while node.child_count == 1 and node.type.endswith(_WRAPPERS):
            node = node.children[0]
        self._node = node
        self.kind = node.type.replace("_argument_", "_")
        self.script = script

    @property
    def span(self) -> Span:
        length = len(self.script.outline)
        start, end = min(self._node.start_byte, length), min(self._node.end_byte, length)
        return self.script.start + start, self.script.start + end

    @property
    def source(self) -> str:
        return self.script.text[slice(*self.span)]

    @property
    def piece(self) -> Command | Template | Script | None:
        """What the scanner cut out here."""
        start = self._node.start_byte
        while self.script.outline[start : start + 1].isspace():
            start += 1
        return self.script.pieces.get(self.script.start + start)

    @property
    def children(self) -> list[Node]:
        """Its parts, without punctuation and keywords."""
        return [Node(child, self.script) for child in self._node.named_children]

    @property
    def tokens(self) -> list[Node]:
        return [Node(child, self.script) for child in self._node.children]

    def child(self, kind: str) -> Node | None:
        return next((child for child in self.children if child.kind == kind), None)
