r"""Cutting a script into commands, strings and blocks.

The grammar of tree-sitter is sound for statements and expressions, but rejects many ordinary arguments, such
as `--format=%H` and `$HOME\docs`. So commands are split into words here, and the grammar sees an outline:
`if ($a) { rm b }; git log -1` becomes `if ($a) {x     }; xxxxxxxxxx`.
"""

import re
from enum import Enum, auto

from interlock.readers.limits import Budget
from interlock.readers.powershell.strings import DASHES, VARIABLE, StringScanner
from interlock.readers.powershell.syntax import Command, Script, Template, Variable, Word


class _Context(Enum):
    STATEMENTS = auto()
    TABLE = auto()
    """A word that starts a line is a key."""
    EXPRESSIONS = auto()
    """A method's arguments, an index or a type, where no command can start."""


_BLANK = re.compile(r"(?:[^\S\n]|\ufeff|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)++", re.DOTALL)
_LINE_BREAKS = re.compile(r"\s+")
_KEYWORD = re.compile(
    r"(?:(?:if|elseif|foreach|for|while|until|param)(?=\s*\()|(?:else|do|try|finally)(?=\s*\{)"
    r"|catch(?=\s*[{\[])|function\s+[\w:.-]+|(?P<leads>return|throw|exit|break|continue)(?![\w.-]))",
    re.IGNORECASE,
)
_COMMAND_START = re.compile(
    r"[^\W\d]|[\\/%?~&\0]|\.(?!\d)|\d+(?![kmgt]b\b|x\d|e\d)[a-z]|`[a-z]", re.IGNORECASE
)
_LEADS_A_STATEMENT = re.compile(r"&&|\|\|?|(?:[-+*/%]|\?\?)?=|in\b|;", re.IGNORECASE)
_TOKEN = re.compile(rf"::|[{DASHES}.]?\w+|\?\?|.", re.DOTALL)
_NOT_IN_GRAMMAR = {"??": "* ", "??=": " *=", "?": "*", ":": "*", "&": ";"}
"""Operators that the grammar lacks, each with one whose result is not known either."""
_GROUP = re.compile(r"[$@]?\(|@\{|\[")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_MEMBER = re.compile(r"(?:\.|::)\w+")
_ENDS_COMMAND = ("\n", ";", "|", "&", ")", "}", "")
_REDIRECT = re.compile(r"[1-6*]?(>>?)(&[12])?")
_PARAMETER = re.compile(rf"[{DASHES}]([A-Za-z]\w*+)(?:(:)|(?=[\s;|&(){{}}]|\Z))")
_SPLAT = re.compile(r"@(\w+)(?=[\s;|&)}]|\Z)")
_STOPS_PARSING = re.compile(r"--%([^\n|]*)")
_AS_IT_STANDS = re.compile(r'"([^"]*)"|(\S+)')


def scan(text: str, budget: Budget) -> Script:
    return _Scanner(text, budget).script(closer="")


class _Outline:
    """A script that is being scanned."""

    def __init__(self, text: str, start: int) -> None:
        self.script = Script(text, start)
        self.chunks: list[str] = []
        self.last = ""
        """The latest token."""

    def finished(self) -> Script:
        self.script.outline = "".join(self.chunks)
        return self.script


