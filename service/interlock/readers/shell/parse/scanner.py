"""Cutting a script into simple commands and an outline of the structure around them.

Both parsers misread words, redirects and heredocs, and neither knows zsh, so they are shown only the
outline. The short forms of zsh, such as `for x (a b) ls $x`, are outlined as the long ones.
"""

import re
from collections.abc import Callable

from interlock.readers.shell.parse import cases, heads
from interlock.readers.shell.parse.commands import BLANKS, END_OF_KEYWORD, read_command, read_test
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.heredocs import read_newline
from interlock.readers.shell.parse.outline import Block, Outline
from interlock.readers.shell.parse.syntax import (
    NOTHING,
    Background,
    Condition,
    Negated,
    Node,
    Redirected,
    literal,
    mark_end_of_shell,
)

_OPERATORS = r";;&?|;&|&&|\|\||\|&|[;|()\n]|&(?!>)|\Z"
_BASH_KEYWORDS = "if then elif else fi while until do done for select case esac function time coproc { } ! [["
ZSH_KEYWORDS = frozenset({"repeat", "foreach", "end"})
KEYWORDS = frozenset({*_BASH_KEYWORDS.split(), *ZSH_KEYWORDS})
_KEYWORDS = "|".join(map(re.escape, _BASH_KEYWORDS.split()))
_BASH_TOKEN = re.compile(
    f"{BLANKS.pattern}(?:(?P<operator>{_OPERATORS})|(?P<keyword>{_KEYWORDS}){END_OF_KEYWORD}|)"
)
_ZSH_TOKEN = re.compile(
    rf"{BLANKS.pattern}(?:(?P<operator>&[|!]|;\||{_OPERATORS})"
    rf"|(?P<keyword>[{{}}]|(?:{_KEYWORDS}|{'|'.join(ZSH_KEYWORDS)})(?:{END_OF_KEYWORD}|(?=\}})))|)"
)
_SAME_OPERATORS = {"|&": "|", "&|": "&", "&!": "&", ";|": ";;&"}
_CLOSING_KEYWORDS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "end", "}"})
_STARTS_OF_LISTS = ("{", "then", "else", "do")
_JOINERS = ("&&", "||", "|", "|&")

_TIME_OPTIONS = re.compile(rf"(?:[ \t]+-p{END_OF_KEYWORD})?(?:[ \t]+--{END_OF_KEYWORD})?")
_TIME_PROGRAM = re.compile(r"[ \t]+-")
_COPROC_NAME = re.compile(r"[ \t]+\w+[ \t]+(?=[{(]|(?:if|while|until|for|case)\s)")
_ALWAYS = re.compile(r"[ \t]*always[ \t\n]*\{")
_SHORT_ELSE = re.compile(r"[ \t]*else[ \t\n]*(?=\{)")
_ELSE = re.compile(rf"[ \t]*(?:else|elif){END_OF_KEYWORD}")


def read_script(cursor: Cursor, in_parentheses: bool = False) -> Node:
    """Read commands to the end of the text, or through the `)` that closes a substitution."""
    outline = Outline(cursor, in_parentheses, _read_short_body)
    if not in_parentheses:
        _scan(outline)
        return outline.parse()
    waiting, open_braces = cursor.heredocs, cursor.open_braces
    cursor.heredocs, cursor.open_braces = [], 0  # The bodies of those that wait start after the substitution.
    with cursor.budget:
        is_closed = _scan(outline)
    cursor.is_malformed |= not is_closed
    cursor.heredocs += waiting
    cursor.open_braces = open_braces
    node = outline.parse()
    mark_end_of_shell(node)
    return node


def _scan(outline: Outline) -> bool:
    """Returns whether it stopped at the `)` of a substitution, rather than at the end of the text."""
    cursor = outline.cursor
    next_token = _ZSH_TOKEN if cursor.is_zsh else _BASH_TOKEN
    while token := cursor.match(next_token):
        operator, keyword = token.groups()
        if operator == "":
            break
        if operator == ")" and outline.in_parentheses and Block.SUBSHELL not in outline.blocks:
            return True
        _add_token(outline, operator, keyword)
    return False


def _read_short_body(outer: Outline) -> Node:
    """Read one `{ }` group, or else the commands up to the next `;` or newline."""
    cursor = outer.cursor
    outline = Outline(cursor, outer.in_parentheses, _read_short_body)
    heads.skip_separators(outer)
    is_group = cursor.peek() == "{"
    with cursor.budget:
        while token := (_ZSH_TOKEN if cursor.is_zsh else _BASH_TOKEN).match(cursor.text, cursor.at):
            operator, keyword = token["operator"], token["keyword"]
            if operator == "" or (not outline.blocks and _ends_short_body(outline, token, is_group)):
                break
            cursor.at = token.end()
            _add_token(outline, operator, keyword)
    return outline.parse()


def _ends_short_body(outline: Outline, token: re.Match[str], is_group: bool) -> bool:
    operator = token["operator"]
    if token["keyword"] in _CLOSING_KEYWORDS or operator == ")":
        return True
    return outline.ends_in_command and (is_group or (operator is not None and operator not in _JOINERS))


def _add_token(outline: Outline, operator: str | None, keyword: str | None) -> None:
    cursor = outline.cursor
    if cursor.is_zsh and _starts_short_body(outline, operator, keyword):
        cursor.at -= len(operator or keyword or "")
        _add_short_body(outline)
    elif operator:
        _add_operator(outline, _SAME_OPERATORS.get(operator, operator))
    elif not keyword:
        _add_command(outline)
    elif keyword in _CLOSING_KEYWORDS:
        _add_closing_keyword(outline, keyword)
    else:
        cursor.budget.step()
        _OPENING_KEYWORDS[keyword](outline, keyword)


