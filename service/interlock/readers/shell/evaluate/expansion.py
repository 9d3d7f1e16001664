"""From words to arguments: braces, tildes, parameters, substitutions and field splitting."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from interlock.model.text import UNKNOWN, Arg, Unresolved, arg, is_unknown
from interlock.readers.limits import Budget
from interlock.readers.shell.evaluate import arrays
from interlock.readers.shell.evaluate.braces import expand_braces
from interlock.readers.shell.evaluate.parameters import bounds, rewrite
from interlock.readers.shell.evaluate.scope import AmbiguousError, Scope
from interlock.readers.shell.parse.syntax import Parameter, Part, Substitution, Template, Text, Word

Piece = tuple[str, bool] | None
"""Text and whether it is safe from splitting, or None for the gap between an array's elements."""

_TILDE = re.compile(r"~([\w.+-]*)(?=/|\Z)")
_BLANK = " \t\n"
_NOT_EMPTY = UNKNOWN * 2


class Expander(ABC):
    scope: Scope
    budget: Budget

    @abstractmethod
    def substitute(self, substitution: Substitution) -> str:
        """Follow a substitution, and return the text that replaces it."""

    def fields(self, words: list[Word]) -> list[Arg]:
        fields: list[Arg] = []
        for word in words:
            if isinstance(word, Arg):
                fields.append(word)
                continue
            braced = any(
                isinstance(part, Text) and not part.quoted and "{" in part.value for part in word.parts
            )
            for parts in expand_braces(word.parts, self.budget) if braced else [word.parts]:
                fields += (_located(field, word) for field in self._split(self._pieces(parts)))
        return fields

    def string(self, word: Word) -> Arg:
        """Expand a word that is never split, such as an assignment's value."""
        return word if isinstance(word, Arg) else arg(self.text(word.parts), word.span)

    def text(self, parts: list[Part]) -> str:
        return "".join([piece[0] if piece else " " for piece in self._pieces(parts)])

    def _pieces(self, parts: list[Part], splits_text: bool = False) -> list[Piece]:
        pieces: list[Piece] = []
        for part in parts:
            if isinstance(part, Text):
                value = part.value if part.quoted or pieces else self._tilde(part.value, len(parts) == 1)
                pieces.append((value, part.quoted or not splits_text))
            elif isinstance(part, Parameter):
                pieces += self._parameter(part)
            elif isinstance(part, Substitution):
                pieces.append((self.substitute(part), part.quoted))
            else:
                self.text(part.parts)
                pieces.append(("0" + UNKNOWN, True))  # Some number: never empty, never an option.
        self.budget.produce(sum([len(piece[0]) + 16 for piece in pieces if piece]))
        return pieces

    def _tilde(self, text: str, is_whole_word: bool) -> str:
        found = _TILDE.match(text)
        if not found or (found.end() == len(text) and not is_whole_word):
            return text
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(found[1])
        folder = self.scope.scalar(variable) or UNKNOWN if variable else f"/home/{found[1]}"
        return folder + text[found.end() :]

    def _split(self, pieces: list[Piece]) -> Iterator[str]:
        field: list[str] = []
        for piece in pieces:
            if piece is None:
                chunks = ["", ""]
            elif piece[1]:
                field.append(piece[0])
                continue
            else:
                value = self.scope.get("IFS")
                separators = value[0][:256] if value and UNKNOWN not in value[0] else _BLANK
                chunks = re.split(f"[{re.escape(separators)}]+", piece[0]) if separators else [piece[0]]
                self.budget.produce(16 * len(chunks))
            for at, chunk in enumerate(chunks):
                if at and field:
                    yield "".join(field)
                    field = []
                if chunk:
                    field.append(chunk)
        if field:
            yield "".join(field)

    def _parameter(self, parameter: Parameter) -> list[Piece]:
        operator, operand, quoted = parameter.operator, parameter.operand or [], parameter.quoted
        index = self.text(parameter.index) if parameter.index else None
        name = parameter.name
        lists_keys = parameter.prefix == "!" and index in ("@", "*")
        if parameter.prefix == "!" and not lists_keys:
            name = self.scope.scalar(name) or UNKNOWN
        every = name if name in ("@", "*") else index if index in ("@", "*") else ""
        elements = self._elements(name, index, bool(every))
        if lists_keys and elements:
            elements = tuple(arrays.entries(elements))

        if operator[-1:] in ("-", "=", "+", "?"):
            if elements == (UNKNOWN,) and self.scope.get(name) == elements and operator[-1] != "?":
                raise AmbiguousError(name, ((_NOT_EMPTY,), ("",)))
            # An inherited variable takes whichever side the text spells out.
            is_set = (
                operator[-1] in "+?"
                if elements is None
                else any(elements)
                if ":" in operator
                else bool(elements)
            )
            pieces = self._pieces(operand, splits_text=True)  # Followed even when unused, to be safe.
            if is_set == (operator[-1] == "+") and operator[-1] != "?":
                if operator[-1] == "=":
                    self.scope.set(name, "".join(piece[0] for piece in pieces if piece))
                return pieces or [("", quoted)]
            if operator[-1] == "+":
                return [("", quoted)]
        elif operator:
            text = self.text(operand)
            if elements and every and operator == ":":
                taken = bounds(text)
                elements = (("bash", *elements) if name == every else elements)[taken] if taken else None
            elif elements:
                self.budget.produce(256 * len(elements))
                elements = tuple(rewrite(element, operator, text) for element in elements)

        if parameter.prefix == "#":
            return [("0" + UNKNOWN, True)]
        if elements is None:
            return [(UNKNOWN, quoted)]
        if not every or (every == "*" and quoted):
            return [(" ".join(elements), quoted)]
        return [piece for element in elements for piece in (None, (element, quoted))][1:]

    def _elements(self, name: str, index: str | None, every: bool) -> tuple[str, ...] | None:
        if name in ("$", "?", "#", "!", "RANDOM"):
            return ("0" + UNKNOWN,)
        if name.isdecimal() and name != "0":
            arguments, at = self.scope.get("@"), int(name[:9])
            return None if arguments is None else arguments[at - 1 : at]
        value = self.scope.get("@" if name == "*" else name)
        if value is None or every:
            return value
        if index is None:
            return value[:1]
        self.budget.produce(16 * len(value))
        value = arrays.candidates(value, index)
        return (self.one_of(f"element {name} {index}", value),) if len(value) > 1 else value

    def one_of(self, name: str, texts: Iterable[str]) -> str:
        """One of `texts`. The command that asks is followed once for each, with its choice kept as `name`."""
        choices, chosen = tuple((text,) for text in texts), self.scope.choices(name)
        if len(chosen) > 1 or not chosen[0] or chosen[0] not in choices:
            raise AmbiguousError(name, choices)
        return chosen[0][0]


def _located(field: str, word: Template) -> Arg:
    if not is_unknown(field):
        return arg(field, word.span)
    source = next((part for part in word.parts if isinstance(part, Parameter | Substitution)), None)
    unresolved = Unresolved(field)
    unresolved.span = word.span
    unresolved.name = source.name if isinstance(source, Parameter) else ""
    unresolved.quoted = source is not None and source.quoted
    return unresolved
