"""The syntax model: all that the rest of Interlock knows of bash's grammar."""

from __future__ import annotations

from dataclasses import dataclass

from interlock.model.text import Arg, Span


@dataclass(slots=True)
class Text:
    value: str
    quoted: bool


@dataclass(slots=True)
class Parameter:
    """`$name`, or `${name[index]OPERATORoperand}` with `#` or `!` as a prefix."""

    name: str
    quoted: bool
    prefix: str = ""
    index: list[Part] | None = None
    operator: str = ""
    operand: list[Part] | None = None


@dataclass(slots=True)
class Substitution:
    """`$(body)` or backticks, whose `kind` is `$`; or `<(body)` or `>(body)`."""

    kind: str
    body: Node
    quoted: bool


@dataclass(slots=True)
class Arithmetic:
    parts: list[Part]


Part = Text | Parameter | Substitution | Arithmetic


@dataclass(slots=True)
class Template:
    """A word that needs expanding."""

    parts: list[Part]
    span: Span


Word = Arg | Template


@dataclass(slots=True)
class Assignment:
    name: str
    appends: bool
    value: Word | list[Word]
    """A list for an array."""
    index: list[Part] | None = None


@dataclass(slots=True)
class Redirect:
    descriptor: str
    operator: str
    target: Word
    """For a heredoc, its body."""


@dataclass(slots=True)
class Command:
    assignments: list[Assignment]
    words: list[Word]
    redirects: list[Redirect]

    @property
    def is_plain(self) -> bool:
        """Whether it is just words, whose expansion runs and assigns nothing."""
        if self.assignments or not self.words:
            return False
        if not all(each.target in ("1", "2", "/dev/null") for each in self.redirects):
            return False
        for word in self.words:
            for part in word.parts if isinstance(word, Template) else ():
                if not isinstance(part, Text) and (
                    not isinstance(part, Parameter) or part.operand or part.index
                ):
                    return False
        return True


@dataclass(slots=True)
class Pipeline:
    stages: list[Node]


@dataclass(slots=True)
class AndOr:
    first: Node
    rest: list[tuple[str, Node]]
    """Each with the `&&` or `||` before it."""


@dataclass(slots=True)
class Sequence:
    items: list[Node]


@dataclass(slots=True)
class Group:
    body: Node
    subshell: bool


@dataclass(slots=True)
class Branch:
    """`if`, as its conditions and bodies. `case` is a sequence of these."""

    arms: list[tuple[Node, Node]]
    otherwise: Node


@dataclass(slots=True)
class Loop:
    body: Node


@dataclass(slots=True)
class For:
    name: str
    words: list[Word]
    body: Node


@dataclass(slots=True)
class Function:
    name: str
    body: Node


@dataclass(slots=True)
class Redirected:
    """A compound command with redirects."""

    body: Node
    redirects: list[Redirect]


Node = Command | Pipeline | AndOr | Sequence | Group | Branch | Loop | For | Function | Redirected

NOTHING = Sequence([])
