"""Expanding whole words."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from interlock.model.requests import Dialect
from interlock.model.text import (
    FOUND,
    SOME_NUMBER,
    UNKNOWN,
    Arg,
    Guess,
    Unresolved,
    is_unknown,
    literal_arg,
    with_pattern,
)
from interlock.readers.limits import ITEM_SIZE, Budget
from interlock.readers.shell.expand import parameters, zsh_parameters
from interlock.readers.shell.expand.braces import expand_braces
from interlock.readers.shell.expand.pieces import (
    BLANKS,
    Field,
    Piece,
    join,
    literal_piece,
    split,
    value_piece,
)
from interlock.readers.shell.parse.syntax import Parameter, Part, Substitution, Template, Text, Word
from interlock.readers.shell.scope import AmbiguousError, Kind, Scope

_TILDE = re.compile(r"(?P<setting>[A-Za-z_]\w*\+?=)?~(?P<user>[\w.+-]*)(?=/|\Z)")
_TILDE_VARIABLES = {"": "HOME", "+": "PWD", "-": "OLDPWD"}
_ANY_FOLDERS = re.compile(r"(?:(?<=/)|\A)(?:\*{2,3}/)+")
_ASSIGNED_IN_ARITHMETIC = re.compile(
    r"(?:\+\+|--)\s*+(?P<after>[A-Za-z_]\w*)|\b(?P<before>[A-Za-z_]\w*+)\s*+(?:\+\+|--|[-+*/%&|^]?=(?!=))"
)


class Expander(Struct):
    """It expands the words of one command."""

    scope: Scope
    budget: Budget
    dialect: Dialect | None
    """With none, words are expanded as bash does, and the command may be read again as zsh."""
    is_zsh: bool
    substitute: Callable[[Substitution, "Expander"], str]
    """Follows a substitution, and returns the text that replaces it."""
    note_zsh_may_differ: Callable[[], None]
    """It is called when a word that is expanded as bash does would come out otherwise in zsh."""
    is_guessing: bool = False
    """Whether the word in hand rests on something that is only likely."""

    def fields(self, words: list[Word]) -> list[Arg]:
        fields: list[Arg] = []
        for word in words:
            if isinstance(word, Arg):
                fields.append(word)
                continue
            self.is_guessing = False
            for parts in expand_braces(word.parts, self.budget) if word.has_braces else [word.parts]:
                for field in split(self.pieces(parts), self.separators):
                    self.budget.produce(ITEM_SIZE)
                    fields.append(self._located(self._with_shell_globs(field), word))
        return fields

    def string(self, word: Word) -> Arg:
        """Expand a word that is never split, such as the target of a redirect."""
        if isinstance(word, Arg):
            return word
        self.is_guessing = False
        return self._located(join(self.pieces(word.parts)), word)

    def value(self, word: Word) -> Arg:
        """Expand a word that is neither split nor globbed, as in an assignment."""
        if isinstance(word, Arg):
            return literal_arg(word, word.span)
        self.is_guessing = False
        return self._located(join(self.pieces(word.parts, is_value=True)), word)

    def text(self, parts: list[Part]) -> str:
        return join(self.pieces(parts)).text

    def pieces(self, parts: list[Part], *, is_value: bool = False, splits_text: bool = False) -> list[Piece]:
        pieces: list[Piece] = []
        for part in parts:
            if isinstance(part, Text):
                text = part.value
                if not part.quoted and not pieces and "~" in text:
                    pieces, text = self._tilde(text, is_whole_word=len(parts) == 1, is_value=is_value)
                is_literal = part.quoted or is_value
                pieces.append(literal_piece(text) if is_literal else Piece(text, text, splits_text))
            elif isinstance(part, Parameter):
                pieces += self._parameter(part, is_value)
            elif isinstance(part, Substitution):
                printed = self.substitute(part, self)
                self.is_guessing = True
                pieces.append(Piece(printed, printed, splits=not part.quoted))
            else:
                forget_assigned(self.text(part.parts), self.scope)
                pieces.append(Piece(SOME_NUMBER, SOME_NUMBER))
        size = 0
        for piece in pieces:
            size += len(piece.text) + ITEM_SIZE
        self.budget.produce(size)
        return pieces

    def separators(self) -> str:
        value = self.scope.get("IFS")
        if not value or value[0] == BLANKS or UNKNOWN in value[0]:
            return BLANKS
        self.budget.produce(len(value[0]))
        return "".join(dict.fromkeys(value[0]))

    def one_of(self, name: str, texts: Iterable[str]) -> str:
        """One of `texts`. The command that asks is followed once for each, with its choice kept as `name`."""
        key = (Kind.CHOICE, name)
        choices, chosen = tuple((text,) for text in texts), self.scope.choices(key)
        if len(chosen) > 1 or not chosen[0] or chosen[0] not in choices:
            raise AmbiguousError(key, choices)
        return chosen[0][0]

    def _parameter(self, parameter: Parameter, is_value: bool) -> list[Piece]:
        if self.is_zsh:
            return zsh_parameters.expand(parameter, self, is_value)
        if not parameter.name and self.dialect is None:  # bash refuses `${=x}`, so only zsh's reading counts.
            return [literal_piece("(refused)")]
        return parameters.expand(parameter, self, is_value)

    def _tilde(self, text: str, is_whole_word: bool, is_value: bool) -> tuple[list[Piece], str]:
        """The folder that `text` starts with, and the rest of it. bash also expands the `~` of `of=~/x`."""
        found = _TILDE.match(text)
        if not found or (found.end() == len(text) and not is_whole_word):
            return [], text
        if found["setting"] and self.is_zsh and not is_value:
            return [], text
        variable = _TILDE_VARIABLES.get(found["user"])
        folder = (self.scope.scalar(variable) or UNKNOWN) if variable else f"/home/{found['user']}"
        return [literal_piece(found["setting"] or ""), value_piece(folder)], text[found.end() :]

    def _with_shell_globs(self, field: Field) -> Field:
        """Rewrite the globs that `fnmatch` does not have: `**/` for any folders, and `^x` for all but `x`."""
        if "**/" in field.pattern:
            self.note_zsh_may_differ()
            if self.is_zsh or self.scope.has_option("globstar"):
                return Field(_with_found_folders(field.text), _with_found_folders(field.pattern))
        if self.is_zsh and "^" in field.text and self.scope.has_option("extendedglob"):
            everything = field.text.partition("^")[0] + "*"
            return Field(everything, everything)
        return field

    def _located(self, field: Field, word: Template) -> Arg:
        if is_unknown(field.text):
            source = _first_expansion(word)
            unresolved = Unresolved(field.text)
            unresolved.span = word.span
            unresolved.name = source.name if isinstance(source, Parameter) else ""
            unresolved.quoted = source is not None and source.quoted
            return unresolved
        if self.is_guessing and field.text == field.pattern:
            guess = Guess(field.text)
            guess.span = word.span
            return guess
        return with_pattern(field.text, field.pattern, word.span)


def forget_assigned(arithmetic: str, scope: Scope) -> None:
    """Arithmetic is not worked out, so each variable that it assigns becomes some number."""
    for found in _ASSIGNED_IN_ARITHMETIC.finditer(arithmetic):
        scope.set(found["before"] or found["after"], SOME_NUMBER)


def _first_expansion(word: Template) -> Parameter | Substitution | None:
    for part in word.parts:
        if isinstance(part, (Parameter, Substitution)):
            return part
    return None


def _with_found_folders(glob: str) -> str:
    """A path that began with the marker would be taken to start from an unknown root."""
    marked = _ANY_FOLDERS.sub(FOUND, glob)
    return f"./{marked}" if marked.startswith(FOUND) else marked
