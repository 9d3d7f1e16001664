"""The parts of a word that only zsh has: flags, modifiers, `=program`, glob groups and qualifiers."""

import re
from collections.abc import Callable

from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.syntax import Arithmetic, Delivery, Parameter, Part, Substitution, Text

ReadBracketed = Callable[[Cursor, str, bool], list[Part]]

_MODIFIER = r":(?:[aAehlPqQrtu]|g?s/[^/\s]*/[^/\s\"']*/?)"
_MODIFIERS = re.compile(f"(?:{_MODIFIER})+")
_BARE_PARAMETER = re.compile(
    r"(?P<flags>[=~^]*)(?P<prefix>[#+](?=[A-Za-z_]))?(?P<name>[A-Za-z_]\w*(?:\\\n\w+)*|[0-9]+|[@*])", re.ASCII
)

BEFORE_NAME = re.compile(r"[=~^+]+\w")
"""What may stand between `$` and a name in zsh alone."""
AFTER_NAME = re.compile(rf"[\[0-9]|{_MODIFIER}")
"""What belongs to a `$name` before it in zsh, and is mere text in bash."""
BRACED_PREFIX = re.compile(r"[#+](?=[\w@*$\"])", re.ASCII)
NESTED = re.compile(r"\$[{(]|\"")
OPERATOR = re.compile(r"::=|:[#|*^/]")
NUMBER_RANGE = re.compile(r"<[0-9]*-[0-9]*>")

_PROGRAM = re.compile(r"=(?=[A-Za-z_'\"$\\])")
_SHORT_FLAGS = re.compile(r"[=~^]*")
_FLAGS_WITH_ARGUMENT = "sjlrZgI_"
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_GROUP = re.compile(r"\((?![ \t]*\))")
_END_OF_WORD = re.compile(r"[ \t\n;&|)}<>]|\Z")
_CODE_QUALIFIER = re.compile(r"(?<!:)e([^\w\s])")


def read_equals(cursor: Cursor) -> list[Part]:
    """Read the start of `=(command)`, or of `=program`, which stands for the program's path."""
    if not cursor.is_zsh:
        cursor.zsh_may_differ |= cursor.sees(_PROGRAM)
    elif cursor.take("=("):
        return [Substitution(Delivery.READABLE_FILE, cursor.read_script(cursor, True), quoted=True)]
    elif cursor.match(_PROGRAM):
        return [Text("/usr/bin/", quoted=True)]
    return []


def give_back_closing_brace(cursor: Cursor, parts: list[Part]) -> None:
    """In `{ ls a}` the brace closes the group, and so is no part of the word."""
    last = parts[-1] if parts else None
    if not isinstance(last, Text) or last.quoted or not last.value.endswith("}"):
        return
    bare = "".join(part.value for part in parts if isinstance(part, Text) and not part.quoted)
    if bare.count("}") <= bare.count("{"):
        return
    cursor.zsh_may_differ = True
    if cursor.is_zsh and cursor.open_braces:
        last.value = last.value[:-1]
        cursor.at -= 1


def read_bare_parameter(cursor: Cursor, quoted: bool, read_bracketed: ReadBracketed) -> Parameter | None:
    """Read what follows the `$` of `$=name[index]:h`."""
    if not (found := cursor.match(_BARE_PARAMETER)):
        return None
    parameter = Parameter(found["name"].replace("\\\n", ""), quoted, found["prefix"] or "")
    parameter.flags = dict.fromkeys(found["flags"], "")
    if cursor.take("["):
        parameter.index = read_bracketed(cursor, "]", True)
    if modifiers := cursor.match(_MODIFIERS):
        parameter.operator = ":"
        parameter.operand = [Text(modifiers[0][1:], quoted=True)]
    return parameter


def read_flags(cursor: Cursor) -> dict[str, str]:
    """Read the flags at the start of `${(s:,:)=name}`."""
    flags: dict[str, str] = {}
    if cursor.take("("):
        while (letter := cursor.peek()) and not cursor.take(")"):
            cursor.at += 1
            flags[letter] = _read_flag_argument(cursor) if letter in _FLAGS_WITH_ARGUMENT else ""
    if short := cursor.match(_SHORT_FLAGS):
        flags |= dict.fromkeys(short[0], "")
    return flags


def _read_flag_argument(cursor: Cursor) -> str:
    opener, start = cursor.peek(), cursor.at + 1
    end = cursor.text.find(_CLOSERS.get(opener, opener), start)
    if end < 0:
        cursor.is_malformed, end = True, len(cursor.text)
    cursor.at = min(end + 1, len(cursor.text))
    return cursor.text[start:end]


def read_glob_group(cursor: Cursor, parts: list[Part], read_bracketed: ReadBracketed) -> bool:
    """Read `<1-9>`, `(a|b)` or a qualifier such as `(N)` into `parts`, if one is at the cursor."""
    if cursor.match(NUMBER_RANGE):
        parts.append(Text("[0-9]*", quoted=False))
        return True
    if not cursor.match(_GROUP):
        return False
    start = cursor.at
    inside = read_bracketed(cursor, ")", False)
    bare = "".join(part.value for part in inside if isinstance(part, Text) and not part.quoted)
    if "|" in bare:
        parts += [Text("{", quoted=False), *map(_bars_as_commas, inside), Text("}", quoted=False)]
    elif parts and cursor.sees(_END_OF_WORD):
        _qualify(cursor, parts, inside, start)
    elif not bare.startswith("#"):  # `(#i)` and its like only change how the rest matches.
        parts += inside
    return True


def _bars_as_commas(part: Part) -> Part:
    """The alternatives of a glob are read as those of a brace expansion."""
    if isinstance(part, Text) and not part.quoted:
        return Text(part.value.translate(str.maketrans("|()", ",{}")), quoted=False)
    return part


def _qualify(cursor: Cursor, parts: list[Part], qualifier: list[Part], start: int) -> None:
    """A qualifier only narrows a glob, unless it runs code or ends in modifiers."""
    text = "".join(part.value for part in qualifier if isinstance(part, Text))
    unseen: list[Part] = [part for part in qualifier if not isinstance(part, Text)]
    if code := _CODE_QUALIFIER.search(text):
        body = text[code.end() :].partition(_CLOSERS.get(code[1], code[1]))[0]
        script = cursor.read_inner(body, start, cursor.at, lambda inner: inner.read_script(inner, False))
        unseen.append(Substitution(Delivery.TEXT, script, quoted=True))
    elif modifiers := _MODIFIERS.search(text):
        operand: list[Part] = [Text(modifiers[0][1:], quoted=True)]
        parts[:] = [Parameter("", False, operator=":", operand=operand, flags={"~": ""}, subject=[*parts])]
    if unseen:  # They are followed, and leave the end of the name unknown.
        parts.append(Arithmetic(unseen))