class _Scanner:
    def __init__(self, text: str, budget: Budget) -> None:
        self._text = text
        self._budget = budget
        self._at = 0
        self._strings = StringScanner(text, self._subexpression)

    def script(self, closer: str) -> Script:
        outline = _Outline(self._text, self._at)
        self._tokens(outline, _Context.STATEMENTS, closer)
        return outline.finished()

    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _tokens(self, outline: _Outline, context: _Context, closer: str) -> None:
        """Scan up to `closer`, or to the end of the text."""
        may_start = context is _Context.STATEMENTS
        with self._budget:
            while self._next() not in (closer, ""):
                self._budget.step()
                if blank := self._take(_BLANK):
                    outline.chunks.append(" " * len(blank[0]))
                elif breaks := self._take(_LINE_BREAKS):
                    goes_on = self._next() == "|" or outline.last in (",", "+", "=", "|", "&&", "||", "(")
                    outline.chunks.append((" " if goes_on else "\n") * len(breaks[0]))
                    may_start = may_start if goes_on else context is _Context.STATEMENTS
                elif may_start and not self._text.startswith("&&", self._at) and self._starts(_COMMAND_START):
                    may_start = self._statement(outline)
                else:
                    may_start = self._token(outline, context)

    def _starts(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self._text, self._at) is not None

    def _statement(self, outline: _Outline) -> bool:
        """Scan a keyword or a command. Returns whether a statement may follow at once."""
        start = self._at
        if keyword := self._take(_KEYWORD):
            is_function = keyword[0].lower().startswith("function")
            outline.last = (
                "function " + "x" * (len(keyword[0]) - len("function ")) if is_function else keyword[0]
            )
            outline.chunks.append(outline.last.lower())
            outline.last = outline.last.lower() + " "
            return keyword["leads"] is not None
        outline.script.pieces[start] = self._command(is_piped=outline.last == "|")
        outline.chunks.append("x" * (self._at - start))
        outline.last = "x "
        return False

    def _token(self, outline: _Outline, context: _Context) -> bool:
        """Scan one token or group of an expression. Returns whether a statement may follow."""
        follows_param = outline.last == "param "
        if self._operand(outline):
            is_block = outline.last == "{}"
            if follows_param and self._next() == " ":  # The grammar wants a line break here.
                self._at += 1
                outline.chunks.append("\n")
            return context is _Context.STATEMENTS and (is_block or follows_param)
        if context is _Context.STATEMENTS and self._starts(_REDIRECT):
            return self._redirect(outline)
        leader = None if context is _Context.EXPRESSIONS else self._take(_LEADS_A_STATEMENT)
        token = leader or self._take(_TOKEN)
        assert token is not None
        outline.last = token[0]
        outline.chunks.append(_in_outline(token[0]))
        return leader is not None and not (context is _Context.TABLE and token[0] == ";")

    def _redirect(self, outline: _Outline) -> bool:
        """What follows `'text' >` is scanned as a command with no words, into which the text is piped."""
        start = self._at
        outline.script.pieces[start + 1] = self._command(is_piped=True)
        outline.chunks.append("|" + "x" * (self._at - start - 1))
        return False

    def _operand(self, outline: _Outline) -> bool:
        """Scan a string, a variable, a block or a group, if one starts here."""
        start = self._at
        if string := self._strings.quoted(start):
            outline.script.pieces[start], self._at = string
            outline.chunks.append("'" + "x" * (self._at - start - 2) + "'")
            outline.last = "''"
        elif self._take(VARIABLE):
            outline.chunks.append("$" + "x" * (self._at - start - 1))
            outline.last = "$"
        elif self._next() == "{":
            self._at += 1
            outline.script.pieces[start] = block = self.script(closer="}")
            outline.chunks.append("{" + "x".ljust(len(block.outline))[: len(block.outline)])
            self._close(outline, "{")
        elif opener := self._take(_GROUP):
            context = _context_in(opener[0], outline.last if self._text[start - 1 : start] != " " else "")
            outline.chunks.append(opener[0])
            outline.last = "("
            self._tokens(outline, context, _CLOSERS[opener[0][-1]])
            self._close(outline, opener[0])
        else:
            return False
        return True

    def _close(self, outline: _Outline, opener: str) -> None:
        closer = self._next()
        self._at += len(closer)
        outline.chunks.append(closer)
        outline.last = opener + closer

    def _subexpression(self, at: int) -> tuple[Script, int]:
        resume, self._at = self._at, at
        outline = _Outline(self._text, at)
        self._operand(outline)
        end, self._at = self._at, resume
        return outline.finished(), end

    def _command(self, is_piped: bool) -> Command:
        command = Command(is_piped=is_piped)
        if self._text.startswith(("&", ". ", ".{", ".$", ".'", '."'), self._at):
            self._at += 1
        while True:
            self._budget.step()
            self._take(_BLANK)
            if self._next() in _ENDS_COMMAND:
                return command
            if redirect := self._take(_REDIRECT):
                self._take(_BLANK)
                if not redirect[2] and self._next() not in _ENDS_COMMAND:
                    command.redirects.append((redirect[1], self._word()))
            elif rest := self._take(_STOPS_PARSING):
                found = _AS_IT_STANDS.finditer(self._text, *rest.span(1))
                command.words += (Word(word.span(), [Template([word[1] or word[2] or ""])]) for word in found)
            else:
                command.words.append(self._word())

    def _word(self) -> Word:
        start = self._at
        if splat := self._take(_SPLAT):
            return Word(splat.span(), [Variable(splat[1])], is_splat=True)
        parameter = self._take(_PARAMETER)
        if parameter and not parameter[2]:
            return Word(parameter.span(), [], parameter[1])
        self._take(_BLANK)
        items = [self._item()]
        end = self._at
        self._take(_BLANK)
        while self._next() == ",":
            self._budget.step()
            self._at += 1
            self._take(_LINE_BREAKS)
            items.append(self._item())
            end = self._at
            self._take(_BLANK)
        return Word((start, end), items, parameter[1] if parameter else "")

    def _item(self) -> Template | Variable | Script:
        start = self._at
        if self._next() in _ENDS_COMMAND:
            return Template([])
        variable = VARIABLE.match(self._text, start)
        if variable and not self._text.startswith((".", "[", "::"), variable.end()):
            return self._bare()
        if self._next() == "[":
            return self._bare()
        outline = _Outline(self._text, start)
        if not self._operand(outline):
            return self._bare()
        end_of_operand = self._at
        self._members(outline)
        piece = outline.script.pieces.get(start)
        if self._at == end_of_operand and isinstance(piece, Template):
            return piece
        if self._at == end_of_operand and variable:  # The dot was no member's, as in `$a..b`.
            self._at = start
            return self._bare()
        return outline.finished()

    def _bare(self) -> Template | Variable:
        template, self._at = self._strings.bare(self._at)
        if len(template.parts) == 1 and isinstance(template.parts[0], Variable):
            return template.parts[0]
        return template

    def _members(self, outline: _Outline) -> None:
        """Scan the properties, calls and indexes that follow an operand with no space between."""
        while True:
            self._budget.step()
            if member := self._take(_MEMBER):
                outline.last = member[0]
                outline.chunks.append(_in_outline(member[0]))
            elif self._next() == "[" or (self._next() == "(" and outline.last[-1:].isalnum()):
                self._operand(outline)
            else:
                return


def _context_in(opener: str, before: str) -> _Context:
    if opener == "@{":
        return _Context.TABLE
    is_call = opener == "(" and before[-1:].isalnum() and not before.startswith("-") and before != "in"
    return _Context.EXPRESSIONS if opener == "[" or is_call else _Context.STATEMENTS


def _in_outline(token: str) -> str:
    """The grammar stumbles on members such as `.ForEach`, and the interpreter reads names from the source."""
    if token[0] == "." and token[1:2].isalpha():
        return "." + "x" * (len(token) - 1)
    if token[0] in DASHES:
        token = "-" + token[1:]
    return _NOT_IN_GRAMMAR.get(token) or (
        token if token.isascii() and token.isprintable() else "x" * len(token)
    )