def _starts_short_body(outline: Outline, operator: str | None, keyword: str | None) -> bool:
    """Whether a command follows straight after a condition, as in `if [[ -d x ]] ls x`."""
    if outline.block not in (Block.IF_CONDITION, Block.LOOP_HEADER) or not outline.ends_in_command:
        return False
    is_redirect = not keyword and not operator and outline.cursor.peek() in "<>&0123456789"
    return operator in (None, "(") and keyword not in _CLOSING_KEYWORDS and not is_redirect


def _add_short_body(outline: Outline) -> None:
    cursor = outline.cursor
    body = _read_short_body(outline)
    if outline.block is Block.LOOP_HEADER:
        outline.close(";", "do", body, ";", "done")
        return
    outline.go_on(Block.BODY, ";", "then", body)
    if cursor.match(_SHORT_ELSE):
        outline.close(";", "else", _read_short_body(outline), ";", "fi")
    elif not cursor.sees(_ELSE):
        outline.close(";", "fi")


def _add_command(outline: Outline) -> None:
    cursor = outline.cursor
    start = cursor.at
    command = read_command(cursor)
    if cursor.at == start:  # Nothing can be read here.
        cursor.is_malformed = True
        cursor.at += 1
    elif not command.words and outline.ends_in_command:
        outline.add("|", Redirected(NOTHING, command.redirects, command.line))  # The grammar joins the two.
    elif (len(command.words) == 1 or cursor.is_zsh) and cursor.match(heads.PARENTHESES):
        heads.add_function(outline, [literal(word) for word in command.words])
    else:
        outline.add_command(command)


def _add_operator(outline: Outline, operator: str) -> None:
    cursor = outline.cursor
    if operator == "\n":
        cursor.at -= 1
        read_newline(cursor, outline.in_parentheses)
        outline.end_line()
    elif operator == "(":
        cursor.at -= 1
        _add_parenthesis(outline)
    elif operator == ")":
        outline.close(")")
    elif operator in (";;", ";&", ";;&") and outline.block in cases.BLOCKS:
        cases.next_arm(outline, operator)
    elif operator != ";" or outline.ends_in_command or not cursor.is_zsh:  # zsh allows a needless `;`.
        outline.tokens.append(operator)


def _add_parenthesis(outline: Outline) -> None:
    cursor = outline.cursor
    if arithmetic := heads.read_arithmetic_word(cursor):
        outline.add(Condition([arithmetic], is_test=False))
    elif cursor.is_zsh and cursor.match(heads.PARENTHESES):
        heads.add_function(outline, [])
    else:
        cursor.at += 1
        outline.open(Block.SUBSHELL, "(")


def _add_closing_keyword(outline: Outline, keyword: str) -> None:
    """Add a keyword that ends a list of commands."""
    cursor = outline.cursor
    if cursor.is_zsh and outline.last_token in _STARTS_OF_LISTS:  # There the list may be empty.
        outline.add(NOTHING)
    # The `;` is optional in zsh, and in bash after a compound command. tree-sitter always needs it.
    if outline.ends_in_command and (cursor.is_zsh or outline.last_token != "c"):
        outline.add(";")
    if keyword in ("then", "else", "do"):
        outline.go_on(Block.BODY, keyword)
    elif keyword == "elif":
        outline.go_on(Block.IF_CONDITION, keyword)
    elif keyword in ("esac", "}") and outline.block in cases.BLOCKS:
        cases.end(outline)
    elif keyword == "}" and cursor.is_zsh and cursor.match(_ALWAYS):
        outline.add(NOTHING, "\n")
    else:
        cursor.open_braces -= 1 if outline.block is Block.GROUP else 0
        outline.close("done" if keyword == "end" else keyword)


def _add_if(outline: Outline, keyword: str) -> None:
    outline.open(Block.IF_CONDITION, keyword)


def _add_while(outline: Outline, keyword: str) -> None:
    outline.open(Block.LOOP_HEADER, keyword)


def _add_group(outline: Outline, keyword: str) -> None:
    outline.cursor.open_braces += 1
    outline.open(Block.GROUP, keyword)


def _add_test(outline: Outline, _: str) -> None:
    outline.add(Condition(read_test(outline.cursor)))


def _add_prefix(outline: Outline, keyword: str) -> None:
    """`!` and `coproc` are outlined as the first stage of the pipeline that they apply to."""
    if keyword == "coproc" and not outline.cursor.is_zsh:
        outline.cursor.match(_COPROC_NAME)
    outline.add(Negated(NOTHING) if keyword == "!" else Background(NOTHING), "|")


def _add_time(outline: Outline, keyword: str) -> None:
    cursor = outline.cursor
    start = cursor.at - len(keyword)
    cursor.match(_TIME_OPTIONS)
    if cursor.match(_TIME_PROGRAM):  # Other options belong to the program of that name.
        cursor.at = start
        _add_command(outline)


_OPENING_KEYWORDS: dict[str, Callable[[Outline, str], None]] = {
    "if": _add_if,
    "while": _add_while,
    "until": _add_while,
    "for": heads.add_for,
    "foreach": heads.add_for,
    "select": heads.add_for,
    "repeat": heads.add_repeat,
    "case": lambda outline, _: cases.start(outline),
    "function": heads.add_function_keyword,
    "time": _add_time,
    "coproc": _add_prefix,
    "!": _add_prefix,
    "{": _add_group,
    "[[": _add_test,
}
