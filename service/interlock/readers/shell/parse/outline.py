"""The structure of a script, with `c` in place of each simple command.

`cd x && if git diff --quiet >log; then make; fi` has the outline `c && if c ; then c ; fi`.
"""

from collections.abc import Callable
from enum import Enum, auto

from interlock.readers.shell.parse import grammar
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.syntax import NOTHING, Branch, Node, Sequence, Word

_ENDS_OF_COMMANDS = frozenset({"c", "fi", "done", "}", ")"})


class Block(Enum):
    """A construct that is open."""

    IF_CONDITION = auto()
    LOOP_HEADER = auto()
    BODY = auto()
    FOREACH = auto()
    GROUP = auto()
    SUBSHELL = auto()
    CASE = auto()
    CASE_DEFAULT = auto()
    """A `case`, in or after its `*)` arm."""


class Outline:
    __slots__ = (
        "_leaves",
        "_line_ends",
        "blocks",
        "case_subjects",
        "cursor",
        "in_parentheses",
        "read_short_body",
        "tokens",
    )

    def __init__(
        self, cursor: Cursor, in_parentheses: bool, read_short_body: Callable[["Outline"], Node]
    ) -> None:
        self.cursor = cursor
        self.read_short_body = read_short_body
        """Reads a body that has no `do` or `then`: one `{ }` group, or the commands up to a `;`."""
        self.in_parentheses = in_parentheses
        """Whether the script is the inside of a substitution."""
        self.tokens: list[str] = []
        self.blocks: list[Block] = []
        self.case_subjects: list[Word] = []
        self._leaves: list[Node] = []
        """What each `c` stands for."""
        self._line_ends: list[tuple[int, int]] = []
        """The counts of tokens and leaves at the end of each complete line."""

    @property
    def block(self) -> Block | None:
        """The innermost construct that is open."""
        return self.blocks[-1] if self.blocks else None

    @property
    def ends_in_command(self) -> bool:
        return bool(self.tokens) and self.tokens[-1] in _ENDS_OF_COMMANDS

    @property
    def last_token(self) -> str:
        """The last that is not a newline."""
        return next((token for token in reversed(self.tokens) if token != "\n"), "")

    def add(self, *items: str | Node) -> None:
        """Add keywords, operators and commands."""
        for item in items:
            if isinstance(item, str):
                self.tokens.append(item)
            else:
                self.add_command(item)

    def add_command(self, command: Node) -> None:
        self.tokens.append("c")
        self._leaves.append(command)

    def end_line(self) -> None:
        if self.ends_in_command and not self.blocks:
            self._line_ends.append((len(self.tokens), len(self._leaves)))
        if self.tokens and self.tokens[-1] not in ("\n", ";", "&", "&&", "||", "|"):
            self.tokens.append("\n")

    def open(self, block: Block, keyword: str) -> None:
        self.blocks.append(block)
        self.cursor.budget.check_depth(len(self.blocks))
        self.add(keyword)

    def go_on(self, block: Block, *items: str | Node) -> None:
        """Move to the next part of the innermost construct, as from `if` to `then`."""
        if self.blocks:
            self.blocks[-1] = block
        self.add(*items)

    def close(self, *items: str | Node) -> None:
        if self.blocks:
            self.blocks.pop()
        self.add(*items)

    def parse(self) -> Node:
        script = grammar.parse(self.tokens, self._leaves, self.cursor.budget)
        if script is not None:
            return script
        self.cursor.is_malformed = True
        if self.cursor.line_at:
            return self._valid_lines()
        # What can still be said of a command that does not parse is that any part of it may run.
        return Sequence([Branch([(NOTHING, leaf)], NOTHING) for leaf in self._leaves])

    def _valid_lines(self) -> Node:
        """The parts of a script on disk that parse by themselves. Only those are definite."""
        nodes = []
        first_token = first_leaf = 0
        for token_count, leaf_count in self._line_ends:
            tokens, leaves = self.tokens[first_token:token_count], self._leaves[first_leaf:leaf_count]
            nodes.append(grammar.parse(tokens, leaves, self.cursor.budget) or NOTHING)
            first_token, first_leaf = token_count + 1, leaf_count
        return Sequence(nodes)
