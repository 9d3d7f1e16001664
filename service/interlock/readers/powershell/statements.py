"""Walking a script's statements, taking every path that it might."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from interlock.model.effects import Run, Step
from interlock.model.text import arg
from interlock.readers.invocation import ASSIGNMENT
from interlock.readers.powershell.expressions import Expressions, Statements, variable_name
from interlock.readers.powershell.syntax import Command, Script
from interlock.readers.powershell.tree import Node
from interlock.readers.powershell.values import NOT_KNOWN, Item, Table, Value, as_text, either
from interlock.readers.powershell.variables import plain_name

FUNCTION = "function:"
_CLAUSES = ("elseif_clauses", "elseif_clause", "else_clause", "catch_clauses", "catch_clause")


class Commands(Statements, Protocol):
    signatures: dict[Script, Node]
    """The parameters of each function that declares them after its name."""

    def run_command(self, command: Command, piped: Value | None) -> Value: ...


class Walker:
    """Each method follows one kind of node and returns what it outputs."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self.expressions = Expressions(commands)
        self._by_kind: dict[str, Callable[[Node], Value]] = self.expressions.by_kind | {
            "program": self._statements,
            "statement_list": self._statements,
            "statement_block": self._block,
            "finally_clause": self._statements,
            "flow_control_statement": self._statements,
            "pipeline": self._chain,
            "pipeline_chain": self._pipeline,
            "command": self._pipeline,
            "assignment_expression": self._assignment,
            "if_statement": self._if,
            "try_statement": self._try,
            "foreach_statement": self._foreach,
            "for_statement": self._loop,
            "while_statement": self._loop,
            "do_statement": self._loop,
            "function_statement": self._function,
            "param_block": lambda node: (),
            "empty_statement": lambda node: (),
        }

    def follow(self, node: Node) -> Value:
        self._commands.host.budget.step()
        if method := self._by_kind.get(node.kind):
            return method(node)
        for child in node.children:
            self.follow(child)
        if node.kind.endswith("crement_expression"):
            self._assign(node.children[0], NOT_KNOWN, node)
            return ()
        return NOT_KNOWN

    def _statements(self, node: Node) -> Value:
        each_way = self._commands.variables.each_way
        outputs = [output for child in node.children if (output := each_way(partial(self.follow, child)))]
        return outputs[0] if len(outputs) == 1 else tuple(item for output in outputs for item in output)

    def _block(self, node: Node) -> Value:
        return self._commands.run(node.piece) if isinstance(node.piece, Script) else ()

    def _chain(self, node: Node) -> Value:
        """In `a && b && c`, each step runs only after the one before, and sees what that one did."""
        first, *rest = [child for child in node.children if child.kind != "pipeline_chain_tail"]
        operators = {child.source.strip() for child in node.children if child.kind == "pipeline_chain_tail"}
        steps = [partial(self.follow, step) for step in rest]
        output = list(self.follow(first))
        for run in [steps] if len(operators) == 1 else [[step] for step in steps]:
            output += self._commands.variables.up_to_any(run)
        return tuple(output)

    def _pipeline(self, node: Node) -> Value:
        piped: Value | None = None
        for stage in [node] if node.kind == "command" else node.children:
            if stage.kind == "command" and isinstance(command := stage.piece, Command):
                piped = self._commands.run_command(command, piped)
            else:
                piped = NOT_KNOWN if stage.kind == "command" else self.follow(stage)
        return piped or ()

    def _assignment(self, node: Node) -> Value:
        target, operator, source = node.children[0], node.children[1].source.strip(), node.children[-1]
        value = self.follow(source)
        if operator == "+=":
            value = self.expressions.add(self.follow(target), value)
        elif operator != "=":
            value = NOT_KNOWN
        self._assign(target, value, source)
        return ()

    def _assign(self, target: Node, value: Value, source: Node) -> None:
        variables = self._commands.variables
        if target.kind == "variable":
            variables.set(variable_name(target), value)
            self._note(plain_name(variable_name(target)), target, value, source)
        elif target.kind == "cast_expression":
            self._assign(target.children[-1], value, source)
        elif target.kind in ("member_access", "element_access") and target.children[0].kind == "variable":
            owner, member = target.children[0], target.children[-1]
            key = member.source.strip() if member.kind == "member_name" else as_text(self.follow(member))
            variables.set(variable_name(owner), _with_entry(self.follow(owner), key.lower(), value))
        else:
            for child in target.children:  # As in `$a, $b = $list`, where each takes some item.
                self._assign(child, either((item,) for item in value or NOT_KNOWN), source)

    def _note(self, name: str, target: Node, value: Value, source: Node) -> None:
        """Masking must see what a variable is given."""
        place = self._commands.place
        written = variable_name(target)[-len(name.removeprefix("env:")) :]
        argv = [arg(written, place(target.span)), arg(as_text(value), place(source.span))]
        self._commands.host.note(Run(ASSIGNMENT, argv, "", Step()))

    def _if(self, node: Node) -> Value:
        parts = _without_clauses(node)
        for condition in parts:
            if condition.kind != "statement_block":
                self.follow(condition)
        branches: list[Callable[[], Value]] = [
            partial(self.follow, part) for part in parts if part.kind == "statement_block"
        ]
        if node.child("else_clause") is None:
            branches.append(tuple)
        return self._commands.variables.one_of(branches)

    def _try(self, node: Node) -> Value:
        output: list[Item] = []
        for part in _without_clauses(node):
            if part.kind in ("statement_block", "finally_clause"):
                output += self._commands.variables.up_to_any([partial(self.follow, part)])
        return tuple(output)

    def _foreach(self, node: Node) -> Value:
        variable, collection, body = node.children[-3:]
        output: list[Item] = []
        for item in self.follow(collection):
            self._commands.variables.set(variable_name(variable), (item,))
            output += self.follow(body)
        return tuple(output)

    def _loop(self, node: Node) -> Value:
        return self._commands.variables.repeat(partial(self._statements, node))

    def _function(self, node: Node) -> Value:
        name = node.children[0].source.strip().lower().rpartition(":")[2]
        body = next((token.piece for token in node.tokens if token.kind == "{"), None)
        if isinstance(body, Script):
            self._commands.variables.set(FUNCTION + name, (body,))
            if signature := node.child("function_parameter_declaration"):
                self._commands.signatures[body] = signature
        return ()


def _without_clauses(node: Node) -> list[Node]:
    return [
        part
        for child in node.children
        for part in (_without_clauses(child) if child.kind in _CLAUSES else [child])
    ]


def _with_entry(owner: Value, key: str, value: Value) -> Value:
    if len(owner) == 1 and isinstance(owner[0], Table):
        return (Table(owner[0].entries | {key: value}),)
    return (*owner, *value)
