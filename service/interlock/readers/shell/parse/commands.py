"""Reading one simple command: assignments, words, redirects and heredocs."""

import re

from interlock.model.text import Span, arg, literal_arg
from interlock.readers.limits import Budget
from interlock.readers.shell.parse.syntax import Assignment, Command, Redirect, Template, Word
from interlock.readers.shell.parse.words import WordReader, literal

BLANKS = re.compile(r"(?:[ \t]+|\\\n)*(?:#[^\n]*)?")

# What comes next in a command. Most words are plain, and this is all the reading that they get.
_NEXT = re.compile(
    r"""[ \t]* (?:\\\n[ \t]*)* (?:
        (?P<plain> (?!\#) [^ \t\n;&|<>()'"\\$`{~]++ (?=[ \t\n;&|)]|\Z) )
      | (?P<string> '[^']*+' | "[^"\\$`]*+" ) (?=[ \t\n;&|)]|\Z)
      | (?P<errors> 2>&1 | 2>/dev/null ) (?=[ \t\n;&|)]|\Z)
      | (?P<redirect> &>>? | (?P<descriptor> [0-9]+|\{\w+\} )?
                             (?P<operator> <<<|<<-|<<|<>|<&|>>|>&|>\||[<>](?!\() ) )
      | (?P<end> \#[^\n]* | (?=[\n;&|()]|\Z) )
      | )""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:(\+?)=|(?=\[[^\s=]*\]\+?=)\[)", re.ASCII)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=\(", re.ASCII)
_QUOTING = re.compile(r"""['"]|\\[^\n]""")


class CommandReader(WordReader):
    def __init__(self, text: str, budget: Budget, origin: int | Span) -> None:
        super().__init__(text, budget, origin)
        self.heredocs: list[tuple[Redirect, str, bool]] = []
        """Those whose bodies start at the next newline: each with its delimiter, and whether it is quoted."""

    def command(self, assigns: bool = True) -> Command:
        self.budget.step()
        text = self.text
        command = Command([], [], [])
        words = command.words
        while found := _NEXT.match(text, self.at):
            kind, self.at = found.lastgroup, found.end()
            if (kind == "plain" and (words or "=" not in found[kind])) or kind == "string":
                span = self.span(found.start(kind), self.at)
                words.append(
                    arg(found[kind], span) if kind == "plain" else literal_arg(found[kind][1:-1], span)
                )
            elif kind == "end":
                break
            elif kind == "redirect":
                command.redirects.append(self._redirect(found))
            elif kind == "errors":
                continue  # Where errors go changes nothing that is followed.
            else:
                self.at = found.start(kind) if kind else self.at
                may_assign = _ARRAY.match(text, self.at) if words else assigns
                if may_assign and (name := self.match(_ASSIGNMENT)):
                    command.assignments.append(self._assignment(name))
                else:
                    words.append(self.word())
        return command

    def words_until(self, closer: re.Pattern[str]) -> list[Word]:
        """Read the words of an array, a `[[ ]]` or a case pattern, stepping over operators and newlines."""
        words: list[Word] = []
        while self.match(BLANKS) and self.at < len(self.text):
            if self.match(closer):
                return words
            start = self.at
            word = self.word()
            if self.at > start:
                words.append(word)
            elif not self.newline():
                self.at += 1
        self.malformed = True
        return words

    def newline(self, parenthesised: bool = False) -> bool:
        """Read a newline, and the bodies of the heredocs that the line opened."""
        if not self.take("\n"):
            return False
        heredocs, self.heredocs = self.heredocs, []
        for redirect, delimiter, quoted in heredocs:
            redirect.target = self._heredoc(delimiter, quoted, redirect.operator == "<<-", parenthesised)
        return True

    def _assignment(self, name: re.Match[str]) -> Assignment:
        index = None
        if name[2] is None:
            index = self.bracketed("]", quoted=True)
            self.take("+")
            self.take("=")
        value = self.words_until(re.compile(r"\)")) if self.take("(") else self.word()
        return Assignment(name[1], bool(name[2]), value, index)

    def _redirect(self, found: re.Match[str]) -> Redirect:
        operator = found["operator"] or found["redirect"]
        self.match(BLANKS)
        start = self.at
        redirect = Redirect(found["descriptor"] or "", operator, self.word())
        self.malformed |= self.at == start
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at].replace("\\\n", "")
            expands = isinstance(redirect.target, Template) and "$" in written  # A delimiter never does.
            delimiter = re.sub(r"""['"\\]""", "", written) if expands else literal(redirect.target)
            self.heredocs.append((redirect, delimiter, bool(_QUOTING.search(written))))
            redirect.target = arg("", self.span(start, self.at))
        return redirect

    def _heredoc(self, delimiter: str, quoted: bool, strips_tabs: bool, parenthesised: bool) -> Word:
        text, start = self.text, self.at
        lines: list[str] = []
        end = len(text)
        # The lines before the first that has the delimiter are all body.
        skipped = text.rfind("\n", start, text.find(delimiter, start)) if quoted and not strips_tabs else -1
        if skipped >= 0:
            lines, self.at = [text[start:skipped]], skipped + 1
        while self.at < len(text):
            line_start = self.at
            line = self._line(joins=not quoted)
            bare = line.lstrip("\t") if strips_tabs else line
            if bare == delimiter:
                end = line_start
                break
            if parenthesised and bare.startswith(delimiter) and ")" in bare[len(delimiter) :]:
                # bash lets `EOF)` end both the heredoc and the substitution around it.
                end, self.at = line_start, line_start + len(line) - len(bare) + len(delimiter)
                break
            lines.append(bare)
        body = "\n".join([*lines, ""])
        if quoted:
            return arg(body, self.span(start, end))
        reader = self.inner(body, start, end)
        with self.budget:
            word = reader.finish(reader.quoted(closer=""), 0)
        self.malformed |= reader.malformed
        return word

    def _line(self, joins: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.text.find("\n", self.at)
            line = self.text[self.at : end] if end >= 0 else self.text[self.at :]
            self.at = end + 1 if end >= 0 else len(self.text)
            if not (joins and end >= 0 and (len(line) - len(line.rstrip("\\"))) % 2):
                return "".join([*pieces, line]) if pieces else line
            pieces.append(line[:-1])
