"""The nesting of `if`, loops and brackets. Text in which they do not pair up is left to the reader."""

import re

from msgspec import Struct

from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.plain_text import ENDINGS
from interlock.policy.prefilter.walk.printing import Stage

SUBSTITUTION = "$("

_MAY_FOLLOW = {
    "then": ("if", "elif"),
    "elif": ("then",),
    "else": ("then",),
    "fi": ("then", "else"),
    "do": ("for", "while", "until"),
    "done": ("do",),
    "}": ("{",),
    ")": ("(", SUBSTITUTION),
}
"""The keywords that go on with a block or end it, and those that they may come after."""
_REPEATING = ("while", "until", "do")
_SUBSHELLS = ("(", SUBSTITUTION)
_ENDS_OF_A_LIST = (";", "\n", "&")
_KEYWORD = re.compile(r"#.*|([a-z]+|[!{(])")
_DEEPEST = 8
"""This is far below the nesting at which the reader gives up."""


class _Block(Struct):
    keyword: str
    """The latest one."""
    source: Stage | None
    """What is piped into it."""


class Blocks:
    """The blocks that are open, outermost first."""

    __slots__ = ("_open",)

    def __init__(self) -> None:
        self._open: list[_Block] = []

    @property
    def innermost(self) -> str:
        return self._open[-1].keyword if self._open else ""

    @property
    def source(self) -> Stage | None:
        """What a command reads if it has no pipe of its own."""
        return self._open[-1].source if self._open else None

    def is_in_loop(self) -> bool:
        return any(block.keyword in _REPEATING for block in self._open)

    def outlasts_a_turn(self) -> bool:
        """Whether a loop's next turn would see a change that is made now to the shell's state."""
        for block in reversed(self._open):
            if block.keyword in _SUBSHELLS or block.keyword in _REPEATING:
                return block.keyword in _REPEATING
        return False

    def enter(self, keywords: str, joiner: str, source: Stage | None) -> None:
        """Take the keywords that stand before a command."""
        for keyword in filter(None, _KEYWORD.findall(keywords)):
            if keyword in _MAY_FOLLOW:
                self.go_on(keyword, joiner)
            elif self.innermost == "for" or (keyword == "!" and joiner in ("|", "!")):
                raise DoubtError
            elif keyword != "!":
                self.open(keyword, source)
            joiner = keyword

    def open(self, keyword: str, source: Stage | None) -> None:
        if len(self._open) == _DEEPEST:
            raise DoubtError
        self._open.append(_Block(keyword, source))

    def go_on(self, keyword: str, joiner: str) -> None:
        follows_a_list = joiner in _ENDS_OF_A_LIST or (keyword == ")" and not joiner)
        is_after_words = self.innermost == "for" and joiner == "&"
        if not follows_a_list or is_after_words or self.innermost not in _MAY_FOLLOW[keyword]:
            raise DoubtError
        if keyword in ENDINGS:
            self._open.pop()
        else:
            self._open[-1].keyword = keyword

    def __len__(self) -> int:
        return len(self._open)
