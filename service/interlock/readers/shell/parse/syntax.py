"""The syntax model: all that the rest of Interlock knows of the grammar of bash and zsh."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from interlock.model.effects import ScriptLine
from interlock.model.text import Arg, Span


class Text(Struct):
    value: str
    quoted: bool


class Parameter(Struct):
    """`$name`, or `${name[index]OPERATORoperand}` with `#` or `!` as a prefix."""

    name: str
    quoted: bool
    prefix: str = ""
    index: list[Part] | None = None
    operator: str = ""
    operand: list[Part] | None = None
    flags: Mapping[str, str] | None = None
    """The zsh flags, each with its argument: `${(s:,:)=x}` has `s` with `,`, and `=` with none."""
    subject: list[Part] | None = None
    """What zsh expands in place of a name, as in `${${x:h}:t}` and `${"$(ls)"}`."""


class Delivery(Enum):
    """How a substitution is joined to the command around it."""

    TEXT = auto()
    """`$(body)` or backticks."""
    READABLE_FILE = auto()
    """`<(body)`, or zsh's `=(body)`."""
    WRITABLE_FILE = auto()
    """`>(body)`."""


class Substitution(Struct):
    delivery: Delivery
    body: Node
    quoted: bool


class Arithmetic(Struct):
    parts: list[Part]


Part = Text | Parameter | Substitution | Arithmetic


class Template(Struct):
    """A word that needs expanding."""

    parts: list[Part]
    span: Span
    has_braces: bool = False
    """Whether it has a `{` outside quotes, which may start a brace expansion."""


Word = Arg | Template


class Assignment(Struct):
    name: str
    appends: bool
    value: Word | list[Word]
    """A list for an array."""
    index: list[Part] | None = None


class Redirect(Struct):
    descriptor: str
    operator: str
    target: Word
    """For a heredoc, its body."""


class Command(Struct):
    assignments: list[Assignment]
    words: list[Word]
    redirects: list[Redirect]
    line: ScriptLine | None = None
    """Where it stands, if that is in a script on disk."""


class Condition(Struct):
    """Words that are expanded and not run: `[[ ]]`, `(( ))`, or the patterns of a `case`."""

    words: list[Word]
    is_test: bool = True
    """Whether the words, read as those of `[[ ]]`, decide if it succeeds."""


class Pipeline(Struct):
    stages: list[Node]
    ends_shell: bool = False
    """Whether it is the last thing that its shell runs, so that nothing later sees what it assigns."""


class AndOr(Struct):
    first: Node
    rest: list[tuple[str, Node]]
    """Each with the `&&` or `||` before it."""


class Sequence(Struct):
    items: list[Node]


class Subshell(Struct):
    body: Node


class Background(Struct):
    body: Node


class Negated(Struct):
    body: Node


class Branch(Struct):
    """`if`, as its conditions and bodies. `case` is a sequence of these."""

    arms: list[tuple[Node, Node]]
    otherwise: Node


class While(Struct):
    """`until` is a `while` whose condition is negated."""

    condition: Node
    body: Node


class For(Struct):
    names: list[str]
    """Only zsh allows more than one."""
    words: list[Word]
    body: Node


class Function(Struct):
    name: str
    body: Node


class Redirected(Struct):
    """A compound command with redirects."""

    body: Node
    redirects: list[Redirect]
    line: ScriptLine | None = None


Node = (
    Command
    | Condition
    | Pipeline
    | AndOr
    | Sequence
    | Subshell
    | Background
    | Negated
    | Branch
    | While
    | For
    | Function
    | Redirected
)

NOTHING = Sequence([])
"""It runs nothing, and may succeed or fail."""


def mark_end_of_shell(node: Node) -> None:
    """`node` is all that a shell or a subshell runs."""
    if isinstance(node, Pipeline):
        node.ends_shell = True
    elif isinstance(node, Sequence) and node.items:
        mark_end_of_shell(node.items[-1])
    elif isinstance(node, AndOr):
        mark_end_of_shell(node.rest[-1][1])
    elif isinstance(node, Redirected):
        mark_end_of_shell(node.body)


def literal(word: Word) -> str:
    """The text of `word` that is known without expanding it."""
    if isinstance(word, Arg):
        return word
    return "".join(part.value for part in word.parts if isinstance(part, Text))


def are_inert(words: list[Word]) -> bool:
    """Whether expanding `words` runs nothing and assigns nothing."""
    return all(isinstance(word, Arg) or all(map(_is_inert, word.parts)) for word in words)


def _is_inert(part: Part) -> bool:
    if not isinstance(part, Parameter):
        return isinstance(part, Text)
    inner = [*(part.index or ()), *(part.operand or ()), *(part.subject or ())]
    return not part.operator.endswith("=") and all(map(_is_inert, inner))
