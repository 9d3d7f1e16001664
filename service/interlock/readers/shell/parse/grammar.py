"""Parsing an outline. tree-sitter-bash reads first; bashlex reads what it rejects or gets wrong."""

import re
import threading
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import tree_sitter
from msgspec.structs import replace

from interlock.readers.limits import Budget
from interlock.readers.shell.parse.syntax import (
    NOTHING,
    AndOr,
    Background,
    Branch,
    For,
    Function,
    Negated,
    Node,
    Pipeline,
    Redirected,
    Sequence,
    Subshell,
    While,
)

Item = Node | str
"""A child of a parsed construct: a lowered node, or a keyword or operator."""

_JOINERS = frozenset({"|", "&&", "||", ";", "&", "\n"})
_PREFIXES = (Negated, Background)
_NEWLINE_BEFORE_DO = re.compile(r"\n do\b")
"""bashlex fails an assertion on a condition of one command that ends in a newline."""
_PARSER_LOCK = threading.Lock()
"""Neither parser may be used by two threads at once."""


class _RejectedError(Exception):
    """A parser refused the outline, or its tree does not account for the commands one by one."""


def parse(tokens: list[str], leaves: list[Node], budget: Budget) -> Node | None:
    """The script that `tokens` outline, with `leaves` for its `c`s; None if it is not valid bash."""
    if tokens == ["c"] or tokens == ["c", "\n"]:
        return leaves[0]
    if tokens and tokens[-1] in ("|", "&&", "||"):
        return None
    if (flat := _flat_list(tokens, leaves)) is not None:
        return flat
    outline = " ".join(tokens)
    for parser, steps_per_token in ((_tree_sitter, 1), (_bashlex, 4)):
        budget.step(steps_per_token * len(tokens))
        remaining = iter(leaves)
        try:
            script = _sequence(parser(outline, remaining))
        except (_RejectedError, StopIteration):
            continue
        if next(remaining, None) is None:
            return script
    return None


def _flat_list(tokens: list[str], leaves: list[Node]) -> Node | None:
    """Most scripts are commands with one operator between each two, which needs no parser."""
    commands, operators = tokens[::2], tokens[1::2]
    if commands.count("c") != len(commands) or not _JOINERS.issuperset(operators):
        return None
    if len(operators) < len(commands):
        operators.append(";")
    items: list[Item] = []
    stages: list[Item] = []
    for leaf, operator in zip(leaves, operators, strict=True):
        if operator == "|":
            stages.append(leaf)
        elif stages:
            items += (_pipeline([*stages, leaf]), operator)
            stages = []
        else:
            items += (leaf, operator)
    return _sequence(items)


@cache
def _tree_sitter_parser() -> tree_sitter.Parser:
    import tree_sitter_bash  # Few commands have a structure that needs it.

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _tree_sitter(outline: str, leaves: Iterator[Node]) -> list[Item]:
    with _PARSER_LOCK:
        root = _tree_sitter_parser().parse(outline.encode()).root_node
    if root.has_error:
        raise _RejectedError
    return _tree_sitter_items(root, leaves)


def _tree_sitter_items(parent: tree_sitter.Node, leaves: Iterator[Node]) -> list[Item]:
    items: list[Item] = []
    pending = parent.children[::-1]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in ("command", "word"):
            if node.text != b"c":
                raise _RejectedError
            items.append(next(leaves))
        elif kind in ("list", "elif_clause", "else_clause", "do_group"):
            pending += node.children[::-1]
        elif node.child_count:
            items.append(_construct(_tree_sitter_items(node, leaves)))
        else:
            items.append(kind)
    return items


def _bashlex(outline: str, leaves: Iterator[Node]) -> list[Item]:
    import bashlex  # It is slow to import, and still fewer commands need it.

    try:
        with _PARSER_LOCK:
            # As one group, because it copies the rest of the text for each top-level line.
            trees = bashlex.parse(f"{{ {_NEWLINE_BEFORE_DO.sub('; do', outline)}\n}}")
    except (bashlex.errors.ParsingError, NotImplementedError, AssertionError) as error:
        raise _RejectedError from error
    return _bashlex_items(trees, leaves)


def _bashlex_items(nodes: list[Any], leaves: Iterator[Node]) -> list[Item]:
    items: list[Item] = []
    for node in nodes:
        match node.kind:
            case "command" if len(node.parts) > 1:
                raise _RejectedError
            case "command" | "list":
                items += _bashlex_items(node.parts, leaves)
            case "word" | "reservedword":
                items.append(next(leaves) if node.word == "c" else node.word)
            case "operator" | "pipe":
                items.append(node.op if node.kind == "operator" else node.pipe)
            case _:
                children = node.list if node.kind == "compound" else node.parts
                items.append(_construct(_bashlex_items(children, leaves)))
    return items


def _construct(items: list[Item]) -> Node:
    """Lower one construct of either parser. Its first items say which it is."""
    match items:
        case [first, "|", *_] if not isinstance(first, str):
            return _pipeline(items)
        case ["{", *body, _]:
            return Sequence([_sequence(body)])
        case ["(", *body, _]:
            return Subshell(_sequence(body))
        case ["if", *_]:
            return _branch(items)
        case ["while" | "until" as keyword, *rest] if "do" in rest:
            do = rest.index("do")
            condition = _sequence(rest[:do])
            return While(condition if keyword == "while" else Negated(condition), _sequence(rest[do:]))
        case ["for", _, "in", For() as header, *body]:
            return replace(header, body=_sequence(body))
        case [Function() as header, "(", ")", *body]:
            return replace(header, body=_sequence(body))
        case [only] if not isinstance(only, str):
            return only
    raise _RejectedError


def _pipeline(items: list[Item]) -> Node:
    """The scanner outlines a prefix, and the redirects of a compound command, as stages with no body."""
    stages: list[Node] = []
    for item in items:
        if isinstance(item, Redirected) and item.body is NOTHING and stages:
            stages[-1] = replace(item, body=stages[-1])
        elif not isinstance(item, str):
            stages.append(item)
    first = stages[0]
    if len(stages) == 1:
        return first
    if isinstance(first, _PREFIXES) and first.body is NOTHING:
        rest: list[Item] = [*stages[1:]]
        if isinstance(rest[0], _PREFIXES):  # Several prefixes leave the status unknown.
            rest = [stage for stage in rest if not isinstance(stage, _PREFIXES)]
            return Sequence([_pipeline(rest or [NOTHING]), NOTHING])
        return replace(first, body=_pipeline(rest))
    return Pipeline(stages)


def _branch(items: list[Item]) -> Branch:
    starts = [at for at, item in enumerate(items) if item in ("if", "then", "elif", "else", "fi")]
    blocks = [_sequence(items[start:end]) for start, end in pairwise(starts)]
    return Branch(
        list(zip(blocks[::2], blocks[1::2], strict=False)), blocks[-1] if len(blocks) % 2 else NOTHING
    )


def _sequence(items: list[Item]) -> Node:
    nodes: list[Node] = []
    joiner = ""
    for item in items:
        if isinstance(item, str):
            if item in ("&&", "||"):
                joiner = item
            elif item == "&":
                nodes[-1] = Background(nodes[-1])
        elif joiner:
            if not isinstance(chain := nodes[-1], AndOr):
                chain = nodes[-1] = AndOr(chain, [])
            chain.rest.append((joiner, item))
            joiner = ""
        else:
            nodes.append(item)
    return nodes[0] if len(nodes) == 1 else Sequence(nodes)
