"""The values of expressions."""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Protocol

from interlock.model.text import UNKNOWN, Span
from interlock.readers.powershell.call import Call, Runner
from interlock.readers.powershell.members import call_method, call_static, property_of
from interlock.readers.powershell.parameters import Bound
from interlock.readers.powershell.syntax import Script, Template, Variable
from interlock.readers.powershell.tree import Node
from interlock.readers.powershell.values import (
    FALSE,
    NOT_KNOWN,
    TRUE,
    Item,
    Table,
    Value,
    as_text,
    choices_of,
    either,
    text_of,
)

_MOST_JOINED = 64
"""Past this many ways to fill in a string, the rest are one unknown string."""
_FORMAT_FIELD = re.compile(r"\{(\d{1,4})\}")
_OPERATORS = ("comparison_operator", "format_operator")
_SOME_NUMBER = ("0" + UNKNOWN,)


class Statements(Runner, Protocol):
    def follow(self, node: Node) -> Value: ...

    def run(self, script: Script) -> Value: ...

    def place(self, span: Span) -> Span:
        """Where a span of the script being read lies in the whole command."""


def variable_name(node: Node) -> str:
    return node.source.strip().removeprefix("$").strip("{}")


class Expressions:
    def __init__(self, statements: Statements) -> None:
        self._statements = statements
        self.by_kind: dict[str, Callable[[Node], Value]] = {
            "variable": lambda node: statements.variables.get(variable_name(node)),
            "string_literal": self._string,
            "integer_literal": lambda node: (node.source.strip(),),
            "script_block_expression": lambda node: (node.piece,) if isinstance(node.piece, Script) else (),
            "parenthesized_expression": self._items,
            "sub_expression": self._items,
            "array_expression": self._items,
            "array_literal_expression": self._items,
            "hash_literal_expression": self._table,
            "cast_expression": self._cast,
            "expression_with_unary_operator": self._unary,
            "additive_expression": self._sum,
            "format_expression": self._format,
            "comparison_expression": self._comparison,
            "element_access": self._element,
            "member_access": self._property,
            "invokation_expression": self._method,
        }

    def item(self, item: Template | Variable | Script) -> Value:
        if isinstance(item, Variable):
            return self._statements.variables.get(item.name)
        if isinstance(item, Script):
            return self._statements.run(item)
        choices = [
            [part] if isinstance(part, str) else map(as_text, choices_of(self.item(part)))
            for part in item.parts
        ]
        texts: list[Value] = []
        for parts in product(*choices):
            if len(texts) == _MOST_JOINED:
                return either([*texts, NOT_KNOWN])
            texts.append(self._made("".join(parts)))
        return either(texts)

    def add(self, left: Value, right: Value) -> Value:
        return either(self._add(one, other) for one in choices_of(left) for other in choices_of(right))

    def _add(self, left: Value, right: Value) -> Value:
        if len(left) != 1 or isinstance(left, _Array):
            return _Array((*left, *right))
        if isinstance(left[0], Table):
            added = (entry for table in right if isinstance(table, Table) for entry in table.entries.items())
            return (Table(left[0].entries | dict(added)),)
        if text_of(left[0]).lstrip("-").isdecimal():
            return _SOME_NUMBER
        return self._made(as_text(left) + as_text(right))

    def _made(self, text: str) -> Value:
        self._statements.host.budget.produce(len(text))
        return (text,)

    def _operands(self, node: Node) -> list[Value]:
        return [self._statements.follow(child) for child in node.children if child.kind not in _OPERATORS]

    def _string(self, node: Node) -> Value:
        return self.item(node.piece) if isinstance(node.piece, Template) else NOT_KNOWN

    def _items(self, node: Node) -> Value:
        values = self._operands(node)
        if node.kind in ("parenthesized_expression", "sub_expression") and len(values) == 1:
            return values[0]
        return _Array(item for value in values for item in value)

    def _table(self, node: Node) -> Value:
        entries = {}
        for entry in (entry for body in node.children for entry in body.children):
            key, value = entry.children[0], entry.children[-1]
            name = key.source if key.kind == "simple_name" else as_text(self._statements.follow(key))
            entries[name.strip().lower()] = self._statements.follow(value)
        return (Table(entries),)

    def _cast(self, node: Node) -> Value:
        kind, value = _type_name(node.children[0]), self._statements.follow(node.children[-1])
        if kind in ("directoryinfo", "fileinfo"):
            return call_static(self._call(node), kind, "new", [value])
        return NOT_KNOWN if kind in ("char", "char[]", "bool", "boolean") else value

    def _unary(self, node: Node) -> Value:
        operator, value = node.tokens[0].kind, self._statements.follow(node.children[-1])
        if operator == "-join":
            return self._made(as_text(value, ""))
        if operator in ("-not", "!") and value in ((TRUE,), (FALSE,)):
            return (FALSE,) if value == (TRUE,) else (TRUE,)
        if operator == "-" and as_text(value).isdecimal():
            return ("-" + as_text(value),)
        return value if operator == "," else NOT_KNOWN

    def _sum(self, node: Node) -> Value:
        left, right = self._operands(node)
        return self.add(left, right) if node.tokens[1].kind == "+" else _SOME_NUMBER

    def _format(self, node: Node) -> Value:
        pattern, values = self._operands(node)

        def fill(field: re.Match[str]) -> str:
            return as_text(self._made(as_text(values[int(field[1]) :][:1])))

        return (_FORMAT_FIELD.sub(fill, as_text(pattern)),)

    def _comparison(self, node: Node) -> Value:
        left, right = self._operands(node)
        operator = node.children[1].source.strip().lower()[1:]
        if operator == "join":
            self._statements.host.budget.produce(len(left) * len(as_text(right)))
            return self._made(as_text(left, as_text(right)))
        return NOT_KNOWN

    def _element(self, node: Node) -> Value:
        items, index = self._operands(node)
        if len(items) == 1 and isinstance(items[0], Table):
            return property_of(items[0], as_text(index).lower())
        if isinstance(items, _Array) and re.fullmatch(r"-?[0-9]{1,9}", as_text(index)):
            return items[int(as_text(index)) :][:1]
        return either((item,) for item in items) if items else NOT_KNOWN

    def _property(self, node: Node) -> Value:
        owner, name = node.children[0], node.children[-1].source.strip().lower()
        if owner.kind == "type_literal":
            return self._statements.variables.get("pwd") if name == "currentdirectory" else NOT_KNOWN
        values = [property_of(item, name) for item in self._statements.follow(owner)]
        return values[0] if len(values) == 1 else tuple(item for value in values for item in value)

    def _method(self, node: Node) -> Value:
        owner, member, argument_list = node.children
        name = member.source.strip().lower()
        arguments = [
            self._statements.follow(each) for given in argument_list.children for each in given.children
        ]
        call = self._call(node)
        if owner.kind == "type_literal":
            return call_static(call, _type_name(owner), name, arguments)
        items = self._statements.follow(owner)
        if name in ("add", "addrange") and owner.kind == "variable":
            self._statements.variables.set(variable_name(owner), _with_added(items, arguments))
            return ()
        output: list[Item] = []
        blocks = [block for argument in arguments for block in argument if isinstance(block, Script)]
        for item in items:
            for block in blocks:
                output += self._statements.variables.maybe(
                    partial(self._statements.run_block, block, (), (item,))
                )
            if not blocks:
                output += call_method(call, item, name, arguments)
        return items if name == "where" else tuple(output)

    def _call(self, node: Node) -> Call:
        return Call(self._statements, self._statements.place(node.span), Bound(), None)


class _Array(tuple[Item, ...]):
    """A value that is an array even with one item, so that `+` appends to it."""

    __slots__ = ()


def _with_added(items: Value, arguments: list[Value]) -> Value:
    if len(items) == 1 and isinstance(items[0], Table) and len(arguments) == 2:
        return (Table(items[0].entries | {as_text(arguments[0]).lower(): arguments[1]}),)
    known = (item for item in items if item != UNKNOWN)  # A new list is itself not known.
    return _Array((*known, *(item for argument in arguments for item in argument)))


def _type_name(node: Node) -> str:
    return node.source.strip()[1:-1].rpartition(".")[2].lower()
