"""Strings that remember where they came from, and that may be only partly known."""

import re

Span = tuple[int, int]

# No argument can hold a NUL, so one stands for text that the command does not reveal.
# A second character may say what is known of that text.
UNKNOWN = "\0"
DOWNLOADED = "\0\1"
"""It comes from the network."""
SETUP = "\0\2"
"""It is a tool's own shell set-up, as printed by `ssh-agent -s`."""
FOUND = "\0\3"
"""It is the folders between the start of a `find` and a name that it found."""
WORK_TREE_DIFF = "\0\4"
"""It is the uncommitted changes, as `git diff` prints them."""
ENVIRONMENT = "\0\5"
"""It is the whole environment, or a `.env` file."""
SOME_NUMBER = "0\0"
"""A number that is not known. Unlike other unknown text, it is never empty and never an option."""
STEP_DIGITS = "\x0e\x0f"
"""After `UNKNOWN`, these spell in binary where the step that printed the text starts in the command."""
MARKERS = "\0\1\2\3\4\5" + STEP_DIGITS


class Arg(str):
    """A word after expansion, with the place of its source in the whole command."""

    __slots__ = ("span",)
    span: Span


class Unresolved(Arg):
    """A word that is one expansion of unknown value, such as `$GIT`."""

    __slots__ = ("name", "quoted")
    name: str
    quoted: bool


class Quoted(Arg):
    """A word in which quotes keep some `*`, `?` or `[` from being a glob. In any other word they are one."""

    __slots__ = ("pattern",)
    pattern: str
    """The word as a glob, with each quoted character in brackets: `'[id]'/*` gives `[[]id]/*`."""


class Guess(Arg):
    """A word whose text is only the likely one, such as the default in `${MODE:-test}`."""

    __slots__ = ()


def arg(text: str, span: Span) -> Arg:
    word = Arg(text)
    word.span = span
    return word


def has_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def escape_globs(text: str) -> str:
    """The glob that matches only `text`."""
    return text.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")


def pattern_of(word: str) -> str:
    """`word` as a glob that `fnmatch` reads as the shell would."""
    return word.pattern if isinstance(word, Quoted) else word


def with_pattern(text: str, pattern: str, span: Span) -> Arg:
    """A word whose `pattern_of` is `pattern`."""
    if pattern == text:
        return arg(text, span)
    word = Quoted(text)
    word.span = span
    word.pattern = pattern
    return word


def literal_arg(text: str, span: Span) -> Arg:
    """A word in which nothing is a glob, such as a path that a file tool is given."""
    return with_pattern(text, escape_globs(text), span) if has_glob(text) else arg(text, span)


def tail(word: Arg, start: int) -> Arg:
    """`word[start:]` with all that is known of it. What is cut off must hold no quoted glob character."""
    if isinstance(word, Quoted):
        return with_pattern(word[start:], word.pattern[start:], word.span)
    rest = Guess(word[start:]) if isinstance(word, Guess) else Arg(word[start:])
    rest.span = word.span
    return rest


def cover(*words: Arg) -> Span:
    return min(word.span[0] for word in words), max(word.span[1] for word in words)


def joined(words: list[Arg]) -> Arg:
    return arg(" ".join(words), cover(*words))


def is_exact(word: str) -> bool:
    """Whether it is the very text that the shell would have: no guess, and no glob that stands for files."""
    return type(word) is Arg and UNKNOWN not in word and not has_glob(word)


def is_unknown(text: str) -> bool:
    """Whether nothing at all is known of `text`."""
    return UNKNOWN in text and not text.strip(MARKERS + " \n")


_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|([0-7]{1,3})|(.))", re.DOTALL
)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str, nul: str = "\0") -> str:
    """Decode the backslash escapes of `$'...'`, `printf` and `echo -e`."""

    def decode(escape: re.Match[str]) -> str:
        if letter := escape[5]:
            return _LETTERS.get(letter, escape[0])
        code = int(escape[4], 8) & 0xFF if escape[4] else int(escape[0][2:], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            return "\ufffd"
        return chr(code) if code else nul

    return _ESCAPE.sub(decode, text)


def relocated(path: Arg, old_folder: str, new_folder: str) -> Arg:
    """A path that starts with `old_folder`, starting with `new_folder` instead. Its globs stay globs."""
    text = new_folder + path.removeprefix(old_folder)
    pattern = escape_globs(new_folder) + pattern_of(path).removeprefix(escape_globs(old_folder))
    return with_pattern(text, pattern, path.span)
